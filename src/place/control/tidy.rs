//! Applies the rules about control flow whose results cost nothing, until none is left.

use super::{Reroute, Root};
use crate::draft::Stale;
use crate::ir::{Block, Edge, Opcode, Value};
use crate::place::witness::Event;
use crate::place::{Marks, Scene};
use crate::rewrite::Stage;

/// The most times that the whole function is gone over.
const MAX_PASSES: usize = 8;
/// The most changes at one edge in one pass.
const MAX_HOPS: usize = 64;

impl Scene<'_, '_> {
    /// The CFG changes as this goes, so the scene is of no further use.
    pub fn tidy(mut self) {
        self.tidying = true;
        self.seal_tail_calls();
        self.count_uses();
        for _ in 0..MAX_PASSES {
            let changes = self.draft.changes;
            // Forwards, a chain of blocks grows at its end; backwards, an edge meets a tidy target.
            for &block in self.cfg.rpo() {
                if self.draft.stale[block].contains(Stale::EXIT) {
                    while self.tidy_once(Stage::Exit, block, None) {}
                    self.draft.stale[block] -= Stale::EXIT;
                }
            }
            for &block in self.cfg.rpo().iter().rev() {
                if self.draft.stale[block].contains(Stale::EDGES) && self.is_alive(block) {
                    self.tidy_edges(block);
                }
            }
            if self.draft.changes == changes {
                break;
            }
        }
    }

    fn is_alive(&self, block: Block) -> bool {
        block == self.func().entry() || !self.func()[block].preds.is_empty()
    }

    fn tidy_edges(&mut self, block: Block) {
        let changes = self.draft.changes;
        for edge in self.redirectable_edges(block) {
            (0..MAX_HOPS).all(|_| self.tidy_once(Stage::Edge, block, Some(edge)));
        }
        self.draft.stale[block] -= Stale::EDGES;
        if self.draft.changes != changes {
            self.draft.join_equal_edges(block);
        }
    }

    fn tidy_once(&mut self, stage: Stage, block: Block, edge: Option<Edge>) -> bool {
        let mut found = None;
        if self.is_alive(block) {
            self.each_reroute(stage, block, edge, &mut |scene, reroute, rule| {
                found = scene.is_free(&reroute).then_some((reroute, rule));
                found.is_some()
            });
        }
        let Some((reroute, rule)) = found else { return false };
        self.witness(Event::Tidied { reroute: &reroute, rule });
        let left: Vec<Block> = match edge {
            Some(edge) => vec![self.func()[edge].to],
            None => self.func().out_edges(block).iter().map(|&edge| self.func()[edge].to).collect(),
        };
        if let Root::Splice(edge) = reroute.root {
            self.pass_on_escapes(edge);
        } else {
            self.note_new_uses(&reroute);
        }
        self.draft.commit(&reroute, &self.new_edges, &self.shared_blocks);
        self.draft.record(Some(rule));
        self.contents_hints[block] = None;
        self.new_edges.clear();
        self.abandon(left);
        true
    }

    /// Whether a reroute adds no work, and leaves every use with the definition that it had.
    fn is_free(&self, reroute: &Reroute) -> bool {
        let is_dead_end = |(_, exit): &(Block, super::NewExit)| {
            self.func().code(exit.terminator) == Opcode::Unreachable && exit.effects.is_empty()
        };
        let copies_exit =
            matches!(&reroute.root, Root::Exit(_, exit) if !reroute.passages.is_empty() && exit.edges.len() != 1);
        reroute.blocks.iter().all(is_dead_end) && !copies_exit
    }

    fn pass_on_escapes(&mut self, edge: Edge) {
        for phi in self.func().phis(self.func()[edge].to).to_vec() {
            let input = self.func().resolve(self.func().input(phi, edge));
            self.mark(input, self.sites[phi].marks & Marks::ESCAPES);
            self.sites[input].uses += self.sites[phi].uses;
        }
    }

    fn note_new_uses(&mut self, reroute: &Reroute) {
        if let Some((old, new)) = reroute.result {
            self.mark(new, self.sites[old].marks & Marks::ESCAPES);
        }
        let inputs: Vec<Value> = self.new_edges.values().flat_map(|edge| edge.inputs.iter().copied()).collect();
        inputs.into_iter().for_each(|input| self.sites[input].uses += 1);
    }

    /// Removes the blocks that have lost their last edge.
    fn abandon(&mut self, mut blocks: Vec<Block>) {
        while let Some(block) = blocks.pop() {
            if self.func()[block].preds.is_empty() {
                blocks.extend(self.func().out_edges(block).iter().map(|&edge| self.func()[edge].to));
                self.draft.cut_off(block);
            }
        }
    }
}
