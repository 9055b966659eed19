//! `(carried x)`: phis that hold a function of the phi being rewritten, and of the phis that feed it.

use crate::collections::{HashMap, IndexMap};
use crate::ir::{Args, Edge, Opcode, Traits, Value, ValueData};
use crate::place::{Change, Marks, Offer, Place, Scene};
use crate::rewrite::{Match, Ref, Rule, Term};

/// A web has at most this many phis, with this many inputs in all.
const MAX_PHIS: usize = 32;
const MAX_INPUTS: usize = 512;
/// Of the values that supply a class, this many are compared with what a phi carries.
const MAX_SUPPLIERS: usize = 32;

/// What the result being built carries.
#[derive(Default)]
pub(in crate::place) struct Web {
    /// The phis that have carriers.
    phis: Vec<Value>,
    /// The new phi for each term that is carried.
    carriers: HashMap<Value, Value>,
    /// The instructions that compute such a term, each with its carrier.
    relieved: IndexMap<Value, Value>,
}

pub(in crate::place) fn build(matched: &mut Match<Scene>, term: &Term) -> Option<Ref> {
    let phi = matched.world.place.anchor;
    let place = matched.world.first_place_for(phi).filter(|_| matched.world.func().code(phi) == Opcode::Phi)?;
    let outer = std::mem::replace(&mut matched.world.place, place);
    let model = matched.build(term).map(Value::from_u32);
    let scene = &mut *matched.world;
    scene.place = outer;
    let known = scene.web.carriers.get(&model?).copied();
    known.or_else(|| scene.carry(phi, model?)).map(Value::as_u32)
}

impl Scene<'_, '_> {
    /// A new phi beside `root` that equals `model`, which is computed from `root`.
    fn carry(&mut self, root: Value, model: Value) -> Option<Value> {
        if !self.is(model, Marks::NEW) || !self.is_function_of(model, root) || self.computing(model).is_empty() {
            return None;
        }
        let mut carriers = IndexMap::default();
        for phi in self.feeders(root)? {
            let data = ValueData {
                location: self.func()[phi].location,
                ..ValueData::new(Opcode::Phi, self.func()[model].ty, &[])
            };
            let carrier = self.at(Place::before(phi), |this| this.append(data))?;
            self.mark(carrier, Marks::CARRIER);
            carriers.insert(phi, carrier);
        }
        let mut inputs: Vec<Args> = Vec::new();
        for &phi in carriers.keys() {
            let (edges, args) = (self.func()[self.func()[phi].block].preds.clone(), self.args(phi));
            let input = |(edge, input)| {
                carriers.get(&input).copied().or_else(|| self.substitute_for_edge(model, root, input, edge))
            };
            inputs.push(edges.into_iter().zip(args).map(input).collect::<Option<_>>()?);
        }
        let substitute =
            |this: &mut Self, phi| this.at(this.first_place_for(phi)?, |this| this.substitute(model, root, phi));
        let terms: Vec<Value> = carriers.keys().map(|&phi| substitute(self, phi)).collect::<Option<_>>()?;
        for (((&phi, &carrier), inputs), term) in carriers.iter().zip(inputs).zip(terms) {
            self.draft.func[carrier].args = inputs;
            self.web.relieved.extend(self.computing(term).into_iter().map(|inst| (inst, carrier)));
            self.web.carriers.insert(term, carrier);
            self.web.phis.extend((!self.web.phis.contains(&phi)).then_some(phi));
        }
        Some(carriers[&root])
    }

    /// Whether a value is made of one phi and constants, by new instructions that may run anywhere.
    fn is_function_of(&self, value: Value, phi: Value) -> bool {
        let func = self.func();
        value == phi
            || func.code(value).is(Traits::CONSTANT) && !self.is_trapping_constant(value)
            || self.is(value, Marks::NEW)
                && func.is_pure(func[value].op)
                && self.is_speculatable(value)
                && func[value].args.iter().all(|&arg| self.is_function_of(arg, phi))
    }

