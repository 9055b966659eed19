//! The record of which rules fired, and which of those firings a change rests on.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::RuleStats;
use crate::Rules;
use crate::collections::HashMap;
use crate::rewrite::{Ref, Rule, RuleId};

/// The firing behind a change is looked for among this many of its rule's latest.
const MAX_LOOK_BACK: usize = 4096;

pub type Watcher = Rc<RefCell<Watch>>;

/// What a world of the matcher tells a [`Watch`].
pub trait Witness {
    /// How many nodes or values there are. A new one has the next number.
    fn size(&self) -> usize;
    /// How many unions or offers there have been.
    fn results(&self) -> usize;
}

/// One match of a rule's pattern.
pub struct Firing {
    pub rule: RuleId,
    pub unites: bool,
    /// The node, value or edge at the root.
    pub subject: Ref,
    /// Whether its result was united, offered or taken.
    pub is_fruitful: bool,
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

#[derive(Default)]
pub struct Watch {
    pub stats: Vec<RuleStats>,
    /// The firings since the last choice.
    pub firings: Vec<Firing>,
    by_rule: HashMap<RuleId, Vec<usize>>,
    /// The firing that made each e-node.
    makers: HashMap<Ref, usize>,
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
        let sources = taken_apart.chain([subject]).filter(|_| rule.unites).filter_map(|node| self.maker(node));
        let (sources, helpers) = (sources.collect(), SmallVec::new());
        self.open.push((self.firings.len(), world.size(), world.results()));
        self.firings.push(Firing { rule: rule.id, unites: rule.unites, subject, is_fruitful: false, sources, helpers });
    }

    /// Ends the innermost firing. `outcome` is whether its result ended the search, if its guards held.
    pub fn close(&mut self, outcome: Option<bool>, world: &impl Witness) {
        let Some((index, size, results)) = self.open.pop() else { return };
        let Some(is_final) = outcome else {
            return self.firings.truncate(self.firings.len() - usize::from(index + 1 == self.firings.len()));
        };
        let firing = &mut self.firings[index];
        firing.is_fruitful = is_final || world.results() > results;
        self.stats[firing.rule.0 as usize].matches += 1;
        self.by_rule.entry(firing.rule).or_default().push(index);
        match firing.unites {
            true => (size..world.size()).for_each(|node| _ = self.makers.entry(node as Ref).or_insert(index)),
            false => self.offerers.extend((results..world.results()).map(|offer| (offer, index))),
        }
        if let Some(&(outer, ..)) = self.open.last().filter(|_| is_final) {
            self.firings[outer].helpers.push(index);
        }
    }

    pub fn maker(&self, node: Ref) -> Option<usize> {
        self.makers.get(&node).copied()
    }

    pub fn offerer(&self, offer: usize) -> Option<usize> {
        self.offerers.get(&offer).copied()
    }

    /// The latest firing of a rule that passes a test.
    pub fn latest(&self, rule: RuleId, test: impl Fn(&Firing) -> bool) -> Option<usize> {
        self.by_rule.get(&rule)?.iter().rev().take(MAX_LOOK_BACK).copied().find(|&index| test(&self.firings[index]))
    }

    /// Counts a change that `rule` has made by these firings. Returns them and all that they rest on, in order.
    pub fn credit(&mut self, rule: Option<RuleId>, mut pending: Vec<usize>) -> BTreeSet<usize> {
        let mut chain = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if chain.insert(index) {
                pending.extend(self.firings[index].sources.iter().chain(&self.firings[index].helpers));
            }
        }
        let rules: BTreeSet<RuleId> = chain.iter().map(|&index| self.firings[index].rule).chain(rule).collect();
        rules.iter().for_each(|rule| self.stats[rule.0 as usize].reached += 1);
        chain
    }

    /// Forgets the firings, whose nodes and offers are gone with their round.
    pub fn end_round(&mut self) {
        self.firings.clear();
        self.by_rule.clear();
        self.makers.clear();
        self.offerers.clear();
    }
}
