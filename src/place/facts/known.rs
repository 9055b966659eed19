//! The bits and range of a value at a place, or as seen along some edges.

use super::branches::{Fact, Outcomes};
use crate::ir::{Edge, Flags, Known, Meaning, Modes, Opcode, Predicate, Promises, Traits, TypeKind, Value, mask};
use crate::place::{Marks, Place, Scene};

/// How far queries look into operands.
const MAX_DEPTH: u32 = 3;
/// Wider phis are worked out only where they are defined.
const MAX_INPUTS: usize = 8;

/// A place, and edges that are taken from it before the values of a query are computed.
#[derive(Clone, Copy)]
struct View<'p> {
    place: Place,
    path: &'p [Edge],
    depth: u32,
}

impl View<'_> {
    fn deeper(self) -> Self {
        View { depth: self.depth - 1, ..self }
    }
}

impl Scene<'_, '_> {
    fn width(&self, value: Value) -> Option<u32> {
        let ty = self.func()[value].ty;
        ty.bits().or_else(|| {
            ty.is_ptr().then(|| self.func().target.pointer(ty).bits).filter(|bits| (1..=128).contains(bits))
        })
    }

    pub(in crate::place) fn null_is_invalid(&self, pointer: Value) -> bool {
        matches!(self.func()[pointer].ty.kind(), TypeKind::Ptr { space: 0, .. })
            && !self.func().modes.contains(Modes::NULL_IS_VALID)
    }

    /// How many low bits of an object's address are clear.
    fn alignment_log2(&self, pointer: Value) -> u32 {
        let data = &self.func()[pointer];
        u32::from(match data.op.code {
            _ if !self.null_is_invalid(pointer) => 0,
            Opcode::Alloca => data.align_log2,
            Opcode::Global => self.func().pools.globals[data.op.detail as usize].align_log2,
            _ => 0,
        })
    }

    /// The base of an `inbounds` address, which is null only if the address is.
    pub(in crate::place) fn in_bounds_base(&self, pointer: Value) -> Option<Value> {
        let data = &self.func()[pointer];
        (data.op.code == Opcode::Gep && data.flags.contains(Flags::INBOUNDS) && self.null_is_invalid(pointer))
            .then(|| self.func().arg(pointer, 0))
    }

    /// Works out what the definition of a value tells, once and for the whole round.
    pub(in crate::place) fn learn(&mut self, value: Value) {
        if self.func().code(value) == Opcode::Gep {
            let mut is_constant = true;
            let offset =
                self.func().gep_offset(self.func()[value].op, &self.func()[value].args, |_, _| is_constant = false);
            self.sites[value].offset = offset.filter(|_| is_constant).and_then(|offset| offset.try_into().ok());
        }
        let is_loop_phi = self.func().code(value) == Opcode::Phi && self.cfg.is_header(self.func()[value].block);
        let view = View { place: self.place, path: &[], depth: MAX_DEPTH };
        let known = if is_loop_phi { self.induce(value) } else { self.evaluate(value, view) };
        self.set_known(value, known);
        let defined = if !is_loop_phi && self.derives_defined(value) { Marks::DEFINED } else { Marks::empty() };
        self.mark(value, defined);
    }

    fn set_known(&mut self, value: Value, known: Option<Known>) {
        self.sites[value].known = known.filter(|known| !known.is_unknown()).map_or(0, |known| {
            self.facts.known.push(known);
            self.facts.known.len() as u32
        });
        self.mark(value, Marks::LOWERED);
    }

    pub(in crate::place) fn is_known_constant(&self, value: Value) -> bool {
        self.sites[value]
            .known
            .checked_sub(1)
            .is_some_and(|index| self.facts.known[index as usize].as_constant().is_some())
    }

    /// Guesses a range for a loop's phi and keeps it if every edge preserves it.
    fn induce(&mut self, phi: Value) -> Option<Known> {
        let is_tested = self.is(phi, Marks::TESTED);
        let bits = self.width(phi).filter(|_| is_tested || !self.func()[phi].ty.is_ptr())?;
        let view = View { place: self.place, path: &[], depth: MAX_DEPTH };
        let mut guess = Known::empty(bits);
        for attempt in 0..4 {
            self.set_known(phi, Some(guess));
            let inputs = self.evaluate(phi, view).filter(|inputs| !inputs.is_unknown())?;
            if guess.join(inputs) == guess {
                return Some(guess);
            }
            guess = guess.join(inputs);
            if attempt == 2 {
                // It counts: let it grow without a bound.
                guess = Known::range(bits, guess.smin() as u128 & mask(bits), 1 << (bits - 1)).join(guess);
            }
        }
        None
    }

    /// Whether a value is never undef or poison.
    pub(in crate::place) fn is_defined(&self, value: Value) -> bool {
        let op = self.func()[value].op;
        match op.code {
            Opcode::Undef | Opcode::Poison => false,
            Opcode::Literal => self.func().pools.literals[op.detail as usize].defined,
            code => code.is(Traits::CONSTANT) || self.is(value, Marks::DEFINED),
        }
    }

