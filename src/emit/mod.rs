//! Turns a choice of offers back into a function.

mod debug;
mod finish;
mod repair;
mod reroute;
mod split;
mod sweep;

pub(crate) use self::debug::Anchors;
use crate::choose::Choice;
use crate::collections::IndexSet;
use crate::draft::Stale;
use crate::ir::{Block, Opcode, Traits, Value};
use crate::place::{Change, Marks, Redefinitions, Scene};

impl Scene<'_, '_> {
    /// Takes the chosen offers. Returns the values that now have several definitions, each with one
    /// of its copies; [`Draft::sweep`](crate::draft::Draft::sweep) finishes the work.
    pub fn emit(mut self, choice: &Choice) -> Redefinitions {
        let func = &mut self.draft.func;
        // A new phi that gives way to an alternative has no claim on its block, whose edges may change.
        let replaced = choice.offers.iter().flat_map(|&index| match &self.offers[index].change {
            Change::Value { old, .. } => &old[..],
            Change::Values(_) | Change::Control(_) | Change::Split(_) => &[],
        });
        let replaced: IndexSet<Value> = replaced.copied().collect();
        let (phis, others): (Vec<Value>, Vec<Value>) =
            choice.values.iter().partition(|&value| func.code(*value) == Opcode::Phi && !replaced.contains(value));
        // New phis go in first, so that their inputs follow any edges that are removed.
        for &phi in phis.iter().filter(|&&phi| !self.sites[phi].marks.contains(Marks::PRIVATE)) {
            let block = func[phi].block;
            let end = func.phis(block).len();
            func[block].insts.insert(end, phi);
        }
        let mut redefinitions = Vec::new();
        let mut touched: IndexSet<Block> = choice.values.iter().map(|&value| func[value].block).collect();
        for offer in choice.offers.iter().map(|&index| &self.offers[index]) {
            self.draft.record(offer.rule);
            if let Change::Control(reroute) = &offer.change {
                self.draft.commit(reroute, &self.new_edges, &self.shared_blocks);
                redefinitions.extend(reroute.passages.iter().flat_map(|passage| &passage.redefinitions));
            } else if let Change::Split(split) = &offer.change {
                redefinitions.extend(self.draft.split_header(split));
            }
        }
        for value in others {
            let block = self.draft.func[value].block;
            self.draft.func[block].insts.push(value);
        }
        for offer in choice.offers.iter().map(|&index| &self.offers[index]) {
            for (old, new) in offer.change.replacements() {
                let func = &mut self.draft.func;
                if self.sites[new].marks.contains(Marks::NEW) && func[old].ty == func[new].ty {
                    func[new].name = func[new].name.or(func[old].name);
                }
                touched.insert(func[old].block);
                self.draft.alias(old, new);
            }
        }
        touched.into_iter().for_each(|block| self.put_in_order(block));
        self.weaken();
        redefinitions
    }

    fn put_in_order(&mut self, block: Block) {
        let func = &mut self.draft.func;
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.sort_by_key(|&inst| {
            let stage = match func.code(inst) {
                Opcode::Phi => 0,
                Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchPad => 1,
                code => 2 + u8::from(code.is(Traits::TERMINATOR)),
            };
            (stage, self.sites[inst].position)
        });
        // An effect of a new exit was there already.
        insts.dedup();
        func[block].insts = insts;
        self.draft.touch(block, Stale::all());
    }

    fn weaken(&mut self) {
        for &(value, twin) in &self.weakenings {
            let func = &mut self.draft.func;
            let mut data = func[value].clone();
            func.keep_common(&mut data, twin);
            if (data.flags, data.attachments) != (func[value].flags, func[value].attachments) {
                (func[value].flags, func[value].attachments) = (data.flags, data.attachments);
                let block = func[twin].block;
                self.draft.stale[block] |= Stale::ROUND;
                self.draft.changes += 1;
            }
        }
    }
}
