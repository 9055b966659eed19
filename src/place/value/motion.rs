//! Moves values and effects across edges: up into predecessors and forks, down into joins.

use crate::ir::{Args, Block, Edge, Effects, Modes, Op, Opcode, Traits, Value, ValueData};
use crate::place::{Marks, Place, Scene};

/// Translation looks through this many operations.
const MAX_DEPTH: u32 = 3;
/// A twin is looked for among the first this many instructions of a block.
const MAX_LEAD: usize = 16;

impl Scene<'_, '_> {
    /// Whether an operation may be undefined behaviour. `divisor` is its second operand.
    pub(in crate::place) fn may_trap(&self, op: Op, divisor: Option<Value>) -> bool {
        let func = self.func();
        let constant = divisor.and_then(|divisor| Some((func.as_int(divisor)?, func[divisor].ty.bits()?)));
        match (op.code, constant) {
            (Opcode::UDiv | Opcode::URem, Some((number, _))) => number == 0,
            (Opcode::SDiv | Opcode::SRem, Some((number, bits))) => number == 0 || number == crate::ir::mask(bits),
            _ => func.effects(op).contains(Effects::TRAPS),
        }
    }

    /// Whether an instruction may run where the program did not run it.
    pub(in crate::place) fn is_speculatable(&self, inst: Value) -> bool {
        let (func, data) = (self.func(), &self.func()[inst]);
        let is_strict = func.modes.contains(Modes::STRICT_FP) && data.op.code.flags().contains(crate::ir::Flags::FAST);
        (func.is_pure(data.op) && !is_strict || matches!(data.op.code, Opcode::Freeze | Opcode::Copy))
            && !self.may_trap(data.op, data.args.get(1).map(|&divisor| func.resolve(divisor)))
            && !data.args.iter().any(|&arg| self.is_trapping_constant(arg))
    }

    /// Whether an instruction may run ahead of the branch before its block: it may be a load of
    /// bytes that are surely there, unless a store before it has been put off.
    pub(in crate::place) fn may_run_early(&self, inst: Value) -> bool {
        self.is_speculatable(inst)
            || self.func().code(inst) == Opcode::Load && self.builder.is_in_order() && self.is_harmless_load(inst)
    }

    pub(in crate::place) fn is_trapping_constant(&self, value: Value) -> bool {
        let op = self.func()[value].op;
        op.code == Opcode::Literal && self.func().pools.literals[op.detail as usize].traps
    }

    /// Whether an instruction runs whenever its block is entered.
    pub(in crate::place) fn is_anticipated(&self, inst: Value) -> bool {
        self.before(inst).is_some_and(|earlier| self.passes_through(earlier))
    }

    /// `(on edge value)`: what `value` will be once `edge` is taken, computed before it is.
    pub(in crate::place) fn translate(&mut self, edge: Edge, value: Value) -> Option<Value> {
        if self.place.host.is_some() {
            return None;
        }
        self.at(self.place_on(edge), |this| this.translate_within(edge, value, MAX_DEPTH))
    }

    fn translate_within(&mut self, edge: Edge, value: Value, depth: u32) -> Option<Value> {
        let (func, block) = (self.func(), self.func()[edge].to);
        let data = &func[value];
        if self.is_above(value, block) {
            return Some(value);
        }
        if data.op.code == Opcode::Phi && data.block == block {
            return Some(func.input(value, edge));
        }
        let reads_entry_state = data.op.code == Opcode::Load
            && self
                .state_of(value)
                .is_some_and(|state| Some(state) == self.entry_state(block) || self.is_above(state, block));
        if depth == 0 || !func.is_pure(data.op) && !reads_entry_state {
            return None;
        }
        let runs_anyway = data.block == block
            && func.code(self.place.anchor) == Opcode::Jump
            && !func.modes.contains(Modes::SANITIZED)
            && self.is_anticipated(value);
        let mut data = ValueData { name: None, ..data.clone() };
        for arg in &mut data.args {
            *arg = self.translate_within(edge, *arg, depth - 1)?;
        }
        let is_safe = runs_anyway || !self.may_trap(data.op, data.args.get(1).copied());
        let fresh = self.func().values.next_key();
        let made = self.make(data)?;
        if made == fresh && !is_safe {
            // It may yet be found further up, on each edge into the join whose state it reads.
            self.state_of(made).filter(|&state| self.func().code(state) == Opcode::State)?;
            self.mark(made, Marks::FORBIDDEN);
        }
        Some(made)
    }

    /// Whether two instructions do the same in the same state, whatever their flags and metadata.
    pub(in crate::place) fn is_alike(&self, a: Value, b: Value) -> bool {
        let (func, (first, second)) = (self.func(), (&self.func()[a], &self.func()[b]));
        let is_mirror = first.op.mirrored() == Some(second.op) && first.args.iter().eq(second.args.iter().rev());
        first.ty == second.ty
            && (first.args == second.args
                && (first.op == second.op || self.is_effect(a) && self.is_effect(b) && func.is_similar(a, b))
                || is_mirror)
            && !func.effects(first.op).intersects(Effects::IMMOVABLE)
            && !matches!(first.op.code, Opcode::Phi | Opcode::Freeze)
    }

    /// The block that branches to the one of `inst`, if that is its first and only way in.
    pub(in crate::place) fn fork(&self, inst: Value) -> Option<Block> {
        let func = self.func();
        let &[edge] = &func[func[inst].block].preds[..] else { return None };
        let fork = func[edge].from;
        let branches = matches!(func.code(func.terminator(fork)), Opcode::Br | Opcode::Switch);
        let first = func[fork].exits.iter().find(|&&exit| !self.is_dead_end(func[exit].to));
        (branches && first == Some(&edge) && self.is(inst, Marks::PRESENT)).then_some(fork)
    }

