//! The record of which rules fired, and which of those firings a change rests on.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::{Inquiry, Item, Link, Names, RuleStats, Site, Step};
use crate::Rules;
use crate::collections::HashMap;
use crate::ir::{Edge, Value};
use crate::rewrite::{Ref, Rule, RuleId, Sort};

/// The firing behind a change is looked for among this many of its rule's latest.
const MAX_LOOK_BACK: usize = 4096;

pub type Watcher = Rc<RefCell<Watch>>;

/// What a world of the matcher tells a [`Watch`].
pub trait Witness {
    /// How many nodes or values there are. A new one has the next number.
    fn size(&self) -> usize;
    /// How many unions or offers there have been.
    fn results(&self) -> usize;
    /// The nodes of the class of a node.
    fn equals(&self, _node: Ref) -> Vec<Ref> {
        Vec::new()
    }
    /// A value or a class, by its name if it has one.
    fn show(&self, names: &mut Names, value: Ref) -> String;
    /// Likewise, with the ways that it is computed.
    fn define(&self, names: &mut Names, value: Ref) -> String;
    /// The node, value or edge at the root of a match.
    fn site(&self, names: &mut Names, subject: Ref, sort: Sort) -> Site;
    /// The node that has joined the class of `subject` since there were `size` nodes.
    fn gained(&self, _names: &mut Names, _subject: Ref, _size: usize) -> Option<String> {
        None
    }
    /// The facts from which something is known of a value, here or else on a path of edges, whose phis it may cross.
    fn grounds(&mut self, _names: &mut Names, _value: Ref, _path: &[Edge], _crosses: bool) -> Vec<String> {
        Vec::new()
    }
    /// What keeps the target of an edge from being copied.
    fn obstacle(&self, _names: &mut Names, _edge: Edge) -> Option<String> {
        None
    }
}

/// One match of a rule's pattern.
pub struct Firing {
    pub rule: RuleId,
    pub unites: bool,
    /// The node, value or edge at the root.
    pub subject: Ref,
    /// Whether its guards held. If not, it counts only for the nodes that they made.
    holds: bool,
    /// Whether its result was united, offered or taken.
    pub is_fruitful: bool,
    /// Whether a change rests on it.
    pub is_credited: bool,
    /// It in words, if the watch has names.
    pub link: Option<Link>,
    /// The firings that made the nodes that it took apart.
    sources: SmallVec<[usize; 2]>,
    /// The firings that simplified its result while that was built.
    helpers: SmallVec<[usize; 2]>,
}

/// The time and the nodes that some work took.
#[derive(Clone, Copy, Default)]
struct Effort {
    time: Duration,
    nodes: [usize; 2],
}

/// Where a search began.
pub struct Start {
    time: Instant,
    size: usize,
    outer: Effort,
}

/// What a watch has noted of the changes up to some point.
pub struct Credits {
    reached: Vec<u64>,
    steps: usize,
    origins: HashMap<Value, Item>,
    names: Option<Names>,
}

#[derive(Default)]
pub struct Watch {
    pub stats: Vec<RuleStats>,
    pub names: Option<Names>,
    pub inquiry: Option<Inquiry>,
    pub steps: Vec<Step>,
    /// The instruction of the input that each new one goes back to.
    pub origins: HashMap<Value, Item>,
    /// The firings since the last choice.
    pub firings: Vec<Firing>,
    by_rule: HashMap<RuleId, Vec<usize>>,
    /// The firing that made each e-node.
    makers: HashMap<Ref, usize>,
    /// The first firing that united each e-node with something.
    uniters: HashMap<Ref, usize>,
    /// The firing that made each offer.
    offerers: HashMap<usize, usize>,
    /// The firings that are under way, each with the size and the results of its world at its start.
    open: Vec<(usize, usize, usize)>,
    /// What the searches within the current one have taken.
    inner: Effort,
}

impl Watch {
    pub fn new(rules: &Rules) -> Watch {
        Watch { stats: vec![RuleStats::default(); rules.list().len()], ..Watch::default() }
    }

    pub fn share(self) -> Watcher {
        Rc::new(RefCell::new(self))
    }

    pub fn begin_search(&mut self, world: &impl Witness) -> Start {
        Start { size: world.size(), outer: std::mem::take(&mut self.inner), time: Instant::now() }
    }

    pub fn end_search(&mut self, rule: &Rule, world: &impl Witness, Start { time, size, mut outer }: Start) {
        let (time, layer) = (time.elapsed(), usize::from(rule.unites));
        let (stats, nodes) = (&mut self.stats[rule.id.0 as usize], world.size() - size);
        stats.tries += 1;
        stats.time += time.saturating_sub(self.inner.time);
        stats.nodes += (nodes - self.inner.nodes[layer]) as u64;
        outer.time += time;
        outer.nodes[layer] += nodes;
        outer.nodes[1 - layer] += self.inner.nodes[1 - layer];
        self.inner = outer;
    }

    /// Notes that a pattern has matched. Its guards may build things too, so they count as a part of the firing.
    pub fn open(&mut self, rule: &Rule, subject: Ref, taken_apart: impl Iterator<Item = Ref>, world: &impl Witness) {
        // A node that is still without a maker may be a part of a result that is being built.
        let builder = |node: Ref| {
            let mut open = self.open.iter().rev().filter(|open| self.firings[open.0].unites);
            open.find(|open| open.1 <= node as usize).map(|open| open.0)
        };
        let nodes = taken_apart.chain([subject]).filter(|_| rule.unites);
        let sources =
            nodes.flat_map(|node| self.founders(node).chain(self.maker(node).map_or_else(|| builder(node), |_| None)));
        let (sources, helpers) = (sources.collect(), SmallVec::new());
        self.open.push((self.firings.len(), world.size(), world.results()));
        self.firings.push(Firing {
            rule: rule.id,
            unites: rule.unites,
            subject,
            holds: false,
            is_fruitful: false,
            is_credited: false,
            link: None,
            sources,
            helpers,
        });
    }

