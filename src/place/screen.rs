//! What the index of rules is told of an instruction, an edge or a block.

use super::Scene;
use crate::ir::{Block, Edge, Effects, Opcode, Traits, Value};
use crate::rewrite::{Hints, Opcodes, Screen, World, repeats};

impl Scene<'_, '_> {
    /// An instruction that is no terminator.
    pub(super) fn screen(&self, inst: Value, mut hints: Hints) -> Screen {
        let (func, data) = (self.func(), &self.func()[inst]);
        let describe = |operand| (Opcodes::of_value(func, operand), Hints::empty());
        if data.op.code.is(Traits::PURE) || data.op.code == Opcode::Phi {
            hints.set(Hints::REPEATS, repeats(data.args.iter().map(|&arg| func.resolve(arg))));
            return Screen::of(hints, data.args.iter().take(8).map(|&arg| describe(func.resolve(arg))));
        }
        let operands = (0..self.arity(inst).min(8)).map(|index| Value::from_u32(self.operand(inst.as_u32(), index)));
        Screen::of(hints | Hints::REPEATS, operands.map(describe))
    }

    /// How a block ends, for itself or as the target of an edge.
    pub(super) fn screen_exit(&mut self, block: Block, edge: Option<Edge>) -> Screen {
        let mut hints = self.block_hints(block);
        let (func, exit) = (self.func(), self.func().terminator(block));
        let is_invalid = |value| Opcodes::of(func.code(func.resolve(value))).meets(Opcodes::INVALID);
        let hands_invalid = |edge| func.phis(block).iter().any(|&phi| is_invalid(func.input(phi, edge)));
        hints.set(Hints::HANDS_INVALID, edge.is_some_and(hands_invalid));
        hints.set(Hints::REPEATS, func.code(exit) != Opcode::Br || repeats(func[block].exits.iter()));
        hints.set(Hints::ONE_TARGET, !matches!(func[block].exits[..], [a, b] if func[a].to != func[b].to));
        let tests = matches!(func.code(exit), Opcode::Br | Opcode::Switch);
        // Few rules ask this of the only way into a block, so there it is left to them.
        let decides = |edge| hints.contains(Hints::SOLE) || self.is_known_on(edge, func.arg(exit, 0));
        hints.set(Hints::DECIDES, tests && edge.is_some_and(decides));
        let operands = (0..self.arity(exit).min(8)).map(|index| {
            let operand = self.operand(exit.as_u32(), index);
            if !self.slot(exit, index).0 {
                return (Opcodes::of_value(self.func(), Value::from_u32(operand)), Hints::empty());
            }
            let next = self.func()[Edge::from_u32(operand)].to;
            (Opcodes::of(self.func().code(self.func().terminator(next))), self.block_hints(next))
        });
        Screen::of(hints, operands)
    }

    fn block_hints(&mut self, block: Block) -> Hints {
        let contents = self.contents_hints[block].unwrap_or_else(|| self.survey(block));
        self.contents_hints[block] = Some(contents);
        contents | if self.func()[block].preds.len() == 1 { Hints::SOLE } else { Hints::JOIN }
    }

    /// The hints that follow from the instructions of a block.
    fn survey(&self, block: Block) -> Hints {
        // A block that tidying keeps adding to must not be gone over each time.
        let Some(body) = self.short_body(block) else { return Hints::USES_INVALID | Hints::NO_RETURN };
        let (func, mut hints, mut size, mut fixed) = (self.func(), Hints::PURE, 0, 0);
        for inst in body {
            size += 1;
            if fixed < 2 && !self.is_speculatable(inst) {
                fixed += 1;
            }
            if hints.contains(Hints::PURE) && !self.may_run_early(inst) {
                hints -= Hints::PURE;
            }
            let is_invalid = |&arg: &Value| Opcodes::of_value(func, func.resolve(arg)).meets(Opcodes::INVALID_OR_ZERO);
            if self.has_state(inst) && func[inst].args.iter().take(2).any(is_invalid) {
                hints |= Hints::USES_INVALID;
            }
            if func.effects(func[inst].op).contains(Effects::NO_RETURN) {
                hints |= Hints::NO_RETURN;
            }
        }
        hints.set(Hints::EMPTY, size == 0);
        hints.set(Hints::SHORT, size <= Hints::SHORT_SIZE);
        hints.set(Hints::ONE_EFFECT, fixed == 1);
        hints
    }
}
