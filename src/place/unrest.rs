//! Spares the instructions that have not changed since their last offers from getting them again.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

use super::{Marks, Scene};
use crate::ir::{Block, Traits, Value};

/// A change concerns an instruction and its users, to this depth in all.
const REACH: u8 = 3;
/// Beyond this many uses, no offer depends on how many there are.
const MANY_USES: u32 = 4;
/// A terminator with more labels than this always gets offers.
const MANY_EXITS: usize = 8;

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

    /// Likewise for how a block ends, together with the blocks that it leads to.
    pub(super) fn take_stock_of_exit(&mut self, block: Block) -> bool {
        let (func, mut hasher) = (self.func(), FxBuildHasher.build_hasher());
        if !self.draft.is_thrifty || func[block].exits.len() > MANY_EXITS {
            return true;
        }
        let mut is_restless = false;
        for near in func[block].exits.iter().map(|&edge| func[edge].to).chain([block]) {
            let (data, exit) = (&func[near], func.terminator(near));
            (data.preds.len().min(MANY_USES as usize), data.insts.len(), exit, func[exit].args.first())
                .hash(&mut hasher);
            data.exits.iter().take(MANY_EXITS).for_each(|&edge| func[edge].to.hash(&mut hasher));
            is_restless |= func[exit].args.first().is_some_and(|&arg| self.sites[arg].unrest > 0);
        }
        let (exit, fingerprint) = (func.terminator(block), hasher.finish() as u32 | 1);
        std::mem::replace(&mut self.draft.examined[exit], fingerprint) != fingerprint || is_restless
    }
}
