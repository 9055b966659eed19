//! The patterns and guards about edges and the blocks that they enter.

use crate::ir::{Block, Edge, Opcode, Value};
use crate::ir::{Known, Traits};
use crate::place::Scene;
use crate::rewrite::{Continuation, Form, Hints, Match, Opcodes, Ref, Screen, Term, truth};

/// Patterns and guards look into blocks of at most this many instructions.
const MAX_BODY: usize = 64;

impl Scene<'_, '_> {
    /// The instructions of a block between its phis and its terminator, unless they are too many.
    pub(in crate::place) fn short_body(&self, block: Block) -> Option<impl Iterator<Item = Value> + Clone> {
        let func = self.func();
        let is_real = |&inst: &Value| !matches!(func.code(inst), Opcode::Phi | Opcode::Copy);
        let insts = &func[block].insts;
        let body = &insts[insts.len().saturating_sub(MAX_BODY + 1)..insts.len() - 1];
        (body.len() < MAX_BODY || func.code(body[0]) == Opcode::Phi).then(|| body.iter().copied().filter(is_real))
    }

    /// The edge by which a branch or a switch leaves for a constant.
    pub(in crate::place) fn taken(&self, exit: Value, key: Value) -> Option<Edge> {
        let (data, number) = (&self.func()[exit], self.func().as_int(key)?);
        let slot = match data.op.code {
            Opcode::Br => usize::from(number == 0),
            Opcode::Switch => self.case_index(exit, key).unwrap_or(0),
            _ => return None,
        };
        (self.func()[key].ty == self.func()[data.args[0]].ty).then(|| self.func()[data.block].exits[slot])
    }

    fn case_index(&self, switch: Value, key: Value) -> Option<usize> {
        self.func()[switch].args[1..].iter().position(|&case| case == key).map(|index| index + 1)
    }
}

pub(in crate::place) fn match_form<'s, 'a>(
    matched: &mut Match<Scene<'s, 'a>>,
    term: &Term,
    subject: Ref,
    then: Continuation<Scene<'s, 'a>>,
) -> bool {
    if let (Some(Form::Branch), [condition, truth, taken, other]) = (term.form(), &term.args[..]) {
        let exit = Value::from_u32(subject);
        let (value, edges) =
            (matched.world.func().arg(exit, 0), matched.world.func()[matched.world.func()[exit].block].exits.clone());
        return (0..2).any(|slot| {
            let outcome = matched.world.draft.func.int(crate::ir::Type::bool(), 1 - slot as u128);
            let parts = [
                (taken, edges[slot].as_u32()),
                (other, edges[1 - slot].as_u32()),
                (truth, outcome.as_u32()),
                (condition, value.as_u32()),
            ];
            matched.matches_all(&parts, then)
        });
    }
    let (scene, [first, second]) = (&*matched.world, &term.args[..]) else { return false };
    let func = scene.func();
    match term.form() {
        Some(Form::Into) => {
            let exit = func.terminator(func[Edge::from_u32(subject)].to).as_u32();
            matched.matches_all(&[(first, subject), (second, exit)], then)
        }
        Some(Form::Passing) => {
            let edge = Edge::from_u32(subject);
            let inputs = func.phis(func[edge].to).iter().map(|&phi| func.resolve(func.input(phi, edge)));
            let inputs: smallvec::SmallVec<[Value; 8]> =
                inputs.filter(|&input| second.opcodes.meets(Opcodes::of_value(func, input))).take(8).collect();
            inputs.into_iter().any(|input| matched.matches_all(&[(second, input.as_u32()), (first, subject)], then))
        }
        Some(Form::Do) => {
            let Some(body) = scene.short_body(func[Value::from_u32(subject)].block) else { return false };
            let mut effects = body.filter(|&inst| !scene.is_speculatable(inst));
            let (Some(effect), None) = (effects.next(), effects.next()) else { return false };
            drop(effects);
            matched.world.builder.consumed.push(effect);
            let stopped = matched.matches_all(&[(first, effect.as_u32()), (second, subject)], then);
            matched.world.builder.consumed.pop();
            stopped
        }
        Some(Form::Last) => {
            let effect = scene.last_effect(func[Value::from_u32(subject)].block);
            effect.is_some_and(|effect| matched.matches_all(&[(first, effect.as_u32()), (second, subject)], then))
        }
        Some(Form::Runs) => {
            let (mut reached, needs) = (smallvec::SmallVec::<[Value; 8]>::new(), Screen::needed_for(first));
            for &inst in func[func[Value::from_u32(subject)].block].insts.iter().take(MAX_BODY) {
                let code = func.code(inst);
                if first.opcodes.meets(Opcodes::of(func[inst].op))
                    && !code.is(Traits::TERMINATOR)
                    && needs.admits(&scene.screen(inst, Hints::empty()))
                {
                    reached.push(inst);
                }
                if !scene.passes_through(&[inst]) {
                    break;
                }
            }
            reached.into_iter().any(|inst| matched.matches_all(&[(first, inst.as_u32()), (second, subject)], then))
        }
        _ => false,
    }
}

pub(in crate::place) fn judge_form(matched: &mut Match<Scene>, term: &Term) -> Option<Known> {
    let edges = matched.build_all(&term.args)?;
    let (scene, edge) = (&*matched.world, Edge::from_u32(*edges.first()?));
    let (func, block) = (scene.func(), scene.func()[edge].to);
    // A volatile access may be the last thing that a program does.
    let returns = || {
        scene.passes_through(&func[block].insts)
            && func[block].insts.iter().all(|&inst| func.code(inst) != Opcode::Opaque)
    };
    Some(truth(match term.form()? {
        Form::Size => {
            return Some(Known::constant(matched.number_type(term).bits()?, scene.short_body(block)?.count() as u128));
        }
        Form::Sole => func[block].preds.len() == 1,
        Form::Header => scene.cfg.is_header(block),
        Form::Empty => scene.short_body(block).is_some_and(|mut body| body.next().is_none()),
        Form::Pure => scene.short_body(block).is_some_and(|mut body| body.all(|inst| scene.may_run_early(inst))),
        Form::Returns => returns(),
        Form::DeadEnd => func.code(func.terminator(block)) == Opcode::Unreachable && returns(),
        Form::Enters => Block::from_u32(edges[1]) == block,
        Form::Parallel => {
            let other = Edge::from_u32(edges[1]);
            let is_same = |&phi: &Value| func.resolve(func.input(phi, edge)) == func.resolve(func.input(phi, other));
            func[other].to == block && func.phis(block).iter().all(is_same)
        }
        Form::Meet => edges.iter().all(|&other| func[Edge::from_u32(other)].to == block),
        _ => return None,
    }))
}
