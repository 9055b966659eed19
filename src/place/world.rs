//! The function as place rules see it.

use cranelift_entity::EntityRef;

use super::{Marks, Place, Scene, words};
use crate::ir::{
    Block, Edge, Effects, Flags, Function, Known, Modes, Op, Opcode, Predicate, Traits, Type, Value, ValueData,
};
use crate::rewrite::{Budget, Continuation, Match, Node, Opcodes, Ref, Sort, Term, World};

pub(super) fn value(reference: Ref) -> Value {
    Value::from_u32(reference)
}

impl Scene<'_, '_> {
    /// How many operands rules see: the state, the values, then the edges of a terminator.
    pub(super) fn arity(&self, inst: Value) -> usize {
        let data = &self.func()[inst];
        let block = &self.func()[data.block];
        match data.op.code {
            Opcode::State => block.preds.len(),
            Opcode::Invoke => 3,
            code if code.is(Traits::TERMINATOR) => data.args.len() + block.exits.len(),
            _ => data.args.len() + usize::from(self.has_state(inst)),
        }
    }

    /// Whether an operand that rules see is an edge, and its index among the edges or the values.
    pub(super) fn slot(&self, inst: Value, index: usize) -> (bool, usize) {
        let data = &self.func()[inst];
        match data.op.code {
            Opcode::Switch => (index % 2 == 1, index / 2),
            Opcode::Invoke => (index > 0, index.saturating_sub(1)),
            _ if index < data.args.len() => (false, index),
            _ => (true, index - data.args.len()),
        }
    }
}

impl World for Scene<'_, '_> {
    fn func(&self) -> &Function {
        &self.draft.func
    }

    fn budget(&mut self) -> &mut Budget {
        &mut self.draft.budget
    }

    fn ty(&self, subject: Ref) -> Type {
        self.func()[value(subject)].ty
    }

    fn opcodes(&self, subject: Ref, sort: Sort) -> Opcodes {
        let func = self.func();
        match sort {
            Sort::Edge => Opcodes::of(func.code(func.terminator(func[Edge::from_u32(subject)].to))),
            _ => Opcodes::of_value(func, value(subject)),
        }
    }

    fn leaf(&self, subject: Ref) -> Option<Op> {
        Some(self.func()[value(subject)].op).filter(|op| op.code.is(Traits::CONSTANT))
    }

    fn node(&self, subject: Ref, nth: usize, as_state: bool) -> Option<Node> {
        let data = &self.func()[value(subject)];
        let op = match data.op.code {
            code if nth > 0 || code.is(Traits::LEAF) => return None,
            Opcode::State | Opcode::Phi if self.func()[data.block].preds.is_empty() => return None,
            Opcode::State | Opcode::Phi => Op::new(Opcode::Phi, data.block.index()),
            code if code.flags().contains(Flags::FAST)
                && self.func().modes.contains(Modes::STRICT_FP)
                && !as_state
                && code != Opcode::Select =>
            {
                return None;
            }
            _ => data.op,
        };
        Some(Node { id: subject, op, flags: data.flags, arity: self.arity(value(subject)) })
    }

    fn operand(&self, node: Ref, index: usize) -> Ref {
        let (func, inst) = (self.func(), value(node));
        let block = &func[func[inst].block];
        let operand = match func.code(inst) {
            Opcode::State => self.end_state(func[block.preds[index]].from),
            code if code.is(Traits::TERMINATOR) => match self.slot(inst, index) {
                (true, index) => return block.exits[index].as_u32(),
                _ if code == Opcode::Invoke => Some(inst),
                (false, index) => Some(func.arg(inst, index)),
            },
            _ if self.has_state(inst) => {
                index.checked_sub(1).map_or(self.state_of(inst), |index| Some(func.arg(inst, index)))
            }
            _ => Some(func.arg(inst, index)),
        };
        // While the CFG changes there are no states, and an effect stands in for its own.
        operand.unwrap_or(inst).as_u32()
    }

