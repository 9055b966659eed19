//! Finds blocks that do just what another does.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

use crate::ir::{Block, Edge, Effects, Meaning, Opcode, Traits, Value};
use crate::place::{Marks, Scene};

const MAX_INSTRUCTIONS: usize = 24;
const MAX_EXITS: usize = 4;

/// An operand, with those of the block itself named by their position.
#[derive(PartialEq, Hash)]
enum Operand {
    Local(usize),
    Outer(Value),
}

impl Scene<'_, '_> {
    fn contents(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.func()[block].insts.iter().copied().filter(|&inst| self.func().code(inst) != Opcode::Copy)
    }

    /// The operands of a block's instructions, then the inputs that it gives to phis.
    fn block_operands(&self, block: Block) -> impl Iterator<Item = Operand> {
        let func = self.func();
        let inputs = func[block]
            .exits
            .iter()
            .flat_map(move |&edge| func.phis(func[edge].to).iter().map(move |&phi| func.input(phi, edge)));
        let operands = move |inst: Value| {
            let mut operands = self.args(inst);
            if func[inst].op.mirrored() == Some(func[inst].op) && operands.iter().all(|&it| func[it].block != block) {
                operands.sort_unstable();
            }
            operands
        };
        self.contents(block).flat_map(operands).chain(inputs).map(move |operand| {
            let operand = func.resolve(operand);
            let is_local = func[operand].block == block && !func.code(operand).is(Traits::LEAF);
            is_local
                .then(|| self.contents(block).position(|inst| inst == operand))
                .flatten()
                .map_or(Operand::Outer(operand), Operand::Local)
        })
    }

    fn may_have_twin(&self, block: Block) -> bool {
        let (func, data) = (self.func(), &self.func()[block]);
        let is_mergeable = |inst: Value| {
            let is_unique = func
                .effects(func[inst].op)
                .intersects(Effects::NO_MERGE | Effects::CONVERGENT | Effects::RETURNS_TWICE);
            func.code(inst) != Opcode::Phi
                && !self.is(inst, Marks::ESCAPES)
                && (!is_unique || func.code(inst) == Opcode::LandingPad)
        };
        data.insts.len() <= MAX_INSTRUCTIONS
            && data.exits.iter().take(MAX_EXITS).all(|&edge| func[func[edge].to].preds.len() > 1)
            && data.exits.len() <= MAX_EXITS
            && !data.preds.is_empty()
            && !self.cfg.is_header(block)
            && self.contents(block).all(is_mergeable)
    }

    fn are_twins(&self, a: Block, b: Block) -> bool {
        let func = self.func();
        let instruction = |inst: Value| {
            let attachments: Vec<_> = func.attachments(inst).iter().filter(|it| it.meaning != Meaning::Debug).collect();
            (func[inst].op, func[inst].ty, func[inst].args.len(), func[inst].flags, func[inst].align_log2, attachments)
        };
        // A way into a loop is no twin of a way around it.
        let exit = |&edge: &Edge| {
            (func[edge].to, func[edge].loop_id, self.cfg.is_header(func[edge].to) && self.cfg.is_retreating(func, edge))
        };
        self.contents(a).map(instruction).eq(self.contents(b).map(instruction))
            && func[a].exits.iter().map(exit).eq(func[b].exits.iter().map(exit))
            && self.block_operands(a).eq(self.block_operands(b))
    }

    /// Another block that does what the target of an edge does. Its locations then stand for both.
    pub(super) fn twin(&mut self, edge: Edge) -> Option<Block> {
        let block = self.func()[edge].to;
        if !self.may_have_twin(block) {
            return None;
        }
        let mut hasher = FxBuildHasher.build_hasher();
        self.contents(block).for_each(|inst| self.func()[inst].op.hash(&mut hasher));
        self.func()[block].exits.iter().for_each(|&exit| self.func()[exit].to.hash(&mut hasher));
        self.block_operands(block).for_each(|operand| operand.hash(&mut hasher));
        let twin = *self.builder.twins.entry(hasher.finish()).or_insert(block);
        if twin == block || !self.may_have_twin(twin) || !self.are_twins(block, twin) {
            self.builder.twins.insert(hasher.finish(), block);
            return None;
        }
        for (kept, gone) in self.contents(twin).zip(self.contents(block)).collect::<Vec<_>>() {
            let func = &mut self.draft.func;
            func[kept].location = func[kept].location.merge(func[gone].location);
        }
        let moved = self.draft.flow[edge];
        self.draft.runs[twin] += moved;
        self.draft.runs[block] = (self.draft.runs[block] - moved).max(0.0);
        Some(twin)
    }
}
