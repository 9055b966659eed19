//! What is cheap to know of a subject, and spares trying the rules that could not match it.
//!
//! All here is derived from the rules themselves, and is only ever necessary for a match.

use bitflags::bitflags;

use super::{Form, Kind, Rule, Sort, Term};
use crate::ir::{Function, Op, Opcode, Predicate, Traits, Value, mask};

/// A set of opcodes, in which predicates and the numbers 0, 1 and -1 count as opcodes of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Opcodes(u128);

impl Opcodes {
    pub const ALL: Opcodes = Opcodes(u128::MAX);
    const FIRST_PREDICATE: usize = Opcode::ALL.len();
    const PREDICATES: Opcodes = Opcodes(((1 << Predicate::ALL.len()) - 1) << Opcodes::FIRST_PREDICATE);
    const ZERO: Opcodes = Opcodes(1 << 125);
    const ONE: Opcodes = Opcodes(1 << 126);
    const MINUS_ONE: Opcodes = Opcodes(1 << 127);
    const NUMBERS: Opcodes = Opcodes::bit(Opcode::Int).or(Opcodes::ZERO).or(Opcodes::ONE).or(Opcodes::MINUS_ONE);
    const CONSTANTS: Opcodes = Opcodes::with_trait(Traits::CONSTANT).or(Opcodes::NUMBERS);
    /// The constants that are undefined behaviour in some positions.
    pub const INVALID: Opcodes =
        Opcodes::bit(Opcode::Null).or(Opcodes::bit(Opcode::Undef)).or(Opcodes::bit(Opcode::Poison));
    pub const INVALID_OR_ZERO: Opcodes = Opcodes::INVALID.or(Opcodes::ZERO);

    const fn bit(code: Opcode) -> Opcodes {
        Opcodes(1 << code as u32)
    }

    /// An operation that is no number.
    #[inline]
    pub fn of(op: impl Into<Op>) -> Opcodes {
        match op.into() {
            Op { code: Opcode::ICmp, detail } => Opcodes(1 << (Opcodes::FIRST_PREDICATE as u32 + detail)),
            Op { code: Opcode::State, .. } => Opcodes::bit(Opcode::Phi),
            Op { code, .. } => Opcodes::bit(code),
        }
    }

    #[inline]
    pub fn of_value(func: &Function, value: Value) -> Opcodes {
        match func.as_int(value) {
            None => Opcodes::of(func[value].op),
            Some(0) => Opcodes::ZERO,
            Some(1) if func[value].ty.bits() == Some(1) => Opcodes::ONE.or(Opcodes::MINUS_ONE),
            Some(1) => Opcodes::ONE,
            Some(number) if func[value].ty.bits().map(mask) == Some(number) => Opcodes::MINUS_ONE,
            Some(_) => Opcodes::bit(Opcode::Int),
        }
    }

    pub const fn or(self, other: Opcodes) -> Opcodes {
        Opcodes(self.0 | other.0)
    }

    #[inline]
    pub fn meets(self, other: Opcodes) -> bool {
        self.0 & other.0 != 0
    }

    fn and(self, other: Opcodes) -> Opcodes {
        Opcodes(self.0 & other.0)
    }

    /// What the operations below the root of a pattern can match.
    pub(super) fn below(pattern: &Term) -> Opcodes {
        fn within(term: &Term) -> Opcodes {
            let is_operation = matches!(term.kind, Kind::Op(..) | Kind::OpVar { .. } | Kind::Form(Form::Offset, _));
            let own = if is_operation { term.opcodes } else { Opcodes::default() };
            term.args.iter().map(within).fold(own, Opcodes::or)
        }
        let is_root_too = matches!(pattern.form(), Some(Form::As | Form::Either));
        pattern.args.iter().map(if is_root_too { Opcodes::below } else { within }).fold(Opcodes(0), Opcodes::or)
    }

    fn is_within(self, other: Opcodes) -> bool {
        self.0 & !other.0 == 0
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
            Kind::Number(0) => Opcodes::ZERO,
            Kind::Number(1) => Opcodes::ONE,
            Kind::Number(-1) => Opcodes::MINUS_ONE,
            _ if pattern.constant && pattern.args.is_empty() => Opcodes::NUMBERS,
            Kind::Op(op, _) => Opcodes::of(op).or(Opcodes::of(op.mirrored().unwrap_or(op))),
            Kind::OpVar { .. } => {
                const { Opcodes::with_trait(Traits::PURE.union(Traits::SHAPED)).or(Opcodes::PREDICATES) }
            }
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
                Form::As => inner(0).and(inner(1)),
                Form::From | Form::Into | Form::Do | Form::Runs | Form::Last => inner(1),
                Form::Branch => Opcodes::of(Opcode::Br),
                Form::Passing | Form::Use | Form::Handed => inner(0),
                _ => Opcodes::ALL,
            },
            _ => Opcodes::ALL,
        }
    }
}

