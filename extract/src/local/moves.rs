//! Switching a class, with all that is worth trying before the switch is judged.

use super::{Score, Search};
use crate::state::Change;
use crate::{Class, Node};

/// How deeply switches nest within one move.
pub(super) const DEPTH: u32 = 3;
/// Through how many dead classes a live one may come to share a new class.
const ADOPTION_DISTANCE: u32 = 2;
/// A resource with more claimants than this stays with whoever has it.
const MAX_RIVALS: usize = 64;

impl Search<'_> {
    /// Switches a live class to a node, if that and what can follow from it lower the score.
    pub(super) fn try_switch(&mut self, node: Node, depth: u32) -> bool {
        let (problem, tie) = (self.index.problem, self.index.tie(node));
        let is_settled = self.state.is_active(node) && tie.is_none_or(|tie| !self.state.is_broken(tie));
        if is_settled || !self.state.is_live(problem.class(node)) {
            return false;
        }
        let attempt = |search: &mut Self| {
            search.keep_if_better(|search, before| {
                let mark = search.state.log.len();
                let switched = search.state.switch(node);
                // What a program's winning move leaves to improve has its turn in the next round.
                let is_won = problem.from_program && depth == DEPTH && search.score() < before;
                if switched && depth > 0 && !is_won {
                    search.follow_up(mark, node, before, depth - 1);
                }
                switched
            })
        };
        match tie {
            // Every node of a tie leads to the same switch.
            Some(tie) => self.on_account_of(problem.class(problem.ties[tie][0]), attempt),
            None => attempt(self),
        }
    }

    /// Gives a live class its best node.
    pub(super) fn improve(&mut self, class: Class, depth: u32) -> bool {
        let nodes = self.index.nodes(class);
        (nodes.len() > 1 || !self.index.tied(class).is_empty())
            && self.on_account_of(class, |search| {
                nodes.iter().filter(|&&node| search.has_budget() && search.try_switch(node, depth)).count() > 0
            })
    }

    /// Makes the most of the changes after `mark`, which a switch to `cause` has made.
    fn follow_up(&mut self, mark: usize, cause: Node, before: Score, depth: u32) {
        let (index, problem) = (self.index, self.index.problem);
        let tie = index.tie(cause);
        let is_new = |node| node != cause && (tie.is_none() || index.tie(node) != tie);
        for position in mark..self.state.log.len() {
            if let Change::Activated(node) = self.state.log[position]
                && is_new(node)
            {
                self.improve(problem.class(node), depth);
            }
        }
        let mut position = mark;
        while let Some(&change) = self.state.log.get(position) {
            position += 1;
            match change {
                Change::Activated(node) if self.state.is_active(node) && depth > 0 => {
                    if is_new(node) {
                        self.adopt(problem.class(node), ADOPTION_DISTANCE, depth - 1);
                    }
                    for (partner, _) in index.joints(node).filter(|(_, joint)| joint.cost < 0) {
                        self.on_account_of(problem.class(partner), |search| search.try_switch(partner, depth - 1));
                    }
                }
                _ => {}
            }
        }
        for position in mark..self.state.log.len() {
            if self.state.faults > before.faults {
                self.repair(self.state.log[position], before, depth);
            }
        }
    }

    /// Offers a class that has become live, or is cheap now, to its other users.
    fn adopt(&mut self, class: Class, distance: u32, depth: u32) {
        let (index, problem) = (self.index, self.index.problem);
        let users = index.users(class);
        if users.len() <= self.state.references(class) as usize {
            return;
        }
        self.on_account_of(class, |search| {
            for &[a, b] in users {
                search.state.work += 1;
                let node = match [a, b].map(|node| search.state.is_active(node)) {
                    [false, false] if a == b => a,
                    [false, true] => a,
                    [true, false] => b,
                    _ => continue,
                };
                let owner = problem.class(node);
                if search.state.is_live(owner) {
                    search.on_account_of(owner, |search| search.try_switch(node, depth));
                } else if distance > 0 {
                    search.keep_if_better(|search, _| {
                        let chosen = search.state.choose(node);
                        if chosen {
                            search.adopt(owner, distance - 1, depth);
                        }
                        chosen
                    });
                }
            }
        });
    }

    /// Moves other classes out of the way of a change that broke a tie or a claim.
    fn repair(&mut self, change: Change, before: Score, depth: u32) {
        let (index, problem) = (self.index, self.index.problem);
        match change {
            Change::Deactivated(node) => {
                let Some(tie) = index.tie(node).filter(|&tie| self.state.is_broken(tie)) else { return };
                self.on_account_of(problem.class(node), |search| {
                    search.state.work += problem.ties[tie].len() as u64;
                    for &member in &problem.ties[tie] {
                        if search.state.is_active(member) {
                            search.improve(problem.class(member), depth);
                        }
                    }
                });
            }
            Change::Activated(node) if (Score { faults: before.faults, ..self.score() }) < before => {
                for stake in index.stakes(node) {
                    let claimants = index.claimants(stake.resource);
                    for &(rival, slot) in claimants.iter().take_while(|_| claimants.len() <= MAX_RIVALS) {
                        if slot != stake.slot
                            && self.state.uses([node, rival])
                            && self.state.is_contested(stake.resource)
                        {
                            self.improve(problem.class(rival), depth);
                        }
                    }
                }
            }
            _ => {}
        }
    }
}
