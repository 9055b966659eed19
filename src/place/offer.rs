//! Gathers the alternatives that extraction chooses among.

use smallvec::SmallVec;

use super::{Marks, Reroute, Scene, Split};
use crate::draft::Stale;
use crate::ir::{Opcode, Traits, Value};
use crate::rewrite::{RuleId, Stage};

/// New instructions get alternatives of their own, this many for each instruction of the input.
const MAX_EXPLORED: usize = 24;

/// One way to change the function.
pub(crate) struct Offer {
    /// The rule that found it; `None` if the e-graph did by congruence alone.
    pub rule: Option<RuleId>,
    pub change: Change,
}

pub(crate) enum Change {
    /// `new` stands for all of `old`, which happens to all of them or to none.
    Value {
        old: SmallVec<[Value; 1]>,
        new: Value,
    },
    /// Each second value stands for its first, likewise.
    Values(Vec<(Value, Value)>),
    Control(Box<Reroute>),
    Split(Box<Split>),
}

impl Change {
    /// The values that it replaces, each with what takes its place.
    pub fn replacements(&self) -> SmallVec<[(Value, Value); 1]> {
        match self {
            Change::Value { old, new } => old.iter().map(|&old| (old, *new)).collect(),
            Change::Values(pairs) => pairs[..].into(),
            Change::Control(_) | Change::Split(_) => SmallVec::new(),
        }
    }
}

impl Scene<'_, '_> {
    pub fn offer(&mut self) {
        let mut changed = Vec::new();
        self.draft.func.drop_unneeded(self.cfg, |inst, is_gone| {
            self.sites[inst].marks.set(Marks::PRESENT, !is_gone);
            changed.push(inst);
        });
        self.draft.touch_all(changed, Stale::TIDY);
        self.count_uses();
        self.unexplored.clear();
        let blocks = std::mem::take(&mut self.active);
        for &block in &blocks {
            if let Some(join) = self
                .entry_state(block)
                .filter(|&state| self.func()[state].block == block && self.func()[block].preds.len() > 1)
            {
                self.offer_rule_results(Stage::EffectOffer, join);
                self.explore();
            }
            for index in 0..self.func()[block].insts.len() {
                let inst = self.func()[block].insts[index];
                if !self.is(inst, Marks::SEALED)
                    && !self.func().code(inst).is(Traits::TERMINATOR)
                    && self.take_stock(inst)
                {
                    self.offer_for(inst);
                    self.explore();
                }
            }
        }
        for &block in &blocks {
            if self.take_stock_of_exit(block) {
                self.offer_control(block);
            }
        }
        self.offer_pools();
        self.offer_splits();
    }

    /// Gives the instructions that offers have just made alternatives of their own.
    pub(super) fn explore(&mut self) {
        let mut next = 0;
        while let Some(&inst) = self.unexplored.get(next) {
            next += 1;
            if next <= MAX_EXPLORED && !self.one_step && !self.is_effect(inst)
                || self.func().code(inst) == Opcode::Lookup
            {
                self.offer_for(inst);
            }
        }
        self.unexplored.clear();
    }

    fn offer_for(&mut self, inst: Value) {
        if self.is_effect(inst) {
            return self.offer_rule_results(Stage::EffectOffer, inst);
        }
        for (new, rule) in self.alternatives(inst) {
            if rule.is_some() || self.shares() {
                self.offers.push(Offer { rule, change: Change::Value { old: [inst].into(), new } });
            }
        }
        self.offer_rule_results(Stage::ValueOffer, inst);
    }

    fn offer_rule_results(&mut self, stage: Stage, inst: Value) {
        self.place = self.place_of(inst);
        self.each_result(stage, inst, &mut |scene, new, rule| {
            let displaced = std::mem::take(&mut scene.displaced);
            if scene.has_web() {
                scene.offer_web(rule, inst, new);
            } else if stage == Stage::ValueOffer || !displaced.is_empty() {
                // An effect can only be moved, and what it leaves behind has to go with it.
                let old = if displaced.is_empty() { [inst].into() } else { displaced.into() };
                scene.offers.push(Offer { rule: Some(rule.id), change: Change::Value { old, new } });
            }
            false
        });
    }
}
