//! Rows that exclude an answer of the solver which is not a solution, and others like it.

use cranelift_entity::EntityRef;

use super::encoding::Encoding;
use super::program::Term;
use crate::{Class, Node, Solution};

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    OnPath(usize),
    Finished,
}

impl Encoding<'_> {
    /// Forbids cycles among the children of `choices`, and tells whether there were any.
    pub fn cut_cycles(&mut self, choices: &[Option<Node>]) -> bool {
        let problem = self.index.problem;
        let children = |class: Class| choices[class.index()].map_or(&[][..], |node| problem.children(node)).iter();
        let mut visits = vec![Visit::Unseen; choices.len()];
        let mut path = Vec::new();
        // Long cycles overlap, so their total length is limited.
        let mut room = 8 * choices.len();
        for start in self.index.classes().filter(|_| !problem.from_program) {
            let mut next = Some(start);
            loop {
                match next.map(|class| (class, visits[class.index()])) {
                    Some((class, Visit::Unseen)) => {
                        visits[class.index()] = Visit::OnPath(path.len());
                        path.push((class, children(class)));
                    }
                    Some((_, Visit::OnPath(position))) if path.len() - position <= room => {
                        room -= path.len() - position;
                        self.cut_cycle(&path[position..].iter().map(|step| step.0).collect::<Vec<_>>());
                    }
                    Some(_) => {}
                    None => path.pop().into_iter().for_each(|(class, _)| visits[class.index()] = Visit::Finished),
                }
                let Some((_, remaining)) = path.last_mut() else { break };
                next = remaining.next().copied();
            }
        }
        room < 8 * choices.len()
    }

    /// If any class of a cycle is live, some live one does not have the next as a child.
    fn cut_cycle(&mut self, cycle: &[Class]) {
        let index = self.index;
        let steps = cycle.iter().zip(cycle.iter().cycle().skip(1));
        let leaving = steps.flat_map(|(&class, next)| {
            index.nodes(class).iter().copied().filter(move |&node| !index.has_child(node, *next))
        });
        let leaving = self.sum(leaving);
        self.program.at_most(self.live(cycle[0]), leaving);
    }

    /// Demands a user from outside for the chosen classes that `reached` shows to keep only each other
    /// alive, and tells whether there were any.
    pub fn cut_unreached(&mut self, choices: &[Option<Node>], reached: &Solution) -> bool {
        let is_unreached = |class: Class| choices[class.index()].is_some() && reached.active[class.index()].is_none();
        let unreached: Vec<_> = self.index.classes().filter(|&class| is_unreached(class)).collect();
        let support: Term =
            unreached.iter().flat_map(|&class| self.support(class, |user| !is_unreached(user))).collect();
        let any = self.any_of(unreached.iter().flat_map(|&class| self.index.nodes(class)).copied().collect());
        self.program.at_most([any], support);
        !unreached.is_empty()
    }
}