    fn derives_defined(&self, value: Value) -> bool {
        let data = &self.func()[value];
        match data.op.code {
            Opcode::Freeze | Opcode::Alloca => true,
            Opcode::Load => self.func().attachments(value).iter().any(|it| it.meaning == Meaning::NoUndef),
            code if code == Opcode::Phi || code.is(Traits::PURE) => {
                data.flags.is_empty()
                    && data.args.iter().all(|&arg| self.is_defined(arg))
                    && !self.may_make_poison(data.op, data.ty, data.args.get(1).copied())
            }
            _ => self.attributes(value).is_some_and(|attributes| attributes.promises.contains(Promises::NOUNDEF)),
        }
    }

    /// The attributes of a parameter or of a call's result.
    pub(super) fn attributes(&self, value: Value) -> Option<&crate::ir::Attributes> {
        let (func, op) = (self.func(), self.func()[value].op);
        if op.code == Opcode::Param {
            Some(&func.params[op.detail as usize].1)
        } else {
            func.shape(op).map(|shape| &shape.result)
        }
    }

    pub(in crate::place) fn known_at(&self, value: Value, place: Place) -> Option<Known> {
        self.known_in(value, View { place, path: &[], depth: MAX_DEPTH })
    }

    pub(in crate::place) fn known_here(&self, value: Value) -> Option<Known> {
        self.known_in(value, View { place: self.place, path: &self.facts.path, depth: MAX_DEPTH + 1 })
    }

    /// Whether a value will be a known number once an edge is taken.
    pub(in crate::place) fn is_known_on(&self, edge: Edge, value: Value) -> bool {
        let known = self.known_in(value, View { place: self.place_on(edge), path: &[edge], depth: MAX_DEPTH + 1 });
        known.is_some_and(|known| known.as_constant().is_some())
    }

    pub(in crate::place) fn compare_here(&self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        self.compare_in(predicate, a, b, View { place: self.place, path: &self.facts.path, depth: MAX_DEPTH })
    }

