//! What branches, assumptions and accesses show about values.

use crate::collections::HashMap;
use crate::ir::{Block, Edge, Flags, Known, Opcode, Predicate, Role, Traits, Value, mask};
use crate::place::{Marks, Place, Scene};

/// Conditions are taken apart to this depth.
const MAX_DEPTH: u32 = 4;
/// The default edge of a switch shows that this many keys, at most, are excluded.
const MAX_EXCLUDED: usize = 32;
/// What all edges into a block show is looked for up to this many edges.
const MAX_JOINED: usize = 4;
/// The branch that pins a value down is looked for this many edges back.
const MAX_LOOK_BACK: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Fact {
    Value(Value, Known),
    Relation((Value, Value), Outcomes),
}

/// A set of the five ways that two numbers can compare: equal, or each of less and greater as
/// unsigned numbers with each of less and greater as signed ones.
#[derive(Clone, Copy)]
pub(super) struct Outcomes(u8);

impl Outcomes {
    pub const ALL: Outcomes = Outcomes(0b11111);

    /// The ordered pair of two values, and the outcomes for which `a predicate b`.
    pub fn of(predicate: Predicate, a: Value, b: Value) -> ((Value, Value), Outcomes) {
        const BY_PREDICATE: [u8; 10] =
            [0b00001, 0b11110, 0b00110, 0b11001, 0b11000, 0b00111, 0b01010, 0b10101, 0b10100, 0b01011];
        let (pair, predicate) = if a <= b { ((a, b), predicate) } else { ((b, a), predicate.swapped()) };
        (pair, Outcomes(BY_PREDICATE[predicate as usize]))
    }

    pub fn and(self, other: Outcomes) -> Outcomes {
        Outcomes(self.0 & other.0)
    }

    /// Whether these outcomes all lie within `asked`, or all outside it.
    pub fn decide(self, asked: Outcomes) -> Option<bool> {
        (self.0 & asked.0 == 0 || self.0 & !asked.0 == 0).then_some(self.0 & asked.0 != 0)
    }
}

impl Scene<'_, '_> {
    pub(super) fn edge_facts(&self, edge: Edge) -> &[Fact] {
        let range = &self.facts.on_edge[edge];
        &self.facts.edge_facts[range.start as usize..range.end as usize]
    }

    /// Lists that `value` lies within `known`, and what follows for its operands.
    fn deduce(&mut self, value: Value, known: Known, depth: u32) {
        let data = &self.func()[value];
        if data.op.code.is(Traits::CONSTANT) || known.is_unknown() {
            return;
        }
        let (op, flags, bits) = (data.op, data.flags, known.bits());
        self.facts.edge_facts.push(Fact::Value(value, known));
        self.mark(value, Marks::HAS_FACTS);
        if depth == 0 || !op.code.is(Traits::PURE) {
            return;
        }
        let func = self.func();
        let operand = |index: usize| func[value].args.get(index).copied().unwrap_or(value);
        let (a, b, c) = (operand(0), operand(1), operand(2));
        let constant = func.as_int(b).map(|number| Known::constant(bits, number));
        let undo = |code: Opcode, operands: &[Known], bits| Known::of(code.into(), Flags::empty(), bits, operands);
        let follow: [Option<(Value, Known)>; 2] = match (op.code, known.as_constant(), constant) {
            (Opcode::ICmp, Some(truth), _) => {
                let Some(predicate) = op.predicate().map(|it| if truth == 1 { it } else { it.inverse() }) else {
                    return;
                };
                return self.deduce_comparison(predicate, a, b, depth - 1);
            }
            (Opcode::And, Some(all), _) if all == mask(bits) => [Some((a, known)), Some((b, known))],
            (Opcode::Or, Some(0), _) => [Some((a, known)), Some((b, known))],
            (Opcode::Select, ..) => {
                let excluded = |arm| func.as_int(arm).is_some_and(|number| !known.contains(number));
                let (truth, arm) = if excluded(c) {
                    (1, b)
                } else if excluded(b) {
                    (0, c)
                } else {
                    return;
                };
                [Some((a, Known::constant(1, truth))), Some((arm, known))]
            }
            (Opcode::And, _, Some(mask)) => {
                [Some((a, Known::with_bits(bits, known.zeros() & mask.ones(), known.ones()))), None]
            }
            (Opcode::Xor, _, Some(constant)) => [Some((a, undo(Opcode::Xor, &[known, constant], bits))), None],
            (Opcode::Add, _, Some(constant)) => [Some((a, undo(Opcode::Sub, &[known, constant], bits))), None],
            (Opcode::ZExt | Opcode::SExt, ..) => {
                let Some(narrow) = func[a].ty.bits() else { return };
                let possible = known.meet(undo(op.code, &[Known::unknown(narrow)], bits));
                [Some((a, undo(Opcode::Trunc, &[possible], narrow))), None]
            }
            (Opcode::Trunc, ..) => {
                let Some(wide) = func[a].ty.bits() else { return };
                let low = Known::with_bits(wide, known.zeros(), known.ones());
                [Some((a, if flags.contains(Flags::NUW) { undo(Opcode::ZExt, &[known], wide) } else { low })), None]
            }
            _ => return,
        };
        for (operand, known) in follow.into_iter().flatten() {
            self.deduce(operand, known, depth - 1);
        }
    }

