//! Keeps debug records in step with the code. They take no part in optimizing it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::collections::IndexSet;
use crate::ir::{Cfg, Function, Opcode, Traits, Value};

/// The instruction that followed each one in the input, where a record moves if its own is gone.
pub(crate) struct Anchors(SecondaryMap<Value, PackedOption<Value>>);

impl Anchors {
    pub fn new(func: &Function) -> Anchors {
        let mut next = SecondaryMap::new();
        for &block in func.layout.iter().filter(|_| !func.debug_records.is_empty()) {
            func[block].insts.windows(2).for_each(|pair| next[pair[0]] = pair[1].into());
        }
        Anchors(next)
    }

    /// Moves each record to an instruction that is still there, and lets it describe only values
    /// that exist at that point. A record whose block is gone goes too.
    pub fn restore(mut self, func: &mut Function) {
        if func.debug_records.is_empty() {
            return;
        }
        let cfg = Cfg::new(func);
        let mut positions = SecondaryMap::<Value, Option<usize>>::new();
        func.instructions().enumerate().for_each(|(position, inst)| positions[inst] = Some(position));
        let mut records = std::mem::take(&mut func.debug_records);
        records.retain_mut(|record| {
            let Some(before) = self.survivor(func, &positions, record.before) else { return false };
            record.before = before;
            for arg in &mut record.args {
                let value = func.resolve(*arg);
                let (block, here) = (func[value].block, func[before].block);
                let comes_first =
                    if block == here { positions[value] < positions[before] } else { cfg.dominates(block, here) };
                let is_there = func.code(value).is(Traits::LEAF) || positions[value].is_some() && comes_first;
                *arg = if is_there { value } else { func.constant(Opcode::Poison, func[*arg].ty) };
            }
            true
        });
        func.debug_records = records;
    }

    fn survivor(
        &mut self,
        func: &Function,
        positions: &SecondaryMap<Value, Option<usize>>,
        anchor: Value,
    ) -> Option<Value> {
        // A terminator that was replaced has become a copy of what took its place.
        let heir =
            |inst: Value| (func.code(inst) == Opcode::Copy && func[inst].ty.is_void()).then(|| func[inst].args[0]);
        let mut gone = IndexSet::default();
        let mut at = Some(anchor);
        while let Some(inst) = at.filter(|&inst| positions[inst].is_none()) {
            // An effect that was dropped is a copy of an earlier one, so the way may lead in a circle.
            at = if gone.insert(inst) { self.0[inst].expand().or_else(|| heir(inst)) } else { None };
        }
        // The next record that comes this way takes one step.
        if let Some(last) = at.or_else(|| gone.pop()) {
            gone.into_iter().for_each(|inst| self.0[inst] = last.into());
        }
        at.filter(|&inst| func.code(inst) != Opcode::Phi && func.pad(func[inst].block) != Some(inst))
    }
}
