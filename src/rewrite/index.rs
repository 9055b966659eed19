//! Finds the few rules that can match a node, by its opcode and those of its operands.

use bitflags::bitflags;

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

    const fn with_trait(traits: Traits) -> Opcodes {
        let (mut set, mut index) = (0, 0);
        while index < Opcode::ALL.len() {
            set |= (Opcode::ALL[index].is(traits) as u128) << index;
            index += 1;
        }
        Opcodes(set)
    }

    /// What can match a pattern. An edge counts as the terminator of its target.
    pub(super) fn matching(pattern: &Term) -> Opcodes {
        let inner = |index: usize| pattern.args[index].opcodes;
        match pattern.kind {
            _ if pattern.constant && pattern.args.is_empty() => Opcodes::of(Opcode::Int),
            Kind::Op(op, _) => Opcodes::of(op.code),
            Kind::OpVar { .. } => const { Opcodes::with_trait(Traits::PURE.union(Traits::SHAPED)) },
            Kind::Form(form, _) => match form {
                Form::Null => Opcodes::of(Opcode::Null),
                Form::Undef => Opcodes::of(Opcode::Undef),
                Form::Poison => Opcodes::of(Opcode::Poison),
                Form::Offset => Opcodes::of(Opcode::Gep),
                Form::Beside => Opcodes::of(Opcode::Phi),
                Form::Effect => const { Opcodes::with_trait(Traits::SHAPED) }.or(Opcodes::of(Opcode::Store)),
                Form::AnyOf => Opcodes::of(Opcode::Or).or(Opcodes::of(Opcode::Select)),
                Form::AllOf => Opcodes::of(Opcode::And).or(Opcodes::of(Opcode::Select)),
                Form::Either => inner(0).or(inner(1)),
                Form::As => Opcodes(inner(0).0 & inner(1).0),
                Form::From | Form::Into | Form::Do | Form::Runs | Form::Last => inner(1),
                Form::Branch => Opcodes::of(Opcode::Br),
                Form::Passing | Form::Use | Form::Handed => inner(0),
                _ => Opcodes::ALL,
            },
            _ => Opcodes::ALL,
        }
    }
}

bitflags! {
    /// What is cheap to know of a subject, and spares trying the rules that could not do without it.
    #[derive(Clone, Copy, Debug)]
    pub struct Hints: u8 {
        /// It may be known to be a constant.
        const KNOWN = 1;
        /// It is an edge into a block that has others.
        const JOIN = 1 << 1;
        /// Other instructions compute the same.
        const TWINS = 1 << 2;
        /// It stands early in an arm of a branch.
        const ARM = 1 << 3;
    }
}

impl Hints {
    fn needed_by(rule: &Rule) -> Hints {
        let root = match (rule.lhs.form(), &rule.lhs.args[..]) {
            (Some(Form::As | Form::Into), [first, _]) if matches!(first.form(), Some(Form::Passing)) => {
                &first.args[0].kind
            }
            (Some(Form::As | Form::Into), [first, _]) => &first.kind,
            _ => &rule.lhs.kind,
        };
        let is_of_root =
            |term: &Term, form| term.form() == Some(form) && matches!(root, Kind::Var(_)) && term.args[0].kind == *root;
        let hoists_to = |form| rule.rhs.form() == Some(Form::Hoist) && is_of_root(&rule.rhs.args[0], form);
        let mut hints = Hints::empty();
        hints.set(Hints::KNOWN, is_of_root(&rule.rhs, Form::Known));
        hints.set(
            Hints::JOIN,
            rule.guards
                .iter()
                .any(|guard| guard.form() == Some(Form::Unless) && is_of_root(&guard.args[0], Form::Sole)),
        );
        hints.set(Hints::TWINS, hoists_to(Form::Meeting));
        hints.set(Hints::ARM, hoists_to(Form::Fork));
        hints
    }
}