impl std::ops::BitOrAssign for Opcodes {
    fn bitor_assign(&mut self, other: Opcodes) {
        self.0 |= other.0;
    }
}

bitflags! {
    /// What holds of a subject. From `SOLE` on they are about a block: that of an exit, or the target of an edge.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Hints: u16 {
        /// It may be known to be a constant.
        const KNOWN = 1;
        /// Other instructions compute the same.
        const TWINS = 1 << 1;
        /// It stands early in an arm of a branch.
        const ARM = 1 << 2;
        /// Two of its first three operands are the same.
        const REPEATS = 1 << 3;
        /// It is an edge that hands one of [`Opcodes::INVALID`] to a phi.
        const HANDS_INVALID = 1 << 4;
        /// It is an edge on which it is known how the branch or switch ahead goes.
        const DECIDES = 1 << 5;
        /// It is an effect in a block that ends in `unreachable`.
        const DOOMED = 1 << 6;
        const SOLE = 1 << 7;
        const JOIN = 1 << 8;
        const EMPTY = 1 << 9;
        /// Its `size` is at most [`Hints::SHORT_SIZE`].
        const SHORT = 1 << 10;
        const PURE = 1 << 11;
        /// Just one of its instructions cannot be speculated.
        const ONE_EFFECT = 1 << 12;
        /// An instruction with a state has one of [`Opcodes::INVALID_OR_ZERO`] as its first or second value.
        const USES_INVALID = 1 << 13;
        /// It has a call that never returns.
        const NO_RETURN = 1 << 14;
        /// It does not end in a branch to two blocks.
        const ONE_TARGET = 1 << 15;
    }
}

impl Hints {
    pub const SHORT_SIZE: usize = 4;

    /// What a rule needs of whatever matches `pattern`, which is a part of its left-hand side.
    fn needed_of(pattern: &Term, rule: &Rule) -> Hints {
        let inner = |index: usize| Hints::needed_of(&pattern.args[index], rule);
        match pattern.kind {
            Kind::Var(_) => Hints::asked_of(pattern, rule),
            Kind::Form(Form::As | Form::Into, _) => inner(0) | inner(1),
            Kind::Form(Form::Either, _) => inner(0) & inner(1),
            Kind::Form(Form::Passing, _) if pattern.args[1].opcodes.is_within(Opcodes::INVALID) => {
                inner(0) | Hints::HANDS_INVALID
            }
            Kind::Form(Form::Passing | Form::Use | Form::Handed, _) => inner(0),
            Kind::Form(Form::Do, _) => inner(1) | Hints::ONE_EFFECT,
            Kind::Form(Form::Runs | Form::Last, _) => inner(1) | Hints::needed_of_block(pattern.args[0].core(), rule),
            _ => Hints::empty(),
        }
    }

    /// What the guards and the result of a rule need of a variable.
    fn asked_of(variable: &Term, rule: &Rule) -> Hints {
        let asks = |term: &Term, form| term.form() == Some(form) && term.args[0].kind == variable.kind;
        let hoists_to = |form| rule.rhs.form() == Some(Form::Hoist) && asks(&rule.rhs.args[0], form);
        let mut hints = Hints::empty();
        hints.set(Hints::KNOWN, asks(&rule.rhs, Form::Known));
        hints.set(Hints::TWINS, hoists_to(Form::Meeting));
        hints.set(Hints::ARM, hoists_to(Form::Fork));
        for guard in &rule.guards {
            let by_form = [
                (Form::Sole, Hints::SOLE),
                (Form::Empty, Hints::EMPTY),
                (Form::Pure, Hints::PURE),
                (Form::Doomed, Hints::DOOMED),
            ];
            hints.extend(by_form.into_iter().filter(|pair| asks(guard, pair.0)).map(|pair| pair.1));
            if guard.form() == Some(Form::Unless) && asks(&guard.args[0], Form::Sole) {
                hints |= Hints::JOIN;
            }
            if let (&Kind::Op(op, _), [size, Term { kind: Kind::Number(most), .. }]) = (&guard.kind, &guard.args[..])
                && op == Op::icmp(Predicate::Ule)
                && asks(size, Form::Size)
                && (0..=Hints::SHORT_SIZE as i128).contains(most)
            {
                hints |= Hints::SHORT;
            }
        }
        hints
    }

