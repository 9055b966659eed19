//! Which effects a load depends on, and which writes nothing can see.

use smallvec::SmallVec;

use super::alias::Access;
use crate::ir::{Block, Edge, Effects, Meaning, Modes, Opcode, Role, Value};
use crate::place::{Marks, Scene};

/// A walk along the chain of effects, or along a block, takes at most this many steps.
const MAX_STEPS: usize = 64;

impl Scene<'_, '_> {
    /// The earliest state from `state` back in which `load` would read the same as in `state`.
    pub(in crate::place) fn last_write(&self, load: Value, mut state: Value) -> Value {
        let func = self.func();
        let access = self.access(load);
        let is_constant = access.object.is_some_and(|object| self.is_read_only(object)) || self.is_invariant(load);
        if is_constant {
            return self.entry_state(func.entry()).unwrap_or(state);
        }
        let mut steps = 0;
        while steps < MAX_STEPS {
            steps += 1;
            // Before its address is computed, nothing can have been loaded from or stored to it.
            let earlier = match func.code(state) {
                Opcode::State if !self.is_above(access.base, func[state].block) => None,
                Opcode::State => self.state_above(func[state].block, state, &access, &mut steps),
                _ if self.may_touch(state, &access, true) => None,
                _ => self.state_of(state),
            };
            let Some(earlier) = earlier else { break };
            state = earlier;
        }
        state
    }

    fn is_invariant(&self, load: Value) -> bool {
        self.func().attachments(load).iter().any(|attachment| attachment.meaning == Meaning::Invariant)
    }

    /// The state that ends the dominator of a join, if no path from there writes to `access`.
    fn state_above(&self, block: Block, join: Value, access: &Access, steps: &mut usize) -> Option<Value> {
        let func = self.func();
        let above = self.end_state(self.cfg.idom(block)?)?;
        let mut seen: SmallVec<[Value; 16]> = SmallVec::from_slice(&[above, join]);
        let mut next = 1;
        while let Some(&state) = seen.get(next) {
            next += 1;
            let mut visit = |earlier: Option<Value>| {
                *steps += 1;
                seen.extend(earlier.filter(|earlier| !seen.contains(earlier)));
                (*steps < MAX_STEPS && earlier.is_some()).then_some(())
            };
            if func.code(state) == Opcode::State {
                func[func[state].block].preds.iter().try_for_each(|&edge| visit(self.end_state(func[edge].from)))?;
            } else if self.may_touch(state, access, true) {
                return None;
            } else {
                visit(self.state_of(state))?;
            }
        }
        Some(above)
    }

    /// Whether a load of the block that `edge` leaves could as well be done on that edge.
    pub(in crate::place) fn is_current(&self, load: Value, edge: Edge) -> bool {
        let func = self.func();
        if func.code(load) != Opcode::Load || func[load].block != func[edge].from || !self.is(load, Marks::PRESENT) {
            return false;
        }
        let access = self.access(load);
        // A call that does not write the bytes may still free them.
        let is_harmless =
            |inst| !self.is_effect(inst) || func.code(inst) == Opcode::Store && !self.may_touch(inst, &access, true);
        self.after(load).is_some_and(|rest| rest.len() <= MAX_STEPS && rest.iter().all(|&inst| is_harmless(inst)))
    }

    /// Whether a load reads aligned bytes of an object that is there whatever the branches say.
    pub(in crate::place) fn is_harmless_load(&self, load: Value) -> bool {
        let (func, access) = (self.func(), self.access(load));
        let base = &func[access.base];
        let (size, align_log2) = match (base.op.code, func.shape(base.op).map(|shape| shape.role)) {
            (_, Some(Role::Alloca { element })) if base.args.is_empty() && base.block == func.entry() => {
                (func.target.size_of(element), base.align_log2)
            }
            (Opcode::Global, _) => {
                let global = &func.pools.globals[base.op.detail as usize];
                (global.size.filter(|_| global.non_null), global.align_log2)
            }
            // Once something may have written to it, it may have been freed.
            (Opcode::Param, _)
                if !self.tidying
                    && !self.is_invariant(load)
                    && self.state_of(load) == self.entry_state(func.entry()) =>
            {
                let attributes = func.params[base.op.detail as usize].1;
                (Some(attributes.dereferenceable), attributes.align_log2)
            }
            _ => return false,
        };
        // An `inbounds` on the way could make the address poison, unless it never steps outside.
        let address = func.arg(load, 0);
        let is_direct = address == access.base || func.arg(address, 0) == access.base && func.steps_forward(address);
        is_direct
            && Access { offset: 0, size, ..access }.covers(&access)
            && func[load].align_log2 <= align_log2.min(access.offset.trailing_zeros() as u8)
            && !func.modes.contains(Modes::SANITIZED)
    }