    /// Follows a value back through the phis on a path. It stops where the path defines it.
    fn trace<'p>(&self, mut value: Value, mut view: View<'p>) -> (Value, View<'p>) {
        while let Some((&edge, earlier)) = view.path.split_last() {
            if self.func()[value].block == self.func()[edge].to && !self.func().code(value).is(Traits::LEAF) {
                if self.func().code(value) != Opcode::Phi {
                    break;
                }
                value = self.func().resolve(self.func().input(value, edge));
            }
            view.path = earlier;
        }
        (value, view)
    }

    fn known_in(&self, value: Value, view: View) -> Option<Known> {
        let (value, view) = self.trace(self.func().resolve(value), view);
        let (bits, site) = (self.width(value)?, &self.sites[value]);
        let code = self.func().code(value);
        if code.is(Traits::CONSTANT) {
            return self.evaluate(value, view);
        }
        let is_lowered = site.marks.contains(Marks::LOWERED);
        let mut known =
            site.known.checked_sub(1).map_or(Known::unknown(bits), |index| self.facts.known[index as usize]);
        if view.depth > 0
            && (!is_lowered || code.is(Traits::PURE) && (!view.path.is_empty() || self.rests_on_facts(value, 2)))
        {
            known = known.meet(self.evaluate(value, view.deeper())?);
        }
        // Facts at the place are about what has been computed by then.
        if site.marks.contains(Marks::HAS_FACTS) && view.path.is_empty() {
            let Place { anchor, edge, .. } = view.place;
            let held = self.facts.values.get(&value, self.cfg, self.home(anchor), self.sites[anchor].position);
            let shown = edge.iter().flat_map(|&edge| self.edge_facts(edge)).filter_map(|fact| match *fact {
                Fact::Value(about, known) if about == value => Some(known),
                _ => None,
            });
            known = held.into_iter().chain(shown).fold(known, Known::meet);
        }
        Some(known)
    }

    fn rests_on_facts(&self, value: Value, depth: u32) -> bool {
        self.func()[value].args.iter().any(|&arg| {
            let code = self.func().code(arg);
            !code.is(Traits::CONSTANT)
                && (self.is(arg, Marks::HAS_FACTS)
                    || depth > 0 && code.is(Traits::PURE) && self.rests_on_facts(arg, depth - 1))
        })
    }

    /// What the definition of a value tells, given what is known of its operands in a view.
    fn evaluate(&self, value: Value, view: View) -> Option<Known> {
        let (func, bits) = (self.func(), self.width(value)?);
        let data = &func[value];
        let unknown = Known::unknown(bits);
        let non_null_if = |holds: bool| if holds { unknown.without(0) } else { unknown };
        let operand = |index: usize| self.known_in(data.args[index], view);
        Some(match data.op.code {
            Opcode::Int => Known::constant(bits, func.pools.numbers[data.op.detail as usize]),
            Opcode::Null => Known::constant(bits, 0),
            Opcode::Literal => {
                let number =
                    func.pools.literals[data.op.detail as usize].number.filter(|_| self.null_is_invalid(value));
                number.map_or(unknown, |number| Known::constant(bits, number))
            }
            Opcode::Global => {
                non_null_if(func.pools.globals[data.op.detail as usize].non_null && self.null_is_invalid(value))
            }
            Opcode::Alloca => non_null_if(self.null_is_invalid(value)),
            Opcode::PtrToInt => {
                let aligned = Known::aligned(bits, self.alignment_log2(func.arg(value, 0)).min(bits));
                operand(0).filter(|known| known.bits() == bits).unwrap_or(unknown).meet(aligned)
            }
            Opcode::Gep => {
                let base = self.in_bounds_base(value);
                let moved = self.sites[value].offset.is_some_and(|offset| offset != 0);
                non_null_if(
                    base.is_some_and(|base| moved || self.known_in(base, view).is_some_and(|base| !base.contains(0))),
                )
            }
            Opcode::BitCast | Opcode::IntToPtr => operand(0).filter(|known| known.bits() == bits).unwrap_or(unknown),
            Opcode::ICmp => {
                let result = data.op.predicate().and_then(|it| self.compare_in(it, data.args[0], data.args[1], view));
                result.map_or(unknown, |truth| Known::constant(1, truth.into()))
            }
            Opcode::Phi
                if !data.args.is_empty()
                    && (data.args.len() <= MAX_INPUTS || view.depth == MAX_DEPTH && value == view.place.anchor) =>
            {
                let mut all = Known::empty(bits);
                for (&edge, &input) in func[data.block].preds.iter().zip(&data.args) {
                    // Facts at the end of a block that is still to come are not all there yet.
                    let is_ready = self.is(func.terminator(func[edge].from), Marks::LOWERED);
                    let place = if is_ready { self.place_on(edge) } else { Place::before(func[func.entry()].insts[0]) };
                    all = all.join(self.known_in(input, View { place, path: &[], depth: view.depth })?);
                    if all.is_unknown() {
                        break;
                    }
                }
                all
            }
            Opcode::Load => {
                func.attachments(value).iter().fold(unknown, |known, attachment| match attachment.meaning {
                    Meaning::Range(start, end) if start != end => known.meet(Known::range(bits, start, end)),
                    Meaning::NonNull => known.without(0),
                    _ => known,
                })
            }
            Opcode::Call if func.asks_about_constant(value) => Known::constant(bits, 1),
            code if code.is(Traits::PURE) && !matches!(code, Opcode::ExtractValue | Opcode::InsertValue) => {
                let operands = Known::all((0..data.args.len()).map(operand));
                operands.map_or(unknown, |operands| Known::of(data.op, data.flags, bits, &operands))
            }
            _ => self.attributes(value).map_or(unknown, |attributes| {
                let is_object = attributes.dereferenceable > 0 && self.null_is_invalid(value);
                let range = attributes
                    .range
                    .filter(|(start, end)| start != end)
                    .map_or(unknown, |(start, end)| Known::range(bits, start, end));
                range.meet(non_null_if(is_object || attributes.promises.contains(Promises::NONNULL)))
            }),
        })
    }

    fn compare_in(&self, predicate: Predicate, a: Value, b: Value, view: View) -> Option<bool> {
        let by_range = Known::compare(predicate, self.known_in(a, view)?, self.known_in(b, view)?);
        by_range.or_else(|| {
            let ((a, left), (b, right)) =
                (self.trace(self.func().resolve(a), view), self.trace(self.func().resolve(b), view));
            if !left.path.is_empty() || !right.path.is_empty() {
                return None;
            }
            let (pair, asked) = Outcomes::of(predicate, a, b);
            if a == b {
                return Outcomes::of(Predicate::Eq, a, b)
                    .1
                    .decide(asked)
                    .filter(|_| self.func().code(a) != Opcode::Undef);
            }
            if !self.is(a, Marks::HAS_FACTS) && !self.is(b, Marks::HAS_FACTS) {
                return None;
            }
            let Place { anchor, edge, .. } = view.place;
            let held = self.facts.relations.get(&pair, self.cfg, self.home(anchor), self.sites[anchor].position);
            let shown = edge.iter().flat_map(|&edge| self.edge_facts(edge)).filter_map(|fact| match *fact {
                Fact::Relation(about, outcomes) if about == pair => Some(outcomes),
                _ => None,
            });
            held.into_iter().chain(shown).fold(Outcomes::ALL, Outcomes::and).decide(asked)
        })
    }
}

impl Scene<'_, '_> {
    /// Whether going through a pointer is undefined behaviour, as seen along the current path.
    pub(in crate::place) fn is_invalid(&self, pointer: Value) -> bool {
        let view = View { place: self.place, path: &self.facts.path, depth: 0 };
        let (mut pointer, mut view) = self.trace(pointer, view);
        for _ in 0..MAX_DEPTH {
            let Some(base) = self.in_bounds_base(pointer) else { break };
            (pointer, view) = self.trace(base, view);
        }
        match self.func().code(pointer) {
            Opcode::Null => self.null_is_invalid(pointer),
            code => matches!(code, Opcode::Undef | Opcode::Poison),
        }
    }
}
