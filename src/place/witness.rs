//! What places tell a watcher.

mod losses;
mod steps;
mod words;

use phisat_extract::{CostModel, Extractor};

use super::{Change, Marks, Reroute, Root, Scene};
use crate::choose::Choice;
use crate::collections::IndexSet;
use crate::explain::Watch;
use crate::graph::Id;
use crate::ir::{Edge, Opcode, Value};
use crate::rewrite::{Ref, RuleId};

/// What is about to be done without a choice.
pub(super) enum Event<'e> {
    Lowering(Value),
    Replaced { old: Value, new: Value, rule: Option<RuleId> },
    Operand { inst: Value, old: Value, new: Value, rule: RuleId },
    Tidied { reroute: &'e Reroute, rule: RuleId },
}

impl Scene<'_, '_> {
    #[inline]
    pub(super) fn witness(&self, event: Event) {
        if let Some(watcher) = &self.draft.budget.watcher {
            self.tell(&mut watcher.borrow_mut(), event);
        }
    }

    /// Tells of the offers that are about to be taken, and of those that are not.
    pub fn witness_choice(&mut self, choice: &Choice, model: &dyn CostModel, extractor: &dyn Extractor) {
        let Some(watcher) = self.draft.budget.watcher.clone() else { return };
        let watch = &mut *watcher.borrow_mut();
        for &index in &choice.offers {
            let offer = &self.offers[index];
            watch.credit(self.firings_of_offer(watch, index), |names| self.step_of(names, &offer.change));
        }
        self.tell_losses(watch, choice, model, extractor);
        watch.end_round();
    }

    #[cold]
    fn tell(&self, watch: &mut Watch, event: Event) {
        match event {
            Event::Lowering(inst) => {
                let Some(names) = &mut watch.names else { return };
                names.nodes.insert(self.graph.size(), (!self.is(inst, Marks::NEW)).then_some(inst));
            }
            Event::Replaced { old, new, rule } => {
                watch.credit(self.firings_for(watch, old, new, rule), |names| self.replacement(names, &[old], new));
            }
            Event::Operand { inst, old, new, rule } => {
                let firings = self.firings_for(watch, old, new, Some(rule));
                watch.credit(firings, |names| self.new_operand(names, inst, old, new));
            }
            Event::Tidied { reroute, rule } => {
                watch.credit(self.firings_of_reroute(watch, reroute, rule), |names| self.reroute(names, reroute));
            }
        }
    }

    fn firings_of_offer(&self, watch: &Watch, index: usize) -> Vec<usize> {
        match (watch.offerer(index), &self.offers[index].change, self.offers[index].rule) {
            (Some(firing), ..) => vec![firing],
            (None, Change::Value { old, new }, rule) => self.firings_for(watch, old[0], *new, rule),
            (None, Change::Values(pairs), rule) => self.firings_for(watch, pairs[0].0, pairs[0].1, rule),
            (None, Change::Control(reroute), Some(rule)) => self.firings_of_reroute(watch, reroute, rule),
            (None, Change::Split(split), Some(rule)) => {
                let firing = |entry: &(Edge, usize)| watch.latest(rule, |firing| firing.subject == entry.0.as_u32());
                split.entries.iter().filter_map(firing).collect()
            }
            (None, Change::Control(_) | Change::Split(_), None) => Vec::new(),
        }
    }

    fn firings_of_reroute(&self, watch: &Watch, reroute: &Reroute, rule: RuleId) -> Vec<usize> {
        let func = self.func();
        let subject = match reroute.root {
            Root::Edge(edge, _) => edge.as_u32(),
            Root::Exit(block, _) => func.terminator(block).as_u32(),
            Root::Splice(edge) => func.terminator(func[edge].from).as_u32(),
        };
        watch.latest(rule, |firing| firing.subject == subject).into_iter().collect()
    }

    /// The firings by which `rule` has put `new` in the place of `old`.
    fn firings_for(&self, watch: &Watch, old: Value, new: Value, rule: Option<RuleId>) -> Vec<usize> {
        let class = self.class(old);
        let last = |rule| {
            watch.latest(rule, |firing| match firing.unites {
                true => firing.is_fruitful && Some(self.graph.find(Id::from(firing.subject as usize))) == class,
                false => firing.subject == old.as_u32(),
            })
        };
        let restated = self.restated.filter(|restated| restated.0 == old).map(|restated| restated.1);
        let made = self.new_parts(new).into_iter().filter_map(|part| self.node_of(part));
        let makers = made.flat_map(|node| watch.founders(usize::from(node) as Ref));
        restated.into_iter().chain(rule).filter_map(last).chain(makers).collect()
    }

    fn class(&self, value: Value) -> Option<Id> {
        self.sites[value].class.map(|class| self.graph.find(class))
    }

    /// The new instructions that a value is made of.
    fn new_parts(&self, value: Value) -> IndexSet<Value> {
        let (mut parts, mut pending) = (IndexSet::default(), vec![value]);
        while let Some(value) = pending.pop() {
            if self.is(value, Marks::NEW) && parts.insert(value) {
                pending.extend(&self.func()[value].args);
            }
        }
        parts
    }

    /// The node that a new instruction spells out.
    fn node_of(&self, inst: Value) -> Option<Id> {
        let data = &self.func()[inst];
        let is_alike = |&form: &Id| {
            let op = self.graph.node(form).op;
            op == data.op || op.mirrored() == Some(data.op) || op.code == Opcode::Phi && data.op.code == Opcode::Phi
        };
        let operands: Vec<Id> = data.args.iter().take(8).filter_map(|&arg| self.class(arg)).collect();
        let shared = |&form: &Id| self.graph.operands(form).take(8).filter(|class| operands.contains(class)).count();
        self.graph.data(self.class(inst)?).forms.iter().copied().filter(is_alike).max_by_key(shared)
    }
}