    fn index_in_block(&self, inst: Value) -> Option<usize> {
        let insts = &self.func()[self.func()[inst].block].insts;
        insts.binary_search_by_key(&self.sites[inst].position, |&other| self.sites[other].position).ok()
    }

    /// The instructions after one in its block, the terminator included.
    pub(in crate::place) fn after(&self, inst: Value) -> Option<&[Value]> {
        Some(&self.func()[self.func()[inst].block].insts[self.index_in_block(inst)? + 1..])
    }

    /// The instructions before one in its block.
    pub(in crate::place) fn before(&self, inst: Value) -> Option<&[Value]> {
        Some(&self.func()[self.func()[inst].block].insts[..self.index_in_block(inst)?])
    }

    /// Whether control surely passes through all of some instructions.
    pub(in crate::place) fn passes_through(&self, insts: &[Value]) -> bool {
        let stops = Effects::LEAVES | Effects::NO_RETURN | Effects::RETURNS_TWICE | Effects::ENDS_BLOCK;
        insts.len() <= MAX_STEPS
            && !insts.iter().any(|&inst| self.func().effects(self.func()[inst].op).intersects(stops))
    }

    /// Whether a store may give its bytes another type than the store before it or the load of its
    /// value did. Loads of the new type could then step over the write that made those bytes.
    pub(in crate::place) fn retypes(&self, store: Value) -> bool {
        let func = self.func();
        let is = |code, inst: Value| func.code(inst) == code && func.arg(inst, 0) == func.arg(store, 0);
        let has_same_tag = |other| self.access(other).tag == self.access(store).tag;
        match self.state_of(store) {
            _ if func.code(store) != Opcode::Store => true,
            Some(last) if is(Opcode::Store, last) => self.access(last).tag.is_some() && !has_same_tag(last),
            _ => !is(Opcode::Load, func.arg(store, 1)) || !has_same_tag(func.arg(store, 1)),
        }
    }

    /// Whether nothing can ever read what a store, a block write or a lifetime marker leaves behind.
    pub(in crate::place) fn is_overwritten(&self, write: Value) -> bool {
        let func = self.func();
        let role = |inst: Value| func.shape(func[inst].op).map(|shape| shape.role);
        let last_operand = |inst: Value| func.arg(inst, func[inst].args.len() - 1);
        let access = match role(write) {
            None if func.code(write) == Opcode::Store => self.access(write),
            Some(Role::MemoryBlock) => self.access_through(func[write].args[1], None),
            Some(Role::LifetimeStart | Role::LifetimeEnd) => self.access_through(last_operand(write), None),
            _ => return false,
        };
        let local = access.object.filter(|&object| func.code(object) == Opcode::Alloca);
        if local.is_some_and(|object| !self.is(object, Marks::CAPTURED | Marks::READ)) {
            return true;
        }
        if func.code(write) != Opcode::Store {
            return false;
        }
        for &inst in self.after(write).unwrap_or_default().iter().take(MAX_STEPS) {
            match (func.code(inst), role(inst)) {
                (Opcode::Store, _) if self.access(inst).covers(&access) => return true,
                (_, Some(Role::LifetimeEnd)) if local == Some(last_operand(inst)) && func[inst].args.len() == 2 => {
                    return true;
                }
                (Opcode::Ret, _) => return local.is_some(),
                _ if !self.passes_through(&[inst]) || self.may_touch(inst, &access, false) => return false,
                _ => {}
            }
        }
        false
    }
}