    /// A phi and all that reach it through phis.
    fn feeders(&self, root: Value) -> Option<Vec<Value>> {
        let (mut phis, mut next, mut inputs) = (vec![root], 0, 0);
        while let Some(&phi) = phis.get(next) {
            (next, inputs) = (next + 1, inputs + self.func()[phi].args.len());
            (phis.len() <= MAX_PHIS && inputs <= MAX_INPUTS).then_some(())?;
            for input in self.args(phi) {
                if self.func().code(input) == Opcode::Phi && !phis.contains(&input) {
                    phis.push(input);
                }
            }
        }
        Some(phis)
    }

    /// `model` with `new` in the place of `old`, right after `new` unless the edge is rarer.
    fn substitute_for_edge(&mut self, model: Value, old: Value, new: Value, edge: Edge) -> Option<Value> {
        let (func, runs) = (self.func(), &self.draft.runs);
        let home = if func.code(new).is(Traits::LEAF) { func.entry() } else { func[new].block };
        let early = self.first_place_for(new).filter(|_| runs[home] <= runs[func[edge].from]);
        let place = early.unwrap_or(Place::before(func.terminator(func[edge].from)));
        self.at(place, |this| this.substitute(model, old, new))
    }

    fn substitute(&mut self, model: Value, old: Value, new: Value) -> Option<Value> {
        if model == old || !self.is(model, Marks::NEW) {
            return Some(if model == old { new } else { model });
        }
        let mut data = self.func()[model].clone();
        for arg in &mut data.args {
            *arg = self.substitute(*arg, old, new)?;
        }
        let made = self.make(data)?;
        // The rule that folds constants need not be one of this pass.
        let number = self.known_here(made).and_then(|known| known.as_constant());
        let ty = self.func()[made].ty;
        Some(number.filter(|_| ty.bits().is_some()).map_or(made, |number| self.draft.func.int(ty, number)))
    }

    /// The instructions of the function that do what a new one does, with at least its flags.
    fn computing(&self, term: Value) -> Vec<Value> {
        let class = self.sites[term].class.filter(|_| self.is(term, Marks::NEW));
        let suppliers = class.iter().flat_map(|&class| self.graph.data(class).suppliers.iter().take(MAX_SUPPLIERS));
        suppliers.copied().filter(|&inst| self.is(inst, Marks::PRESENT) && self.spells(inst, term)).collect()
    }

    fn spells(&self, inst: Value, term: Value) -> bool {
        let (ours, theirs) = (&self.func()[inst], &self.func()[term]);
        inst == term
            || self.is(term, Marks::NEW)
                && (ours.op, ours.ty, ours.args.len()) == (theirs.op, theirs.ty, theirs.args.len())
                && ours.flags.contains(theirs.flags)
                && self.args(inst).iter().zip(&theirs.args).all(|(&inst, &term)| self.spells(inst, term))
    }

    pub(in crate::place) fn forget_web(&mut self) {
        if self.has_web() {
            self.web = Web::default();
        }
    }

    /// Whether the result just built has carriers, and so is for [`Scene::offer_web`].
    pub(in crate::place) fn has_web(&self) -> bool {
        !self.web.phis.is_empty()
    }

    /// Offers a rule's result for `root` together with its results for the other phis that have carriers.
    pub(in crate::place) fn offer_web(&mut self, rule: &Rule, root: Value, new: Value) {
        let (phis, terms) = (self.web.phis.clone(), self.web.carriers.len());
        let result = |this: &mut Self, phi: Value| {
            let mut result = None;
            Match::search(this, rule, phi.as_u32(), None, &mut |matched| {
                result = matched.build(&rule.rhs).map(Value::from_u32);
                true
            });
            let fits = |&new: &Value| this.func()[new].ty == this.func()[phi].ty && this.is_available(new, this.place);
            Some((phi, result.filter(|&new| new != phi).filter(fits)?))
        };
        let others = phis.into_iter().filter(|&phi| phi != root);
        let others: Option<Vec<_>> = others.map(|phi| self.at(Place::before(phi), |this| result(this, phi))).collect();
        let web = std::mem::take(&mut self.web);
        if let Some(others) = others.filter(|_| web.carriers.len() == terms) {
            let pairs = [(root, new)].into_iter().chain(others).chain(web.relieved).collect();
            self.offers.push(Offer { rule: Some(rule.id), change: Change::Values(pairs) });
        }
    }
}