    /// Ends the innermost firing. `outcome` is whether its result has ended its search, if its guards held.
    pub fn close(&mut self, outcome: Option<bool>, link: Option<Link>, world: &impl Witness) -> bool {
        let (index, size, results) = self.open.pop().expect("a firing is open");
        let Firing { rule, unites, subject, .. } = self.firings[index];
        if unites {
            (size..world.size()).for_each(|node| _ = self.makers.entry(node as Ref).or_insert(index));
        }
        let Some(is_final) = outcome else {
            let is_traceless = size == world.size() && index + 1 == self.firings.len();
            self.firings.truncate(self.firings.len() - usize::from(is_traceless));
            return false;
        };
        let is_fruitful = is_final || world.results() > results;
        let firing = &mut self.firings[index];
        (firing.holds, firing.is_fruitful, firing.link) = (true, is_fruitful, link);
        self.stats[rule.0 as usize].matches += 1;
        self.by_rule.entry(rule).or_default().push(index);
        self.offerers.extend((results..world.results()).filter(|_| !unites).map(|offer| (offer, index)));
        if unites && is_fruitful {
            self.uniters.entry(subject).or_insert(index);
        }
        // Its result may be a node that the guard of another rule has made in vain.
        for node in world.equals(subject).into_iter().filter(|_| is_fruitful) {
            let is_vain = |&maker: &usize| !self.firings[maker].holds && self.open.iter().all(|open| open.0 != maker);
            if let Some(maker) = self.maker(node).filter(is_vain).filter(|_| node != subject) {
                self.firings[index].sources.push(maker);
                self.makers.insert(node, index);
            }
        }
        if let Some(&(outer, ..)) = self.open.last().filter(|_| is_final) {
            self.firings[outer].helpers.push(index);
        }
        is_fruitful
    }

    pub fn maker(&self, node: Ref) -> Option<usize> {
        self.makers.get(&node).copied()
    }

    /// The firings by which an e-node came into its class. One that a guard made in vain got there by a rule of its own.
    pub fn founders(&self, node: Ref) -> impl Iterator<Item = usize> {
        let is_vain = self.maker(node).is_some_and(|maker| !self.firings[maker].holds);
        self.maker(node).into_iter().chain(self.uniters.get(&node).copied().filter(|_| is_vain))
    }

    pub fn offerer(&self, offer: usize) -> Option<usize> {
        self.offerers.get(&offer).copied()
    }

    /// The latest firing of a rule that passes a test.
    pub fn latest(&self, rule: RuleId, test: impl Fn(&Firing) -> bool) -> Option<usize> {
        self.by_rule.get(&rule)?.iter().rev().take(MAX_LOOK_BACK).copied().find(|&index| test(&self.firings[index]))
    }

    /// Some firings and all that they rest on, in order.
    pub fn chain(&self, mut pending: Vec<usize>) -> BTreeSet<usize> {
        let mut chain = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if chain.insert(index) {
                pending.extend(self.firings[index].sources.iter().chain(&self.firings[index].helpers));
            }
        }
        chain.retain(|&index| self.firings[index].holds);
        chain
    }

    /// Counts a change that is made by these firings. `tell` puts it into words, if those are wanted.
    pub fn credit(&mut self, firings: Vec<usize>, tell: impl FnOnce(&mut Names) -> Step) {
        let chain = self.chain(firings);
        let rules: BTreeSet<RuleId> = chain.iter().map(|&index| self.firings[index].rule).collect();
        rules.iter().for_each(|rule| self.stats[rule.0 as usize].reached += 1);
        chain.iter().for_each(|&index| self.firings[index].is_credited = true);
        let Some(mut step) = self.names.as_mut().map(tell) else { return };
        step.chain = chain.iter().filter_map(|&index| self.firings[index].link.clone()).collect();
        let first = step.items[0];
        let origin = if let Item::Value(value) = first { self.origins.get(&value).copied() } else { None };
        self.origins.extend(step.made.iter().map(|&value| (value, origin.unwrap_or(first))));
        step.items.extend(origin);
        if let Some(inquiry) = &mut self.inquiry {
            inquiry.note_step(&step);
        }
        self.steps.push(step);
    }

    pub fn credits(&self) -> Credits {
        let reached = self.stats.iter().map(|stats| stats.reached).collect();
        Credits { reached, steps: self.steps.len(), origins: self.origins.clone(), names: self.names.clone() }
    }

    /// Forgets the changes since then, for they are not kept.
    pub fn go_back_to(&mut self, credits: Credits) {
        self.stats.iter_mut().zip(credits.reached).for_each(|(stats, reached)| stats.reached = reached);
        self.steps.truncate(credits.steps);
        (self.origins, self.names) = (credits.origins, credits.names);
    }

    /// The names and the inquiry, if there is one into this rule.
    pub fn inquiry_into(&mut self, rule: RuleId) -> Option<(&mut Names, &mut Inquiry)> {
        self.names.as_mut().zip(self.inquiry.as_mut().filter(|inquiry| inquiry.rule == rule))
    }

    /// Forgets the firings, whose nodes and offers are gone with their round.
    pub fn end_round(&mut self) {
        self.firings.clear();
        self.by_rule.clear();
        self.makers.clear();
        self.uniters.clear();
        self.offerers.clear();
        self.names.iter_mut().for_each(|names| names.nodes.clear());
    }
}
