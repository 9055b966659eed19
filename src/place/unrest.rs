//! Spares the instructions that have not changed since their last offers from getting them again.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Marks, Scene};
use crate::ir::{Traits, Value};

/// A change concerns an instruction and its users, to this depth in all.
const REACH: u8 = 3;
/// Beyond this many uses, no offer depends on how many there are.
const MANY_USES: u32 = 4;

impl Scene<'_, '_> {
    fn fingerprint(&self, inst: Value) -> u32 {
        let data = &self.func()[inst];
        let block = (!data.op.code.is(Traits::PURE)).then_some(data.block);
        let hash = FxBuildHasher.hash_one((&data.args[..], data.flags, block, self.sites[inst].uses.min(MANY_USES)));
        hash as u32 | 1
    }

    /// Marks an instruction as calm if neither it nor an operand nearby has changed.
    pub(super) fn gauge_unrest(&mut self, inst: Value) {
        let last = self.draft.examined[inst];
        let inherited = || self.func()[inst].args.iter().map(|&arg| self.sites[arg].unrest).max().unwrap_or(0);
        let unrest = if last != 0 && last == self.fingerprint(inst) { inherited().saturating_sub(1) } else { REACH };
        self.sites[inst].unrest = unrest;
        self.sites[inst].marks.set(Marks::CALM, unrest == 0);
    }

    /// Notes an instruction as it is now, and says whether it is due for offers.
    pub(super) fn take_stock(&mut self, inst: Value) -> bool {
        if !self.draft.is_thrifty {
            return true;
        }
        let fingerprint = self.fingerprint(inst);
        let is_same = std::mem::replace(&mut self.draft.examined[inst], fingerprint) == fingerprint;
        !is_same || !self.is(inst, Marks::CALM) || self.may_open_arm(inst)
    }
}