    fn offset(&mut self, node: Ref) -> Option<Ref> {
        let offset = self.sites[value(node)].offset?;
        let ty = Type::int(self.func().target.pointer(self.ty(node)).index_bits);
        ty.bits().map(|_| self.draft.func.int(ty, offset as u128).as_u32())
    }

    fn is_above(&self, subject: Ref, block: Block) -> bool {
        self.is_above(value(subject), block)
    }

    fn exists(&self, subject: Ref) -> bool {
        !self.is(value(subject), Marks::NEW)
    }

    fn known(&mut self, subject: Ref) -> Option<Known> {
        self.known_here(value(subject))
    }

    fn compare(&mut self, predicate: Predicate, a: Ref, b: Ref) -> Option<bool> {
        self.compare_here(predicate, value(a), value(b))
    }

    fn constant(&mut self, op: Op, ty: Type) -> Option<Ref> {
        let is_value = !ty.is_void() && *ty.kind() != crate::ir::TypeKind::Token;
        is_value.then(|| self.draft.func.constant(op, ty).as_u32())
    }

    fn number(&mut self, ty: Type, bits: u128) -> Ref {
        self.draft.func.int(ty, bits).as_u32()
    }

    fn make(matched: &mut Match<Self>, op: Op, flags: Flags, ty: Option<Type>, args: &[Ref]) -> Option<Ref> {
        let scene = &mut *matched.world;
        let (root, mut args) = (scene.place.anchor, args);
        if ty == Some(Type::state()) {
            return scene.entry_state(Block::new(op.detail as usize)).map(Value::as_u32);
        }
        let effects = scene.func().effects(op);
        if effects.intersects(Effects::ORDERED | Effects::READS) {
            let (&state, operands) = args.split_first()?;
            let is_root = scene.func()[root].op == op
                && scene.func()[root].args.iter().map(|arg| arg.as_u32()).eq(operands.iter().copied());
            if op.code == Opcode::Load && is_root {
                scene.sites[root].state = value(state).into();
                return Some(root.as_u32());
            }
            // Rules speak of a phi as standing where its block begins, which a new one may not.
            let is_late =
                scene.func().code(root) == Opcode::Phi && scene.state_here() != scene.entry_state(scene.home(root));
            let is_here = value(state) == root || Some(value(state)) == scene.state_here();
            if is_late || !is_here && scene.place.host.is_none() {
                return None;
            }
            args = operands;
        }
        let args = args.iter().map(|&arg| scene.copy_of(value(arg))).collect::<Option<crate::ir::Args>>()?;
        let ty = match op.code {
            _ if effects.intersects(Effects::ORDERED) => Type::void(),
            Opcode::Gep if !scene.func().target.typed_pointers => ty.unwrap_or(scene.func()[args[0]].ty),
            _ => ty?,
        };
        let data = ValueData { flags, args, ..ValueData::new(op, ty, &[]) };
        let made = if effects.intersects(Effects::ORDERED) && scene.place.host.is_none() {
            scene.sink(data)
        } else {
            scene.make_for_rule(
                data,
                &matched.nodes.iter().copied().map(value).collect::<smallvec::SmallVec<[Value; 8]>>(),
            )
        };
        made.map(Value::as_u32)
    }

    fn on_edge<T>(matched: &mut Match<Self>, edge: Edge, build: impl FnOnce(&mut Match<Self>) -> T) -> T {
        let place = Place { host: matched.world.place.host, ..matched.world.place_on(edge) };
        let outer = std::mem::replace(&mut matched.world.place, place);
        let result = build(matched);
        matched.world.place = outer;
        result
    }

    fn match_form(matched: &mut Match<Self>, term: &Term, subject: Ref, then: Continuation<Self>) -> bool {
        words::match_form(matched, term, subject, then)
    }

    fn build_form(matched: &mut Match<Self>, term: &Term) -> Option<Ref> {
        words::build_form(matched, term)
    }

    fn judge_form(matched: &mut Match<Self>, term: &Term) -> Option<Known> {
        words::judge_form(matched, term)
    }
}