    /// Whether the next arm of the branch before an instruction begins with one of the same opcode.
    pub(in crate::place) fn may_open_arm(&self, inst: Value) -> bool {
        let func = self.func();
        self.fork(inst).is_some_and(|fork| {
            let other = func[fork].exits.iter().map(|&edge| func[edge].to).rfind(|&arm| !self.is_dead_end(arm));
            other.is_some_and(|arm| func[arm].preds.len() == 1 && self.opener(inst, arm).is_some())
        })
    }

    fn is_dead_end(&self, block: Block) -> bool {
        self.func().code(self.func()[block].insts[0]) == Opcode::Unreachable
    }

    /// The instructions like `inst` in other blocks, itself first, if it is the first of them.
    fn twins(&self, inst: Value) -> Option<Vec<Value>> {
        let suppliers = &self.graph.data(self.sites[inst].class?).suppliers;
        let is_twin = |&other: &Value| self.is(other, Marks::PRESENT) && self.is_alike(inst, other);
        let mut twins = suppliers.iter().copied().filter(is_twin).peekable();
        twins.peek().filter(|&&first| first == inst)?;
        Some(twins.collect())
    }

    /// The nearest block that dominates an instruction and its twins.
    pub(in crate::place) fn meeting(&self, inst: Value) -> Option<Block> {
        let twins = self.twins(inst).filter(|twins| twins.len() > 1)?;
        twins.iter().map(|&twin| self.func()[twin].block).reduce(|a, b| self.cfg.common_dominator(a, b))
    }

    /// The twin of `inst` that could open a block.
    fn opener(&self, inst: Value, block: Block) -> Option<Value> {
        let func = self.func();
        let is_effect = self.is_effect(inst);
        for &other in func.body(block).iter().take(MAX_LEAD) {
            if self.is_alike(inst, other) {
                return Some(other);
            }
            if self.is_effect(other) || is_effect && self.has_state(other) {
                break;
            }
        }
        None
    }

    /// One instruction at the end of `block` that does the work of `inst` and its twins below.
    pub(in crate::place) fn hoist(&mut self, block: Block, inst: Value) -> Option<Value> {
        let func = self.func();
        let twins = if self.is_speculatable(inst) {
            let mut twins = self.twins(inst)?;
            twins.retain(|&twin| func[twin].block != block && self.cfg.dominates(block, func[twin].block));
            twins
        } else {
            // It may run earlier only if it runs first on every way from there.
            let mut arms = func.out_edges(block);
            arms.retain(|&mut edge| !self.is_dead_end(func[edge].to));
            let opener =
                |&edge: &Edge| self.opener(inst, func[edge].to).filter(|_| func[func[edge].to].preds.len() == 1);
            arms.iter().map(opener).collect::<Option<Vec<_>>>().filter(|_| self.fork(inst) == Some(block))?
        };
        if !twins.contains(&inst) || twins.len() < 2 || func.code(inst).is(Traits::TERMINATOR) {
            return None;
        }
        let mut data = func[inst].clone();
        twins.iter().for_each(|&twin| self.draft.func.keep_common(&mut data, twin));
        let place = Place::before(self.func().terminator(block));
        if !data.args.iter().all(|&arg| self.is_available(arg, place)) {
            return None;
        }
        let hoisted = self.at(place, |this| this.append(data))?;
        self.displaced = twins;
        Some(hoisted)
    }

    /// The last effect in a block, if all that follows it could come before it.
    pub(in crate::place) fn last_effect(&self, block: Block) -> Option<Value> {
        let mut backwards = self.func()[block].insts.iter().rev().skip(1).take(MAX_LEAD);
        backwards.find(|&&inst| !self.is_speculatable(inst)).copied().filter(|&inst| self.is_effect(inst))
    }

    /// Whether an instruction is the last effect before a jump.
    pub(crate) fn may_sink(&self, inst: Value) -> bool {
        let (func, block) = (self.func(), self.func()[inst].block);
        self.is_effect(inst)
            && func.code(func.terminator(block)) == Opcode::Jump
            && self.last_effect(block) == Some(inst)
    }

    /// One effect at the start of a join, the current place, for one that ends each way into it.
    pub(in crate::place) fn sink(&mut self, data: ValueData) -> Option<Value> {
        let (func, join) = (self.func(), self.place.anchor);
        let block = func[join].block;
        if func.code(join) != Opcode::State || self.cfg.is_header(block) || func.pad(block).is_some() {
            return None;
        }
        let model =
            self.last_effect(func[*func[block].preds.first()?].from).filter(|&first| func[first].op == data.op)?;
        let last_effect = |&edge: &Edge| {
            let ends_in_jump = func.code(func.terminator(func[edge].from)) == Opcode::Jump;
            self.last_effect(func[edge].from).filter(|&effect| ends_in_jump && func.is_similar(model, effect))
        };
        let mut effects = func[block].preds.iter().map(last_effect).collect::<Option<Vec<_>>>()?;
        let results = func.phis(block).iter().copied().find(|&phi| func[phi].args[..] == effects[..]);
        if effects.iter().any(|&effect| self.sites[effect].uses != u32::from(results.is_some())) {
            return None;
        }
        let sunk = self.make_for_rule(data, &effects)?;
        effects.extend(results);
        self.displaced = effects;
        Some(sunk)
    }

    /// The operands of an instruction of the input, past any copies.
    pub(in crate::place) fn args(&self, inst: Value) -> Args {
        self.func()[inst].args.iter().map(|&arg| self.func().resolve(arg)).collect()
    }
}
