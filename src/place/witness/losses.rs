//! What became of the firings of a rule that no change rests on.

use phisat_extract::{Cost, CostModel, Extractor, Local, Node, Problem};

use crate::choose::{Choice, Formulation};
use crate::collections::HashMap;
use crate::explain::{Fate, Firing, Watch};
use crate::graph::Id;
use crate::ir::{Edge, Value};
use crate::place::{Change, Marks, Offer, Root, Scene};

/// In each round, this many offers that have lost are priced, for each takes an extraction of its own.
const MAX_PRICED: usize = 64;
/// A reward that no cost outweighs.
const BRIBE: Cost = 1 << 50;

impl Scene<'_, '_> {
    pub(super) fn tell_losses(
        &mut self,
        watch: &mut Watch,
        choice: &Choice,
        model: &dyn CostModel,
        extractor: &dyn Extractor,
    ) {
        let Some((rule, focus)) = watch.inquiry.as_ref().map(|it| (it.rule, it.focus.clone())) else { return };
        let is_here = |firing: &Firing| firing.link.as_ref().is_some_and(|link| link.site.mentions(focus.as_deref()));
        let is_asked = |firing: &Firing| firing.rule == rule && !firing.is_credited && is_here(firing);
        let mut lost: Vec<(usize, usize)> = Vec::new();
        for offer in (0..self.offers.len()).filter(|offer| choice.offers.binary_search(offer).is_err()) {
            let chain = watch.chain(self.firings_of_offer(watch, offer));
            lost.extend(chain.into_iter().filter(|&it| is_asked(&watch.firings[it])).map(|firing| (firing, offer)));
        }
        let costs = self.price(lost.iter().map(|lost| lost.1).take(MAX_PRICED), model, extractor);
        let chosen: HashMap<_, _> = choice.offers.iter().map(|&offer| (self.subject(offer), offer)).collect();
        let mut fates = Vec::new();
        for &(firing, offer) in &lost {
            let names = watch.names.get_or_insert_default();
            let summary = self.step_of(names, &self.offers[offer].change).summary;
            let winner = chosen.get(&self.subject(offer)).map(|&index| {
                let Offer { rule, change } = &self.offers[index];
                let by = rule.map(|rule| format!(", by {}", self.draft.rules.info(rule).name)).unwrap_or_default();
                self.step_of(names, change).summary + &by
            });
            fates.push((firing, Fate::Lost { offer: summary, winner, costs: costs.get(&offer).copied() }));
        }
        for (index, firing) in watch.firings.iter().enumerate().filter(|(_, it)| is_asked(it) && it.is_fruitful) {
            let why = self.why_unoffered(watch, index, firing).to_owned();
            fates.push((index, Fate::Barren { span: None, why, has_result: true }));
        }
        for (firing, fate) in fates {
            if let Some((inquiry, link)) = watch.inquiry.as_mut().zip(watch.firings[firing].link.as_ref()) {
                inquiry.note(link.site.clone(), fate);
            }
        }
    }

    /// The instruction or else the edge that an offer replaces.
    fn subject(&self, offer: usize) -> Result<Value, Edge> {
        match &self.offers[offer].change {
            Change::Value { old, .. } => Ok(old[0]),
            Change::Values(pairs) => Ok(pairs[0].0),
            Change::Split(split) => Err(split.entries[0].0),
            Change::Control(reroute) => match reroute.root {
                Root::Exit(block, _) => Ok(self.func().terminator(block)),
                Root::Edge(edge, _) | Root::Splice(edge) => Err(edge),
            },
        }
    }

    fn why_unoffered(&mut self, watch: &Watch, index: usize, firing: &Firing) -> &'static str {
        const UNUSED: &str = "it rewrote a part of another rule's result, and that was not offered";
        if !firing.unites {
            return UNUSED;
        }
        let data = self.graph.data(Id::from(firing.subject as usize));
        let made = data.forms.iter().copied().find(|&form| watch.maker(usize::from(form) as u32) == Some(index));
        let inst = data.suppliers.iter().rev().copied().find(|&inst| self.is(inst, Marks::PRESENT));
        match (inst, made) {
            (None, _) => UNUSED,
            (Some(inst), Some(form)) => self.refusal(inst, form).unwrap_or("another rule has offered the same result"),
            (Some(_), None) => {
                "the value that it found is not available there, or could be poison where the original is not"
            }
        }
    }

    /// For each offer, the cost of the choice that was made and that of the best choice with the offer in it.
    fn price(
        &self,
        offers: impl Iterator<Item = usize>,
        model: &dyn CostModel,
        extractor: &dyn Extractor,
    ) -> HashMap<usize, (Cost, Option<Cost>)> {
        let mut offers = offers.peekable();
        let Some(formulation) = offers.peek().map(|_| Formulation::new(self, model)) else { return HashMap::default() };
        let problem = &formulation.problem;
        let Some(chosen) = extractor.extract(problem) else { return HashMap::default() };
        let with = |offer: usize| forced(problem, formulation.offered.iter().find(|offered| offered.1 == offer)?.0);
        offers.map(|offer| (offer, (chosen.cost, with(offer)))).collect()
    }
}

/// The cost of the best solution that local search finds once a node is rewarded.
fn forced(problem: &Problem, node: Node) -> Option<Cost> {
    let mut bribed = problem.clone();
    bribed.set_cost(node, problem.cost(node) - BRIBE);
    let solution = Local.extract(&bribed)?;
    solution.active.contains(&Some(node)).then(|| solution.cost + BRIBE)
}
