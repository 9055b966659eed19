//! Finds the few rules that can match a node, by its opcode and those of its operands.

use super::{Form, Hints, Kind, Opcodes, Rule, Screen, Sort, Term};
use crate::ir::{Op, Opcode, Predicate};

/// When a rule is tried, which follows from its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// On each node of the e-graph.
    Equality,
    /// On each operand of which a branch has told something.
    Use,
    /// Likewise on each input of a phi.
    Input,
    /// On each instruction as it is lowered, for the result needs no new instruction.
    Value,
    /// Likewise on each effect.
    Effect,
    /// On each instruction, to offer extraction an alternative.
    ValueOffer,
    /// Likewise on each effect and each join of effects.
    EffectOffer,
    /// On each terminator, whenever the CFG has changed, for the result needs no new value.
    Exit,
    /// Likewise on each edge.
    Edge,
    /// On each terminator, to offer extraction an alternative.
    ExitOffer,
    /// Likewise on each edge.
    EdgeOffer,
}

const STAGES: usize = Stage::EdgeOffer as usize + 1;
const KEYS: usize = Opcode::ALL.len() + Predicate::ALL.len();

/// A rule, with what it needs of a subject.
#[derive(Clone, Debug)]
struct Entry {
    rule: u32,
    needs: Screen,
}

/// The rules of a set, by stage and root operation.
#[derive(Clone, Debug)]
pub struct Index {
    lists: Vec<Vec<Entry>>,
    /// For each list, the hints that all its rules need, or none if it is empty.
    least: Vec<Option<Hints>>,
}

fn key(stage: Stage, op: Op) -> usize {
    stage as usize * KEYS + op.predicate().map_or(op.code as usize, |predicate| Opcode::ALL.len() + predicate as usize)
}

fn stages(rule: &Rule) -> &'static [Stage] {
    let makes_value = |term: &Term| match term.kind {
        _ if term.constant
            || term.sort == Sort::Exit && !matches!(term.form(), Some(Form::Do | Form::Pool | Form::PoolAny)) =>
        {
            false
        }
        // A load of the same address from an earlier state is the same instruction.
        Kind::Op(op, _) if op.code == Opcode::Load => term.args[0].form() != Some(Form::LastWrite),
        Kind::Op(..) | Kind::OpVar { .. } => true,
        Kind::Form(Form::Block, _) => matches!(term.args[0].kind, Kind::Op(op, _) if op.code == Opcode::Switch),
        Kind::Form(Form::Do, _) => !matches!(term.args[0].kind, Kind::Var(_)),
        Kind::Form(form, _) => {
            use Form::*;
            matches!(
                form,
                Offset
                    | Effect
                    | Resize
                    | On
                    | Table
                    | Hoist
                    | Shared
                    | Through
                    | Pool
                    | PoolAny
                    | Pin
                    | Carried
                    | Merge
                    | MergeCases
                    | With
            )
        }
        _ => false,
    };
    fn any_outside_constants(term: &Term, test: &impl Fn(&Term) -> bool) -> bool {
        let is_static = term.constant || matches!(term.form(), Some(Form::Known | Form::Taken));
        let parts = &term.args[usize::from(term.form() == Some(Form::Except))..];
        !is_static && (test(term) || parts.iter().any(|arg| any_outside_constants(arg, test)))
    }
    // What `let` binds may reach the result, by itself or through another `let`.
    let is_bound_anew = |term: &Term| match term.parts_of(Form::Let) {
        Some([name, value]) => !name.constant && any_outside_constants(value, &makes_value),
        _ => false,
    };
    let is_free = !any_outside_constants(&rule.rhs, &makes_value)
        && !rule.guards.iter().any(|guard| guard.contains(&is_bound_anew))
        && !rule.mentions(Form::Exists);
    // Tidying sees all that a rule could need, unless that copies code or asks about values.
    let is_trivial = |guard: &Term| matches!(guard.form(), Some(Form::Empty | Form::Sole));
    let may_cost =
        [Form::Via, Form::Inline].iter().any(|&form| rule.mentions(form)) && !rule.guards.iter().any(is_trivial);
    let is_plain =
        !may_cost && ![Form::On, Form::At, Form::Covers, Form::Except].iter().any(|&form| rule.mentions(form));
    let copies_branch = rule.rhs.form() == Some(Form::Via)
        && !matches!(rule.rhs.args[1].kind, Kind::Op(op, _) if op.code == Opcode::Jump);
    match (rule.lhs.sort, is_free && !copies_branch) {
        _ if rule.unites => &[Stage::Equality],
        _ if rule.lhs.form() == Some(Form::Use) => &[Stage::Use],
        _ if rule.lhs.form() == Some(Form::Handed) => &[Stage::Input],
        (Sort::Exit, true) if is_plain => &[Stage::Exit],
        (Sort::Edge, true) if is_plain || rule.mentions(Form::Twin) => &[Stage::Edge],
        (Sort::Exit, true) => &[Stage::Exit, Stage::ExitOffer],
        (Sort::Edge, true) => &[Stage::Edge, Stage::EdgeOffer],
        (Sort::Exit, false) => &[Stage::ExitOffer],
        (Sort::Edge, false) => &[Stage::EdgeOffer],
        (Sort::State, true) => &[Stage::Effect],
        (Sort::State, false) => &[Stage::EffectOffer],
        (_, true) => &[Stage::Value],
        (_, false) => &[Stage::ValueOffer],
    }
}