    /// What the guards of a rule need of the exit that matches `root`.
    fn asked_of_exit(root: &Term, rule: &Rule) -> Hints {
        let is = |term: &Term, pattern: &Term| matches!(term.kind, Kind::Var(_)) && term.kind == pattern.kind;
        let is_decided = |guard: &Term| {
            let Some([_, known]) = guard.parts_of(Form::Let) else { return false };
            let on = known.parts_of(Form::Known).and_then(|known| known[0].parts_of(Form::On));
            let edge_and_on = rule.lhs.parts_of(Form::Into).zip(on);
            edge_and_on.is_some_and(|(into, on)| is(&on[0], &into[0]) && is(&on[1], &root.args[0]))
        };
        let meets = |guard: &Term| matches!((guard.parts_of(Form::Meet), &root.args[..]), (Some([a, b]), [_, t, f]) if is(a, t) && is(b, f));
        let code = if let Kind::Op(op, _) = root.kind { op.code } else { return Hints::empty() };
        let mut hints = Hints::empty();
        hints.set(Hints::DECIDES, matches!(code, Opcode::Br | Opcode::Switch) && rule.guards.iter().any(is_decided));
        hints.set(Hints::ONE_TARGET, code == Opcode::Br && rule.guards.iter().any(meets));
        hints
    }

    /// What a block must have for one of its instructions to match a pattern.
    fn needed_of_block(pattern: &Term, rule: &Rule) -> Hints {
        let is_effect = pattern.form() == Some(Form::Effect);
        let is_access = matches!(pattern.kind, Kind::Op(op, _) if matches!(op.code, Opcode::Load | Opcode::Store));
        let never_returns =
            |guard: &Term| guard.form() == Some(Form::NoReturn) && guard.args[0].kind == pattern.args[0].kind;
        let values = &Screen::operands_for(pattern)[1..3];
        let mut hints = Hints::empty();
        hints.set(Hints::NO_RETURN, is_effect && rule.guards.iter().any(never_returns));
        hints.set(
            Hints::USES_INVALID,
            (is_effect || is_access) && values.iter().any(|value| value.is_within(Opcodes::INVALID_OR_ZERO)),
        );
        hints
    }
}

/// What a subject has, or what a rule needs it to have.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    /// Five [`Hints`]: those of the subject, of its first three operands if they are edges, and of any such.
    hints: u128,
    /// The opcodes of its first three operands, and of any.
    operands: [Opcodes; 4],
}

impl Screen {
    /// The needs that every subject meets.
    pub(super) const NOTHING: Screen = Screen { hints: 0, operands: [Opcodes::ALL; 4] };

    /// A subject with these operands. One that is missing meets every need.
    #[inline]
    pub fn of(hints: Hints, operands: impl IntoIterator<Item = (Opcodes, Hints)>) -> Screen {
        let mut all = [hints, Hints::all(), Hints::all(), Hints::all(), Hints::empty()];
        let mut has = [Opcodes::ALL, Opcodes::ALL, Opcodes::ALL, Opcodes::of(Opcode::Copy)];
        for (position, (opcodes, hints)) in operands.into_iter().enumerate() {
            if position < 3 {
                (has[position], all[position + 1]) = (opcodes, hints);
            }
            has[3] |= opcodes;
            all[4] |= hints;
        }
        Screen::new(all, has)
    }

    #[inline]
    fn new(hints: [Hints; 5], operands: [Opcodes; 4]) -> Screen {
        let hints = hints.iter().rev().fold(0, |all, hints| all << u16::BITS | u128::from(hints.bits()));
        Screen { hints, operands }
    }