    fn deduce_comparison(&mut self, predicate: Predicate, a: Value, b: Value, depth: u32) {
        let (Some(left), Some(right)) = (self.known_here(a), self.known_here(b)) else { return };
        // Each use of `undef` is another value.
        if [a, b].iter().any(|&side| matches!(self.func().code(side), Opcode::Undef | Opcode::Literal)) {
            return;
        }
        let (pair, outcomes) = Outcomes::of(predicate, a, b);
        self.facts.edge_facts.push(Fact::Relation(pair, outcomes));
        self.mark(a, Marks::HAS_FACTS);
        self.mark(b, Marks::HAS_FACTS);
        self.deduce(a, Known::satisfying(predicate, right), depth);
        self.deduce(b, Known::satisfying(predicate.swapped(), left), depth);
    }

    fn deduce_on(&mut self, edge: Edge, deduce: impl FnOnce(&mut Self)) {
        let start = self.facts.edge_facts.len() as u32;
        deduce(self);
        self.facts.on_edge[edge] = start..self.facts.edge_facts.len() as u32;
    }

    /// Notes what each edge out of a block shows.
    pub(in crate::place) fn learn_on_exits(&mut self, block: Block) {
        let func = self.func();
        let exit = func.terminator(block);
        match (func.code(exit), &func[block].exits[..]) {
            (Opcode::Br, &[yes, no]) if yes != no => {
                let condition = func[exit].args[0];
                self.deduce_on(yes, |this| this.deduce(condition, Known::constant(1, 1), MAX_DEPTH));
                self.deduce_on(no, |this| this.deduce(condition, Known::constant(1, 0), MAX_DEPTH));
            }
            (Opcode::Switch, _) => self.learn_on_cases(block, exit),
            _ => {}
        }
    }

    fn learn_on_cases(&mut self, block: Block, exit: Value) {
        let scrutinee = self.func()[exit].args[0];
        let Some(mut rest) = self.known_here(scrutinee) else { return };
        let func = self.func();
        let default = func[block].exits[0];
        let mut keys_by_edge: HashMap<Edge, Known> = HashMap::default();
        let mut excluded = Vec::new();
        for (&key, &edge) in func[exit].args.iter().zip(&func[block].exits).filter(|(_, edge)| **edge != default) {
            let Some(number) = func.as_int(key) else { continue };
            let known = Known::constant(rest.bits(), number);
            keys_by_edge.entry(edge).and_modify(|keys| *keys = keys.join(known)).or_insert(known);
            excluded.push((number, key));
        }
        excluded.sort_unstable();
        for &(number, _) in excluded.iter().chain(excluded.iter().rev()) {
            rest = rest.without(number);
        }
        for edge in func.out_edges(block) {
            let known = keys_by_edge.get(&edge).copied().unwrap_or(rest);
            self.deduce_on(edge, |this| {
                this.deduce(scrutinee, known, 2);
                for &(_, key) in excluded.iter().take(if edge == default { MAX_EXCLUDED } else { 0 }) {
                    let (pair, outcomes) = Outcomes::of(Predicate::Ne, scrutinee, key);
                    this.facts.edge_facts.push(Fact::Relation(pair, outcomes));
                    this.mark(scrutinee, Marks::HAS_FACTS);
                }
            });
        }
    }