/// The alternatives for what stands at the root of a pattern; for an edge, at the end of its target.
fn roots<'t>(pattern: &'t Term, found: &mut Vec<&'t Term>) {
    match pattern.form() {
        Some(Form::As) if pattern.args[1].opcodes == Opcodes::ALL && pattern.args[0].opcodes != Opcodes::ALL => {
            roots(&pattern.args[0], found)
        }
        Some(Form::As | Form::Into | Form::Do | Form::Last | Form::Runs) => roots(&pattern.args[1], found),
        Some(Form::Use | Form::Handed) => roots(&pattern.args[0], found),
        Some(Form::Either) => pattern.args.iter().for_each(|choice| roots(choice, found)),
        _ => found.push(pattern),
    }
}

impl Index {
    pub fn new(rules: &[Rule], is_due: impl Fn(&Rule) -> bool) -> Index {
        let mut lists: Vec<Vec<Entry>> = vec![Vec::new(); STAGES * KEYS];
        let every_op = Opcode::ALL.iter().filter(|&&code| code != Opcode::ICmp).map(|&code| Op::from(code));
        let every_op: Vec<Op> = every_op.chain(Predicate::ALL.map(Op::icmp)).collect();
        for (position, rule) in rules.iter().enumerate().filter(|(_, rule)| is_due(rule)) {
            let mut choices = Vec::new();
            roots(&rule.lhs, &mut choices);
            let entry = |needs| Entry { rule: position as u32, needs };
            for (&stage, root) in stages(rule).iter().flat_map(|stage| choices.iter().map(move |root| (stage, root))) {
                let needs = Screen::needed_by(rule, root);
                if let Kind::Op(op, _) = root.kind {
                    lists[key(stage, op)].push(entry(needs));
                    if let Some(mirrored) = op.mirrored().filter(|&it| it != op || needs.mirrored().is_some()) {
                        lists[key(stage, mirrored)].push(entry(needs.mirrored().unwrap_or(needs)));
                    }
                    continue;
                }
                let fits = |&&op: &&Op| root.opcodes.meets(Opcodes::of(op)) && rule.lhs.opcodes.meets(Opcodes::of(op));
                every_op.iter().filter(fits).for_each(|&op| lists[key(stage, op)].push(entry(needs)));
            }
        }
        Index::of(lists)
    }

    fn of(lists: Vec<Vec<Entry>>) -> Index {
        let least = lists.iter().map(|list| list.iter().map(|entry| entry.needs.hints()).reduce(Hints::intersection));
        Index { least: least.collect(), lists }
    }

    /// Has these rules tried wherever their root fits, so that it can be told where the rest does not.
    pub fn unscreen(&mut self, rules: std::ops::Range<u32>) {
        let entries = self.lists.iter_mut().flatten().filter(|entry| rules.contains(&entry.rule));
        entries.for_each(|entry| entry.needs = Screen::NOTHING);
        *self = Index::of(std::mem::take(&mut self.lists));
    }

    /// Whether any rule of a stage may match an operation with these hints, whatever its operands.
    pub fn has_any(&self, stage: Stage, op: Op, hints: Hints) -> bool {
        self.least[key(stage, op)].is_some_and(|least| hints.contains(least))
    }

    /// The positions of the rules that may match, in order.
    pub fn candidates(&self, stage: Stage, op: Op, subject: &Screen) -> impl Iterator<Item = usize> {
        let mut last = u32::MAX;
        let fits =
            move |entry: &&Entry| entry.needs.admits(subject) && std::mem::replace(&mut last, entry.rule) != entry.rule;
        self.lists[key(stage, op)].iter().filter(fits).map(|entry| entry.rule as usize)
    }
}
