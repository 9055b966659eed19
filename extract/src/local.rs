//! Local search, the default extractor.

mod evict;
mod moves;
mod wander;

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use crate::index::Index;
use crate::state::{Change, State};
use crate::{Class, Cost, Extractor, Greedy, Node, Problem, Solution};

/// Improves a solution by moves that lower its cost, until none does or its budget is spent.
///
/// It starts from the input program, and so is never worse than that. A move switches one class or tie
/// to another node, or switches all users of one class away from it. Before a move is judged, the
/// classes that it made live take their best nodes, and other classes may come to share them.
///
/// A problem that is not `from_program` starts from the result of [`Greedy`] instead, and the search
/// goes on from seeded random changes to each local optimum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Local;

impl Extractor for Local {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        Local::solve(&Index::new(problem))
    }
}

/// Takes each switch that pays on its own, and looks no further: what rewriting without an e-graph
/// would do. It solves only problems that are `from_program`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Myopic;

impl Extractor for Myopic {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        let index = problem.from_program.then(|| Index::new(problem))?;
        let mut search = Search::new(State::new(&index, index.input()));
        for node in problem.nodes().filter(|&node| index.nodes(problem.class(node)).len() > 1) {
            search.try_switch(node, 0);
        }
        search.state.into_solution()
    }
}

impl Local {
    pub(crate) fn solve(index: &Index) -> Option<Solution> {
        let start = || if index.problem.from_program { State::new(index, index.input()) } else { Greedy::start(index) };
        let mut search = Search::new(start());
        let before = search.score();
        search.descend();
        if !index.problem.from_program {
            search.wander();
        }
        // A dead cycle that went unnoticed may have hidden a loss behind its negative costs.
        let found = search.state.into_solution()?;
        if before.faults == 0 && found.cost > before.cost { start().into_solution() } else { Some(found) }
    }
}

/// How far one move may reach.
#[derive(Clone, Copy)]
struct Reach {
    /// Through how many users that cannot switch an eviction may go.
    eviction: u32,
    /// How deeply switches nest in moving one of those users.
    dislodging: u32,
    /// The work that one class may cause in a round as a part of other moves.
    share: u32,
}

impl Reach {
    const FAR: Reach = Reach { eviction: 2, dislodging: 2, share: 4096 };
    /// In programs, this finds as much in less than half the time.
    const NEAR: Reach = Reach { eviction: 1, dislodging: 1, share: 256 };
    /// A program with at most this many nodes is searched far all the same.
    const SMALL: usize = 128;
}

#[derive(Clone, Copy)]
enum Move {
    Switch(Node),
    Evict(Class),
}

/// Lower is better, and earlier fields count before later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// References to the classes that are being evicted.
    holdouts: u32,
    faults: u32,
    cost: Cost,
}

