//! The end of a block, described so that ends which can be one are equal.

use smallvec::SmallVec;

use crate::ir::{Args, Block, Effects, Modes, Op, Opcode, Role, Symbol, Traits, Type, Value};
use crate::place::{Marks, Scene};

/// An end has at most this many instructions.
const MAX_STEPS: usize = 64;

/// What the ends of blocks must have in common to be pooled.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Ending {
    /// The operations, each with its number of operands. The last is the terminator.
    steps: SmallVec<[(Op, Type, usize); 2]>,
    /// Their operands, and then the inputs that the exit hands to phis.
    pub operands: Vec<Operand>,
    /// The target of each edge, whether it goes round a loop, and that loop's metadata.
    exits: SmallVec<[(Block, bool, Option<Symbol>); 2]>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Operand {
    /// It may differ from block to block.
    Free(Type),
    Fixed(Value),
    /// It is the result of an earlier step.
    Step(usize),
}

/// The values behind an [`Ending`] in one block.
pub(super) struct Tail {
    pub block: Block,
    pub steps: Args,
    pub operands: Args,
    /// The effects and loads that move, and all that depends on them.
    pub bound: Args,
}

impl Ending {
    pub fn targets(&self) -> impl Iterator<Item = Block> {
        self.exits.iter().map(|exit| exit.0)
    }

    /// Whether it is more than an edge, or a way out that a code generator would share by itself.
    pub fn is_work(&self) -> bool {
        self.steps.len() > 1 || self.steps[0].0.code == Opcode::Br
    }
}

impl Scene<'_, '_> {
    /// The last instructions of a block that have to keep their order, as far back as they may move.
    pub(super) fn spine(&self, block: Block, length: usize) -> Vec<Value> {
        let func = self.func();
        let may_move = |&inst: &Value| {
            let is_watched = func.modes.contains(Modes::SANITIZED) && func.code(inst) != Opcode::Call;
            !is_watched && !matches!(func.code(inst), Opcode::Alloca | Opcode::Phi)
        };
        let backwards = func[block].insts.iter().rev().skip(1).take(MAX_STEPS).copied();
        let mut spine: Vec<Value> =
            backwards.filter(|&inst| !self.is_speculatable(inst)).take_while(may_move).take(length).collect();
        spine.reverse();
        spine
    }

    /// Where a block goes, if its exit is of a kind that can be shared.
    pub(super) fn bare_ending(&self, block: Block) -> Option<Ending> {
        let (func, exit) = (self.func(), self.func().terminator(block));
        let exits = func[block].exits.iter().take(3);
        let exits = exits.map(|&edge| (func[edge].to, self.cfg.is_retreating(func, edge), func[edge].loop_id));
        let ending = Ending { exits: exits.collect(), ..Ending::default() };
        let is_simple = match func.code(exit) {
            Opcode::Br => ending.exits[0].0 != ending.exits[1].0,
            code => matches!(code, Opcode::Jump | Opcode::Ret | Opcode::Resume | Opcode::Unreachable),
        };
        (is_simple && ending.targets().all(|target| target != block)).then_some(ending)
    }

    /// The end of a block from `spine` on, with the operations behind its operands to a depth of `reach`.
    pub(super) fn tail(&self, block: Block, spine: &[Value], reach: u32) -> Option<(Ending, Tail)> {
        let (func, exit) = (self.func(), self.func().terminator(block));
        let mut tail = Tail { block, steps: Args::new(), operands: Args::new(), bound: Args::new() };
        let mut ending = self.bare_ending(block)?;
        if let Some(&first) = spine.first() {
            for &inst in std::iter::once(&first).chain(self.after(first)?).filter(|&&inst| inst != exit) {
                if spine.contains(&inst) || func[inst].args.iter().any(|arg| tail.bound.contains(arg)) {
                    tail.bound.push(inst);
                }
            }
        }
        let stays = |&inst: &Value| {
            self.is(inst, Marks::ESCAPES | Marks::SEALED)
                || func.effects(func[inst].op).intersects(Effects::IMMOVABLE)
                || func.pad(block) == Some(inst)
        };
        if tail.bound.iter().any(stays) {
            return None;
        }
        for &inst in spine {
            self.add_step(&mut ending, &mut tail, inst, reach)?;
        }
        let phis =
            func[block].exits.iter().flat_map(|&edge| func.phis(func[edge].to).iter().zip([edge].into_iter().cycle()));
        let inputs: Args = phis.map(|(&phi, edge)| func.input(phi, edge)).collect();
        for &input in &inputs {
            self.add_source(&mut ending, &mut tail, input, reach)?;
        }
        self.add_step(&mut ending, &mut tail, exit, reach)?;
        inputs.into_iter().for_each(|input| self.add_operand(&mut ending, &mut tail, input, true));
        Some((ending, tail))
    }

    /// Makes a step of the instruction behind an operand, if that has to move or is within reach.
    fn add_source(&self, ending: &mut Ending, tail: &mut Tail, value: Value, reach: u32) -> Option<()> {
        let (func, data) = (self.func(), &self.func()[value]);
        let is_offset = data.op.code == Opcode::Gep && data.args[1..].iter().all(|&arg| func.as_int(arg).is_some());
        let is_local = data.block == tail.block && !self.is(value, Marks::ESCAPES);
        let is_within_reach = reach > 0
            && (is_local || is_offset)
            && !data.op.code.is(Traits::LEAF)
            && !matches!(data.op.code, Opcode::Phi | Opcode::Freeze)
            && !func.effects(data.op).intersects(Effects::IMMOVABLE)
            && self.is_speculatable(value);
        if (is_within_reach || tail.bound.contains(&value)) && !tail.steps.contains(&value) {
            self.add_step(ending, tail, value, reach.saturating_sub(1))?;
        }
        Some(())
    }

    fn add_step(&self, ending: &mut Ending, tail: &mut Tail, inst: Value, reach: u32) -> Option<()> {
        let (func, data) = (self.func(), &self.func()[inst]);
        for &arg in &data.args {
            self.add_source(ending, tail, arg, reach)?;
        }
        let mut fixed = SmallVec::<[usize; 4]>::new();
        let note = |index| {
            fixed.push(index);
            true
        };
        func.fixed_operands_all(data.op, data.args.len(), |index| func.as_int(data.args[index]), note).then_some(())?;
        // An operation makes better code of a constant than of a variable; one that hands it on does not.
        let hands_on = match data.op.code {
            Opcode::Call => func.shape(data.op).is_some_and(|shape| shape.role != Role::MemoryBlock),
            Opcode::Opaque => func.effects(data.op).intersects(Effects::WRITES),
            code => matches!(code, Opcode::Store | Opcode::Ret | Opcode::Select),
        };
        for (index, &arg) in data.args.iter().enumerate() {
            self.add_operand(ending, tail, arg, !fixed.contains(&index) && (hands_on || func.as_int(arg).is_none()));
        }
        ending.steps.push((data.op, data.ty, data.args.len()));
        tail.steps.push(inst);
        (tail.steps.len() <= MAX_STEPS).then_some(())
    }

    fn add_operand(&self, ending: &mut Ending, tail: &mut Tail, value: Value, may_vary: bool) {
        let ty = self.func()[value].ty;
        ending.operands.push(match tail.steps.iter().position(|&step| step == value) {
            Some(step) => Operand::Step(step),
            None if may_vary && ty.is_choosable() => Operand::Free(ty),
            None => Operand::Fixed(value),
        });
        tail.operands.push(value);
    }
}
