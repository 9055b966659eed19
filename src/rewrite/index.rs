//! Finds the few rules that can match a node, by its opcode and those of its operands.

use super::{Form, Kind, Rule, Sort, Term};
use crate::ir::{Op, Opcode, Predicate, Traits};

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

/// A set of opcodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Opcodes(u128);

impl Opcodes {
    pub const ALL: Opcodes = Opcodes(u128::MAX);

    pub fn of(code: Opcode) -> Opcodes {
        Opcodes(1 << code as u32)
    }

    pub fn or(self, other: Opcodes) -> Opcodes {
        Opcodes(self.0 | other.0)
    }

    pub fn meets(self, other: Opcodes) -> bool {
        self.0 & other.0 != 0
    }

    fn with_trait(traits: Traits) -> Opcodes {
        Opcode::ALL.iter().filter(|code| code.is(traits)).fold(Opcodes(0), |set, &code| set.or(Opcodes::of(code)))
    }

    /// What can match a pattern. An edge counts as the terminator of its target.
    fn matching(pattern: &Term) -> Opcodes {
        let inner = |index: usize| Opcodes::matching(&pattern.args[index]);
        match pattern.kind {
            _ if pattern.constant && pattern.args.is_empty() => Opcodes::of(Opcode::Int),
            Kind::Op(op, _) => Opcodes::of(op.code),
            Kind::OpVar { .. } => Opcodes::with_trait(Traits::PURE | Traits::SHAPED),
            Kind::Repeat(_) => Opcodes::ALL,
            Kind::Form(form, _) => match form {
                Form::Null => Opcodes::of(Opcode::Null),
                Form::Undef => Opcodes::of(Opcode::Undef),
                Form::Poison => Opcodes::of(Opcode::Poison),
                Form::Offset => Opcodes::of(Opcode::Gep),
                Form::Beside => Opcodes::of(Opcode::Phi),
                Form::Effect => Opcodes::with_trait(Traits::SHAPED).or(Opcodes::of(Opcode::Store)),
                Form::AnyOf => Opcodes::of(Opcode::Or).or(Opcodes::of(Opcode::Select)),
                Form::AllOf => Opcodes::of(Opcode::And).or(Opcodes::of(Opcode::Select)),
                Form::Either => inner(0).or(inner(1)),
                Form::As => Opcodes(inner(0).0 & inner(1).0),
                Form::From | Form::Into | Form::Do | Form::Runs => inner(1),
                Form::Passing | Form::Use | Form::Handed => inner(0),
                _ => Opcodes::ALL,
            },
            _ => Opcodes::ALL,
        }
    }
}

/// A rule, with what it asks of the first three operands and of any one operand.
#[derive(Clone, Debug)]
struct Entry {
    rule: u32,
    needs: [Opcodes; 4],
}

/// The rules of a set, by stage and root operation.
#[derive(Clone, Debug)]
pub struct Index(Vec<Vec<Entry>>);

fn key(stage: Stage, op: Op) -> usize {
    stage as usize * KEYS + op.predicate().map_or(op.code as usize, |predicate| Opcode::ALL.len() + predicate as usize)
}