pub(crate) struct Search<'a> {
    pub state: State<'a>,
    index: &'a Index<'a>,
    reach: Reach,
    /// The value of `state.work` at which the search stops.
    budget: u64,
    /// The classes that have more than one node.
    open: Vec<Class>,
    /// The work that each class has caused in this round as a part of other moves.
    spent: Vec<u32>,
    evicting: Vec<Class>,
    /// The number of moves that have been kept.
    moves: u32,
    /// That number when a move last concerned each class.
    stirred: Vec<u32>,
    /// One more than that number when each of `open` was last tried.
    tried: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(state: State<'a>) -> Search<'a> {
        let index = state.index;
        let open: Vec<Class> = index.classes().filter(|&class| index.nodes(class).len() > 1).collect();
        Search {
            index,
            reach: if index.problem.from_program && index.problem.nodes().len() > Reach::SMALL {
                Reach::NEAR
            } else {
                Reach::FAR
            },
            budget: state.work + index.budget(),
            tried: vec![0; open.len()],
            open,
            moves: 0,
            stirred: vec![0; index.problem.class_count()],
            spent: vec![0; index.problem.class_count()],
            evicting: Vec::new(),
            state,
        }
    }

    /// Makes moves until none helps.
    pub fn descend(&mut self) {
        let mut first = self.index.problem.from_program;
        while !self.open.is_empty() && self.round(first) {
            first = false;
        }
    }

    /// Tries every move once, and tells whether any helped.
    fn round(&mut self, defer_claims: bool) -> bool {
        let before = self.score();
        let last_round = self.tried[0];
        let mut deferred = Vec::new();
        self.state.work += self.spent.len() as u64 / 16 + self.open.len() as u64;
        self.spent.fill(0);
        for position in 0..self.open.len() {
            let class = self.open[position];
            let since = std::mem::replace(&mut self.tried[position], self.moves + 1);
            if !self.state.is_live(class) || !self.is_near_news(class, since) {
                continue;
            }
            for &node in self.index.nodes(class) {
                self.offer(Move::Switch(node), defer_claims.then_some(&mut deferred));
            }
        }
        for class in self.eviction_candidates() {
            if self.is_near_news(class, last_round) {
                self.offer(Move::Evict(class), defer_claims.then_some(&mut deferred));
            }
        }
        // Moves that claim something may exclude each other, so the greatest gain goes first.
        deferred.sort_by_key(|&(gain, _)| Reverse(gain));
        if !deferred.is_empty() {
            // Finding these moves may have used up the budget.
            self.budget = self.budget.max(self.state.work + self.index.budget() / 2);
            self.spent.fill(0);
        }
        for (_, step) in deferred {
            self.offer(step, None);
        }
        self.score() < before
    }

    /// Makes a move if it helps. If it claims something that others want, it is only added to `deferred`, with its gain.
    fn offer(&mut self, step: Move, deferred: Option<&mut Vec<(Cost, Move)>>) {
        let (mark, before) = (self.state.log.len(), self.score());
        let helped = self.has_budget()
            && match step {
                Move::Switch(node) => self.try_switch(node, moves::DEPTH),
                Move::Evict(class) => self.try_evict(class, self.reach.eviction),
            };
        let claims = |change: &Change| matches!(*change, Change::Activated(node) if self.index.has_rivals(node));
        if let Some(deferred) = deferred.filter(|_| helped && self.state.log[mark..].iter().any(claims)) {
            deferred.push((before.cost - self.state.cost, step));
            self.state.undo(mark);
        } else if helped && self.index.problem.from_program {
            self.stir(mark);
        }
    }

    /// Notes the classes that the changes after `mark` have switched, or given more or fewer users.
    fn stir(&mut self, mark: usize) {
        self.moves += 1;
        for &change in &self.state.log[mark..] {
            let (Change::Activated(node) | Change::Deactivated(node)) = change else { continue };
            for class in self.state.needs(node).chain([self.index.problem.class(node)]) {
                self.stirred[class.index()] = self.moves;
            }
        }
    }

    /// Whether the moves from number `since` on have concerned a class or a child of one of its nodes.
    /// In a program, a move that has failed is not worth trying again otherwise.
    fn is_near_news(&self, class: Class, since: u32) -> bool {
        let is_stirred = |class: &Class| self.stirred[class.index()] >= since;
        !self.index.problem.from_program
            || is_stirred(&class)
            || self.index.nodes(class).iter().any(|&node| self.index.problem.children(node).iter().any(is_stirred))
    }

    fn score(&self) -> Score {
        let holdouts = self.evicting.iter().map(|&class| self.state.references(class)).sum();
        Score { holdouts, faults: self.state.faults, cost: self.state.cost }
    }

    fn has_budget(&self) -> bool {
        self.state.work < self.budget
    }

    /// Keeps what `change` does if it succeeds and lowers the score.
    fn keep_if_better(&mut self, change: impl FnOnce(&mut Self, Score) -> bool) -> bool {
        let (mark, before) = (self.state.log.len(), self.score());
        let better = change(self, before) && self.score() < before;
        if !better {
            self.state.undo(mark);
        }
        better
    }

    /// Runs a part of a move on behalf of a class, unless that class has had its share of this round.
    /// Otherwise a wide phi or a popular block would be looked at again for each of its edges.
    fn on_account_of<T: Default>(&mut self, class: Class, part: impl FnOnce(&mut Self) -> T) -> T {
        if self.spent[class.index()] > self.reach.share || !self.has_budget() {
            return T::default();
        }
        let start = self.state.work;
        let result = part(self);
        self.spent[class.index()] += (self.state.work - start).min(self.reach.share.into()) as u32 + 1;
        result
    }
}