    /// What a rule needs of a subject whose node is to match `root`.
    pub(super) fn needed_by(rule: &Rule, root: &Term) -> Screen {
        let mut hints = [Hints::empty(); 5];
        hints[0] = Hints::needed_of(&rule.lhs, rule) | Hints::asked_of_exit(root, rule);
        let of_edge = |edge: &Term| Hints::needed_of(edge, rule) - Hints::HANDS_INVALID;
        let operands = &fixed_operands(root)[..fixed_operands(root).len().min(3)];
        for (position, operand) in operands.iter().enumerate() {
            if operand.sort == Sort::Edge {
                hints[position + 1] = of_edge(operand);
            }
            if matches!(operand.kind, Kind::Var(_)) && operands[..position].iter().any(|it| it.kind == operand.kind) {
                hints[0] |= Hints::REPEATS;
            }
        }
        if let (Some(Form::Branch), [_, _, taken, other]) = (root.form(), &root.args[..]) {
            hints[4] = of_edge(taken) | of_edge(other);
        }
        let mut needs = Screen::operands_for(root);
        let is_constant = |operand: &Term| {
            let variable = operand.parts_of(Form::From).map_or(operand, |from| &from[1]);
            let asks = |guard: &Term| guard.parts_of(Form::Const).is_some_and(|it| it[0].kind == variable.kind);
            matches!(variable.kind, Kind::Var(_)) && rule.guards.iter().any(asks)
        };
        for (need, _) in needs.iter_mut().zip(operands).filter(|(_, operand)| is_constant(operand)) {
            *need = need.and(Opcodes::CONSTANTS);
        }
        // Both sides of an `as` speak of the same node.
        if let Some(used) = rule.lhs.parts_of(Form::As).and_then(|sides| sides[1].parts_of(Form::Using)) {
            needs[3] = used[0].opcodes;
        }
        Screen::new(hints, needs)
    }

    /// What a pattern alone needs of the operands of a node.
    pub fn needed_for(pattern: &Term) -> Screen {
        Screen { hints: 0, operands: Screen::operands_for(pattern.core()) }
    }

    fn operands_for(pattern: &Term) -> [Opcodes; 4] {
        let mut needs = [Opcodes::ALL; 4];
        needs[..3].iter_mut().zip(fixed_operands(pattern)).for_each(|(need, operand)| *need = operand.opcodes);
        match (&pattern.kind, &pattern.args[..]) {
            (Kind::Form(Form::Using, _), [operand]) => needs[3] = operand.opcodes,
            (Kind::Form(Form::Offset, _), [base, _]) => needs[0] = base.opcodes,
            (Kind::Form(Form::Branch, _), [condition, ..]) => needs[0] = condition.opcodes,
            (Kind::Op(..), [fixed @ .., Term { kind: Kind::Repeat(_), args, .. }])
                if args.len() == 1 && !fixed.iter().any(Term::is_variadic) =>
            {
                needs[fixed_operands(pattern).len().min(3)..3].fill(args[0].opcodes);
            }
            (Kind::OpVar { .. }, operands) => {
                let rarest = operands.iter().map(|arg| arg.opcodes).min_by_key(|set| set.0.count_ones());
                needs[3] = rarest.unwrap_or(Opcodes::ALL);
            }
            _ => {}
        }
        needs
    }

    /// The same needs with the first two operands exchanged, if that is any different.
    pub(super) fn mirrored(mut self) -> Option<Screen> {
        self.operands.swap(0, 1);
        (self.operands[0] != self.operands[1]).then_some(self)
    }

    pub(super) fn hints(&self) -> Hints {
        Hints::from_bits_retain(self.hints as u16)
    }

    /// Whether a subject has all that is needed.
    #[inline]
    pub fn admits(&self, subject: &Screen) -> bool {
        self.hints & !subject.hints == 0 && (0..4).all(|index| self.operands[index].meets(subject.operands[index]))
    }
}

/// The position among the parts of a named operation or an effect where its operands begin.
fn first_operand(pattern: &Term) -> usize {
    usize::from(!matches!(pattern.kind, Kind::Op(op, _) if !super::vocabulary::has_detail(op.code)))
}

/// The patterns for the operands of a named operation or an effect, up to the first that stands for many.
fn fixed_operands(pattern: &Term) -> &[Term] {
    if !matches!(pattern.kind, Kind::Op(..) | Kind::Form(Form::Effect, _)) {
        return &[];
    }
    let operands = &pattern.args[first_operand(pattern)..];
    &operands[..operands.iter().take_while(|operand| !operand.is_variadic()).count()]
}

/// Whether two of the first three items are equal.
pub fn repeats<T: PartialEq>(mut items: impl Iterator<Item = T>) -> bool {
    let (first, second, third) = (items.next(), items.next(), items.next());
    second.is_some() && (first == second || third == first || third == second)
}