/// A rule, with what it asks of the first three operands and of any one operand.
#[derive(Clone, Debug)]
struct Entry {
    rule: u32,
    hints: Hints,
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
        _ if term.constant || term.sort == Sort::Exit && !matches!(term.form(), Some(Form::Do | Form::Pool)) => false,
        // A load of the same address from an earlier state is the same instruction.
        Kind::Op(op, _) if op.code == Opcode::Load => term.args[0].form() != Some(Form::LastWrite),
        Kind::Op(..) | Kind::OpVar { .. } => true,
        Kind::Form(Form::Do, _) => !matches!(term.args[0].kind, Kind::Var(_)),
        Kind::Form(form, _) => {
            use Form::*;
            matches!(form, Offset | Effect | Resize | On | Table | Hoist | Shared | Pool | Merge | MergeCases | With)
        }
        _ => false,
    };
    fn any_outside_constants(term: &Term, test: &impl Fn(&Term) -> bool) -> bool {
        let is_static = term.constant || matches!(term.form(), Some(Form::Known | Form::Taken));
        let parts = &term.args[usize::from(term.form() == Some(Form::Except))..];
        !is_static && (test(term) || parts.iter().any(|arg| any_outside_constants(arg, test)))
    }
    let is_free = !any_outside_constants(&rule.rhs, &makes_value) && !rule.mentions(Form::Exists);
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
        Some(Form::As | Form::Into | Form::Do | Form::Last) => roots(&pattern.args[1], found),
        Some(Form::Use | Form::Handed) => roots(&pattern.args[0], found),
        Some(Form::Either) => pattern.args.iter().for_each(|choice| roots(choice, found)),
        _ => found.push(pattern),
    }
}

fn needs(pattern: &Term) -> [Opcodes; 4] {
    let mut needs = [Opcodes::ALL; 4];
    match pattern.kind {
        Kind::Form(Form::Using, _) => needs[3] = pattern.args[0].opcodes,
        Kind::Form(Form::Offset, _) => needs[0] = pattern.args[0].opcodes,
        Kind::Op(..) | Kind::Form(Form::Effect, _) => {
            let has_prefix = !matches!(pattern.kind, Kind::Op(op, _) if !super::vocabulary::has_detail(op.code));
            let operands = &pattern.args[has_prefix.into()..];
            for (need, operand) in needs[..3].iter_mut().zip(operands.iter().take_while(|arg| !arg.is_variadic())) {
                *need = operand.opcodes;
            }
            // A phi has at least one input, and an operand that is missing meets every need.
            if let [Term { kind: Kind::Repeat(_), args, .. }] = operands
                && let [input] = &args[..]
            {
                needs[..3].fill(input.opcodes);
            }
        }
        Kind::OpVar { .. } => {
            needs[3] =
                pattern.args.iter().map(|arg| arg.opcodes).min_by_key(|set| set.0.count_ones()).unwrap_or(Opcodes::ALL);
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
            let (hints, mut choices) = (Hints::needed_by(rule), Vec::new());
            roots(&rule.lhs, &mut choices);
            let entry = |needs| Entry { rule: position as u32, hints, needs };
            for (&stage, root) in stages(rule).iter().flat_map(|stage| choices.iter().map(move |root| (stage, root))) {
                let needs @ [a, b, c, any] = needs(root);
                if let Kind::Op(op, _) = root.kind {
                    lists[key(stage, op)].push(entry(needs));
                    if let Some(mirrored) = op.mirrored().filter(|&mirrored| mirrored != op || a != b) {
                        lists[key(stage, mirrored)].push(entry([b, a, c, any]));
                    }
                    continue;
                }
                for &op in every_op.iter().filter(|op| {
                    root.opcodes.meets(Opcodes::of(op.code)) && rule.lhs.opcodes.meets(Opcodes::of(op.code))
                }) {
                    lists[key(stage, op)].push(entry(needs));
                }
            }
        }
        Index(lists)
    }

    /// Whether any rule of a stage may match an operation, whatever its operands.
    pub fn has_any(&self, stage: Stage, op: Op, hints: Hints) -> bool {
        self.0[key(stage, op)].iter().any(|entry| hints.contains(entry.hints))
    }

    /// The positions of the rules that may match, in order.
    pub fn candidates(
        &self,
        stage: Stage,
        op: Op,
        hints: Hints,
        Operands(has): Operands,
    ) -> impl Iterator<Item = usize> {
        let mut last = u32::MAX;
        let fits = move |entry: &&Entry| {
            entry.needs.iter().zip(&has).all(|(need, has)| need.meets(*has))
                && hints.contains(entry.hints)
                && std::mem::replace(&mut last, entry.rule) != entry.rule
        };
        self.0[key(stage, op)].iter().filter(fits).map(|entry| entry.rule as usize)
    }
}

/// The opcodes of a node's first three operands, and of all of them together.
#[derive(Clone, Copy)]
pub struct Operands([Opcodes; 4]);

impl Operands {
    /// A test of whether some operands may suit a pattern.
    pub fn screen(pattern: &Term) -> impl Fn(Operands) -> bool {
        let needs = needs(pattern.core());
        move |Operands(has)| needs.iter().zip(&has).all(|(need, has)| need.meets(*has))
    }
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