fn stages(rule: &Rule) -> &'static [Stage] {
    let makes_value = |term: &Term| match term.kind {
        _ if term.constant || term.sort == Sort::Exit && term.form() != Some(Form::Do) => false,
        // A load of the same address from an earlier state is the same instruction.
        Kind::Op(op, _) if op.code == Opcode::Load => term.args[0].form() != Some(Form::LastWrite),
        Kind::Op(..) | Kind::OpVar { .. } => true,
        Kind::Form(Form::Do, _) => !matches!(term.args[0].kind, Kind::Var(_)),
        Kind::Form(form, _) => {
            use Form::*;
            matches!(form, Offset | Effect | Resize | On | Table | Hoist | Shared | Merge | MergeCases | With)
        }
        _ => false,
    };
    fn any_outside_constants(term: &Term, test: &impl Fn(&Term) -> bool) -> bool {
        let is_static = term.constant || matches!(term.form(), Some(Form::Known | Form::Taken));
        let parts = &term.args[usize::from(term.form() == Some(Form::Except))..];
        !is_static && (test(term) || parts.iter().any(|arg| any_outside_constants(arg, test)))
    }
    let is_free = !any_outside_constants(&rule.rhs, &makes_value) && !rule.mentions(Form::Exists);
    match (rule.lhs.sort, is_free) {
        _ if rule.unites => &[Stage::Equality],
        _ if rule.lhs.form() == Some(Form::Use) => &[Stage::Use],
        _ if rule.lhs.form() == Some(Form::Handed) => &[Stage::Input],
        // Only these have no meaning once the analyses of a round stand.
        (Sort::Edge, true) if rule.mentions(Form::Twin) => &[Stage::Edge],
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

fn needs(pattern: &Term) -> [Opcodes; 4] {
    let mut needs = [Opcodes::ALL; 4];
    match pattern.kind {
        Kind::Form(Form::Into, _) => return self::needs(pattern.args[1].core()),
        Kind::Form(Form::Using, _) => needs[3] = Opcodes::matching(&pattern.args[0]),
        Kind::Form(Form::Offset, _) => needs[0] = Opcodes::matching(&pattern.args[0]),
        Kind::Op(op, _) if op.code == Opcode::Phi && pattern.args.len() == 2 => {
            // A phi has at least one input.
            needs[0] = pattern.args[1]
                .args
                .first()
                .filter(|_| pattern.args[1].is_variadic())
                .map_or(Opcodes::ALL, Opcodes::matching);
        }
        Kind::Op(op, _) => {
            let operands = pattern.args.iter().skip(super::vocabulary::has_detail(op.code).into());
            for (need, operand) in needs[..3].iter_mut().zip(operands.take_while(|arg| !arg.is_variadic())) {
                *need = Opcodes::matching(operand);
            }
        }
        Kind::OpVar { .. } => {
            let operands = pattern.args.iter().map(Opcodes::matching);
            needs[3] = operands.min_by_key(|set| set.0.count_ones()).unwrap_or(Opcodes::ALL);
        }
        _ => {}
    }
    needs
}

impl Index {
    pub fn new(rules: &[Rule]) -> Index {
        let mut lists = vec![Vec::new(); STAGES * KEYS];
        let every_op = Opcode::ALL.iter().filter(|&&code| code != Opcode::ICmp).map(|&code| Op::from(code));
        let every_op: Vec<Op> = every_op.chain(Predicate::ALL.map(Op::icmp)).collect();
        for (position, rule) in rules.iter().enumerate() {
            let root = rule.lhs.core();
            let entry = |needs| Entry { rule: position as u32, needs };
            let (roots, needs @ [a, b, c, any]) = (Opcodes::matching(&rule.lhs), needs(root));
            for &stage in stages(rule) {
                if let Kind::Op(op, _) = root.kind {
                    lists[key(stage, op)].push(entry(needs));
                    if let Some(mirrored) = op.mirrored().filter(|&mirrored| mirrored != op || a != b) {
                        lists[key(stage, mirrored)].push(entry([b, a, c, any]));
                    }
                    continue;
                }
                for &op in every_op.iter().filter(|op| roots.meets(Opcodes::of(op.code))) {
                    lists[key(stage, op)].push(entry(needs));
                }
            }
        }
        Index(lists)
    }

    pub fn is_empty(&self, stage: Stage, op: Op) -> bool {
        self.0[key(stage, op)].is_empty()
    }

    /// The positions of the rules that may match, in order.
    pub fn candidates(&self, stage: Stage, op: Op, Operands(has): Operands) -> impl Iterator<Item = usize> {
        let mut last = u32::MAX;
        let fits = move |entry: &&Entry| {
            entry.needs.iter().zip(has).all(|(need, has)| need.meets(has))
                && std::mem::replace(&mut last, entry.rule) != entry.rule
        };
        self.0[key(stage, op)].iter().filter(fits).map(|entry| entry.rule as usize)
    }
}

/// The opcodes of a node's first three operands, and of all of them together.
#[derive(Clone, Copy)]
pub struct Operands([Opcodes; 4]);

impl Operands {
    pub const ANY: Operands = Operands([Opcodes::ALL; 4]);
}

impl FromIterator<Opcodes> for Operands {
    fn from_iter<I: IntoIterator<Item = Opcodes>>(operands: I) -> Operands {
        let mut has = [Opcodes::ALL, Opcodes::ALL, Opcodes::ALL, Opcodes::of(Opcode::Copy)];
        for (position, opcodes) in operands.into_iter().enumerate() {
            if position < 3 {
                has[position] = opcodes;
            }
            has[3] = has[3].or(opcodes);
        }
        Operands(has)
    }
}
