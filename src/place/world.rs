//! The function as place rules see it.

use cranelift_entity::EntityRef;

use super::{Marks, Place, Scene};
use crate::ir::{
    Block, Edge, Effects, Flags, Function, Known, Modes, Op, Opcode, Predicate, Role, Traits, Type, Value, ValueData,
};
use crate::rewrite::{Budget, Continuation, Form, Kind, Match, Node, Opcodes, Operands, Ref, Sort, Term, World, truth};

/// `beside` tries this many of the phis before one.
const MAX_SIBLINGS: usize = 32;
/// `any-of` and `all-of` take apart this many conditions.
const MAX_CONDITIONS: usize = 256;

pub(super) fn value(reference: Ref) -> Value {
    Value::from_u32(reference)
}

impl Scene<'_, '_> {
    /// How many operands rules see: the state, the values, then the edges of a terminator.
    fn arity(&self, inst: Value) -> usize {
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
    fn slot(&self, inst: Value, index: usize) -> (bool, usize) {
        let data = &self.func()[inst];
        match data.op.code {
            Opcode::Switch => (index % 2 == 1, index / 2),
            Opcode::Invoke => (index > 0, index.saturating_sub(1)),
            _ if index < data.args.len() => (false, index),
            _ => (true, index - data.args.len()),
        }
    }

    pub(super) fn operand_opcodes(&self, inst: Value) -> Operands {
        let (func, data) = (self.func(), &self.func()[inst]);
        if data.op.code.is(Traits::PURE) {
            return data.args.iter().take(8).map(|&arg| Opcodes::of(func.code(arg))).collect();
        }
        let is_exit = data.op.code.is(Traits::TERMINATOR);
        let sort = |index| if is_exit && self.slot(inst, index).0 { Sort::Edge } else { Sort::Any };
        (0..self.arity(inst).min(8))
            .map(|index| self.opcodes(self.operand(inst.as_u32(), index), sort(index)))
            .collect()
    }

    /// The conditions of a chain of `or`s, or else `and`s, in their plain or their `select` spelling.
    fn conditions(&self, root: Value, any: bool) -> Vec<Value> {
        let (func, mut pending, mut found) = (self.func(), vec![root], Vec::new());
        while let Some(next) = pending.pop() {
            let arm = |index| func.as_int(func.arg(next, index));
            let parts = match (func.code(next), any) {
                _ if found.len() + pending.len() >= MAX_CONDITIONS => None,
                (Opcode::Or, true) | (Opcode::And, false) => Some([1, 0]),
                (Opcode::Select, true) if arm(1) == Some(1) => Some([2, 0]),
                (Opcode::Select, false) if arm(2) == Some(0) => Some([1, 0]),
                _ => None,
            };
            match parts {
                Some(parts) => pending.extend(parts.map(|index| func.arg(next, index))),
                None => found.push(next),
            }
        }
        found
    }

    /// The constant that an operation on floating-point constants gives.
    fn fold_float(&mut self, inst: Value) -> Option<Value> {
        let (func, data) = (self.func(), &self.func()[inst]);
        let bits = |&arg: &Value| {
            matches!(func.code(arg), Opcode::Int | Opcode::Float)
                .then(|| func.pools.numbers[func[arg].op.detail as usize])
        };
        bits(data.args.first()?).filter(|_| !func.modes.contains(Modes::STRICT_FP))?;
        let args = data.args.iter().map(bits).collect::<Option<Vec<_>>>()?;
        let (result, ty) = (crate::check::fold_float(data.op, data.ty, func[data.args[0]].ty, &args)?, data.ty);
        let func = &mut self.draft.func;
        let code = if ty.bits().is_some() { Opcode::Int } else { Opcode::Float };
        let op = Op::new(code, func.pools.numbers.insert_full(result).0);
        Some(func.constant(op, ty))
    }

    /// The answer to a guard about one value or effect.
    fn test_value(&mut self, form: Form, subject: Value) -> Option<bool> {
        let func = self.func();
        let shape = func.shape(func[subject].op);
        Some(match form {
            Form::Defined => self.is_defined(subject) || self.is_pinned_down(subject),
            Form::Once => self.sites[subject].uses == 1,
            Form::Unique => {
                let has_twin =
                    self.sites[subject].class.is_some_and(|class| self.graph.data(class).suppliers.len() > 1);
                let rests_on_phi =
                    std::iter::once(&subject).chain(&func[subject].args).any(|&part| func.code(part) == Opcode::Phi);
                self.sites[subject].uses <= 1 && !has_twin && !rests_on_phi
            }
            Form::Current => self.is_current(subject, self.place.edge?),
            Form::Local => self.is_local(subject),
            Form::Overwritten => self.is_overwritten(subject),
            Form::Retypes => self.retypes(subject),
            Form::Doomed => {
                let rest = &self.func()[func[subject].block].insts;
                let is_last = func.code(*rest.last()?) == Opcode::Unreachable;
                let is_volatile = func.code(subject) == Opcode::Opaque;
                is_last && !is_volatile && self.passes_through(&[subject]) && self.passes_through(self.after(subject)?)
            }
            Form::NoUnwind => {
                !shape?.effects.contains(Effects::UNWINDS) && !func.modes.contains(Modes::ASYNC_EXCEPTIONS)
            }
            Form::CleanupOnly => shape?.role == Role::CleanupOnly || func.code(subject) == Opcode::CleanupPad,
            _ => return None,
        })
    }
}

/// Runs `body` with the values of guards seen from an edge: through its target's phis if `crosses`.
fn from_edge<T>(
    matched: &mut Match<Scene>,
    edge: Edge,
    crosses: bool,
    body: impl FnOnce(&mut Match<Scene>) -> Option<T>,
) -> Option<T> {
    let scene = &mut *matched.world;
    let (place, depth) = (scene.place, scene.facts.path.len());
    match scene.facts.path.last() {
        None => scene.place = scene.place_on(edge),
        Some(&last) if crosses && scene.func()[last].to == scene.func()[edge].from => {}
        Some(_) => return None,
    }
    scene.facts.path.extend(crosses.then_some(edge));
    let result = body(matched);
    matched.world.facts.path.truncate(depth);
    matched.world.place = place;
    result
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
        match func.code(if sort == Sort::Edge {
            func.terminator(func[Edge::from_u32(subject)].to)
        } else {
            value(subject)
        }) {
            Opcode::State => Opcodes::of(Opcode::Phi),
            code => Opcodes::of(code),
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
        let (scene, args) = (&*matched.world, &term.args[..]);
        match term.form() {
            Some(Form::Use | Form::Handed) => matched.matches(&args[0], subject, then),
            Some(Form::Beside) => {
                let is_phi =
                    scene.func().code(value(subject)) == Opcode::Phi && scene.is(value(subject), Marks::PRESENT);
                let earlier = scene.before(value(subject)).filter(|_| is_phi).unwrap_or_default();
                let is_sibling =
                    |&&phi: &&Value| scene.func().code(phi) == Opcode::Phi && scene.func()[phi].ty == scene.ty(subject);
                let siblings: Vec<Value> =
                    earlier.iter().rev().take(MAX_SIBLINGS).filter(is_sibling).copied().collect();
                siblings.into_iter().any(|phi| matched.matches(&args[0], phi.as_u32(), then))
            }
            Some(form @ (Form::AnyOf | Form::AllOf)) => {
                let conditions = scene.conditions(value(subject), form == Form::AnyOf);
                let [pattern @ Term { kind: Kind::Repeat(_), .. }] = args else { return false };
                conditions.len() > 1
                    && matched.repeat(pattern, conditions.len(), &mut |_, index| conditions[index].as_u32(), then)
            }
            _ => super::control::match_form(matched, term, subject, then),
        }
    }

    fn build_form(matched: &mut Match<Self>, term: &Term) -> Option<Ref> {
        let Some(form) = term.form() else {
            // `_` for a state means the one where the instruction stands.
            let place = matched.world.place;
            return (term.sort == Sort::State).then(|| place.anchor.as_u32());
        };
        if form == Form::Effect {
            let (op, operands) = (matched.operator(&term.args[0])?, matched.build_all(&term.args[1..])?);
            return <Self as World>::make(matched, op, Flags::empty(), None, &operands);
        }
        if form == Form::At || term.sort == Sort::Exit || term.sort == Sort::Edge && form != Form::Taken {
            return None;
        }
        let operands = matched.build_all(&term.args)?;
        let scene = &mut *matched.world;
        let built = match (form, &operands[..]) {
            (Form::Known, &[inst]) => scene.fold_float(value(inst))?,
            (Form::On, &[edge, inner]) => scene.translate(Edge::from_u32(edge), value(inner))?,
            (Form::Table, [index, elements @ ..]) => {
                scene.make_table(value(*index), elements.iter().copied().map(value).collect())?
            }
            (Form::Hoist, &[block, inst]) => scene.hoist(Block::from_u32(block), value(inst))?,
            (Form::LastWrite, &[state]) if scene.func().code(scene.place.anchor) == Opcode::Load => {
                scene.last_write(scene.place.anchor, value(state))
            }
            (Form::Input, &[edge, phi]) => {
                let (func, edge, phi) = (scene.func(), Edge::from_u32(edge), value(phi));
                let is_phi = func.code(phi) == Opcode::Phi && func[phi].block == func[edge].to;
                is_phi.then(|| func.resolve(func.input(phi, edge)))?
            }
            (Form::Fork, &[inst]) => return scene.fork(value(inst)).map(Block::as_u32),
            (Form::Meeting, &[inst]) => return scene.meeting(value(inst)).map(Block::as_u32),
            (Form::Taken, &[exit, key]) => return scene.taken(value(exit), value(key)).map(Edge::as_u32),
            (Form::Decider, &[block]) => {
                let exit = scene.func().terminator(scene.cfg.idom(Block::from_u32(block))?);
                matches!(scene.func().code(exit), Opcode::Br | Opcode::Switch).then(|| scene.func().arg(exit, 0))?
            }
            _ => return None,
        };
        Some(built.as_u32())
    }

    fn judge_form(matched: &mut Match<Self>, term: &Term) -> Option<Known> {
        let (form, args) = (term.form()?, &term.args[..]);
        let holds = match form {
            Form::On | Form::At => {
                let edge = Edge::from_u32(matched.build(&args[0])?);
                return from_edge(matched, edge, form == Form::On, |matched| matched.judge(&args[1]));
            }
            Form::Invalid => {
                let pointer = value(matched.build(&args[0])?);
                matched.world.is_invalid(pointer)
            }
            Form::Assumption | Form::NoReturn => {
                let op = matched.operator(&args[0])?;
                let shape = matched.world.func().shape(op)?;
                if form == Form::NoReturn {
                    shape.effects.contains(Effects::NO_RETURN)
                } else {
                    shape.role == Role::Assume
                }
            }
            Form::Congruent | Form::Alike => {
                let (a, b) = (value(matched.build(&args[0])?), value(matched.build(&args[1])?));
                if form == Form::Alike { matched.world.is_alike(a, b) } else { matched.world.is_congruent(a, b) }
            }
            _ if args.first().is_some_and(|arg| matches!(arg.sort, Sort::Edge | Sort::Any)) => {
                return super::control::judge_form(matched, term);
            }
            _ => {
                let subject = value(matched.build(args.first()?)?);
                matched.world.test_value(form, subject)?
            }
        };
        Some(truth(holds))
    }
}
