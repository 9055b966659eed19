//! The words of the rule language that speak of values and effects at a place.

use super::world::value;
use super::{Marks, Scene};
use crate::ir::{Block, Edge, Effects, Flags, Known, Modes, Opcode, Role, Value};
use crate::rewrite::{Continuation, Form, Kind, Match, Ref, Sort, Term, World, truth};

/// `beside` tries this many of the phis before one.
const MAX_SIBLINGS: usize = 32;
/// `any-of` and `all-of` take apart this many conditions.
const MAX_CONDITIONS: usize = 256;

impl Scene<'_, '_> {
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
            Form::TailCall => {
                let insts = &func[func[subject].block].insts[..];
                let returns = matches!(insts, &[.., call, exit] if call == subject && func.code(exit) == Opcode::Ret);
                returns && func[subject].flags.contains(Flags::TAIL)
            }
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

pub(super) fn match_form<'s, 'a>(
    matched: &mut Match<Scene<'s, 'a>>,
    term: &Term,
    subject: Ref,
    then: Continuation<Scene<'s, 'a>>,
) -> bool {
    let (scene, args) = (&*matched.world, &term.args[..]);
    match term.form() {
        Some(Form::Use | Form::Handed) => matched.matches(&args[0], subject, then),
        Some(Form::Beside) => {
            let is_phi = scene.func().code(value(subject)) == Opcode::Phi && scene.is(value(subject), Marks::PRESENT);
            let earlier = scene.before(value(subject)).filter(|_| is_phi).unwrap_or_default();
            let is_sibling =
                |&&phi: &&Value| scene.func().code(phi) == Opcode::Phi && scene.func()[phi].ty == scene.ty(subject);
            let siblings: Vec<Value> = earlier.iter().rev().take(MAX_SIBLINGS).filter(is_sibling).copied().collect();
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

pub(super) fn build_form(matched: &mut Match<Scene>, term: &Term) -> Option<Ref> {
    let Some(form) = term.form() else {
        // `_` for a state means the one where the instruction stands.
        let place = matched.world.place;
        return (term.sort == Sort::State).then(|| place.anchor.as_u32());
    };
    if form == Form::Effect {
        let (op, operands) = (matched.operator(&term.args[0])?, matched.build_all(&term.args[1..])?);
        return <Scene as World>::make(matched, op, Flags::empty(), None, &operands);
    }
    if form == Form::Pin {
        return super::value::pin::build(matched, &term.args[0], &term.args[1]);
    }
    if form == Form::Carried {
        return super::value::carry::build(matched, &term.args[0]);
    }
    if form == Form::At || term.sort == Sort::Exit || term.sort == Sort::Edge && form != Form::Taken {
        return None;
    }
    let operands = matched.build_all(&term.args)?;
    let scene = &mut *matched.world;
    let built = match (form, &operands[..]) {
        (Form::Known, &[inst]) => scene.fold(value(inst))?,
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

pub(super) fn judge_form(matched: &mut Match<Scene>, term: &Term) -> Option<Known> {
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
            if form == Form::NoReturn { shape.effects.contains(Effects::NO_RETURN) } else { shape.role == Role::Assume }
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