    fn establish(&mut self, fact: Fact, block: Block, position: u64) {
        match fact {
            Fact::Value(value, known) => self.facts.values.add(value, self.cfg, block, position, known, Known::meet),
            Fact::Relation(pair, outcomes) => {
                self.facts.relations.add(pair, self.cfg, block, position, outcomes, Outcomes::and)
            }
        }
    }

    /// Whether a branch on the one way to the current edge has shown which number a value is, so
    /// that it is neither undef nor poison. What is merely known of a value holds only unless it is poison.
    pub(in crate::place) fn is_pinned_down(&self, value: Value) -> bool {
        let earlier = |&edge: &Edge| match self.func()[self.func()[edge].from].preds[..] {
            [earlier] => Some(earlier),
            _ => None,
        };
        let way = std::iter::successors(self.place.edge.filter(|_| self.facts.path.is_empty()), earlier);
        way.take(MAX_LOOK_BACK)
            .flat_map(|edge| self.edge_facts(edge))
            .any(|fact| matches!(*fact, Fact::Value(about, known) if about == value && known.as_constant().is_some()))
    }

    /// Makes what every way into a block shows hold in all that it dominates.
    pub(in crate::place) fn learn_on_entry(&mut self, block: Block) {
        let func = self.func();
        let is_entry = |edge: &Edge| !self.cfg.dominates(block, func[*edge].from);
        let entries: smallvec::SmallVec<[Edge; MAX_JOINED + 1]> =
            func[block].preds.iter().copied().filter(is_entry).take(MAX_JOINED + 1).collect();
        let Some((&first, others)) = entries.split_first().filter(|_| entries.len() <= MAX_JOINED) else { return };
        for index in 0..self.edge_facts(first).len() {
            let fact = match self.edge_facts(first)[index] {
                fact if others.is_empty() => fact,
                Fact::Value(value, known)
                    if self.cfg.dominates(self.home(value), block) && !self.cfg.is_header(block) =>
                {
                    let on = |edge| self.known_at(value, self.place_on(edge)).filter(|known| !known.is_unknown());
                    match others.iter().try_fold(known, |all, &edge| Some(all.join(on(edge)?))) {
                        Some(all) if !all.is_unknown() => Fact::Value(value, all),
                        _ => continue,
                    }
                }
                _ => continue,
            };
            self.establish(fact, block, 0);
        }
    }

    /// Notes what holds once an instruction has run without undefined behaviour.
    pub(in crate::place) fn learn_from_running(&mut self, inst: Value) {
        let (func, start) = (self.func(), self.facts.edge_facts.len());
        match func.code(inst) {
            Opcode::Load | Opcode::Store => self.learn_from_access(inst, 0),
            Opcode::Call
                if func.shape(func[inst].op).is_some_and(|shape| shape.role == Role::MemoryBlock)
                    && func.as_int(func[inst].args[3]).is_some_and(|length| length > 0) =>
            {
                [1, 2].into_iter().for_each(|operand| self.learn_from_access(inst, operand));
            }
            Opcode::Call if func.shape(func[inst].op).is_some_and(|shape| shape.role == Role::Assume) => {
                self.deduce(func[inst].args[1], Known::constant(1, 1), MAX_DEPTH);
            }
            _ => {}
        }
        for fact in self.facts.edge_facts.split_off(start) {
            self.establish(fact, self.home(inst), self.sites[inst].position);
        }
    }

    /// An address that is read or written is not null.
    fn learn_from_access(&mut self, inst: Value, operand: usize) {
        let pointer = self.func()[inst].args[operand];
        let base = self.in_bounds_base(pointer).unwrap_or(pointer);
        if self.is(base, Marks::TESTED)
            && self.null_is_invalid(base)
            && let Some(known) = self.known_at(base, Place::before(inst)).filter(|known| known.contains(0))
        {
            self.deduce(base, known.without(0), 0);
        }
    }
}
