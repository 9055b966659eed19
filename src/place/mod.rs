//! Places: the instructions, edges and terminators of a function, under LLVM's own semantics.
//!
//! The e-graph says which terms are equal. This layer knows where each is computed, with which
//! flags, and what branches have shown there. It lowers the function, applies the rules that hold
//! only at a place, and turns both kinds of result into [`Offer`]s: concrete alternatives, each
//! checked to refine what it would replace. An alternative that needs no new instruction is not
//! offered but taken at once.

mod census;
pub(crate) mod control;
mod facts;
mod lower;
mod offer;
mod screen;
mod site;
mod unrest;
mod value;
mod witness;
mod words;
mod world;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

pub(crate) use self::control::{BlockCopy, NewEdge, NewExit, Passage, Redefinitions, Reroute, Root, Split};
pub(crate) use self::offer::{Change, Offer};
use self::site::Place;
pub(crate) use self::site::{Marks, Site};
use crate::collections::HashMap;
use crate::draft::Draft;
use crate::graph::{Graph, Saturator};
use crate::ir::{Args, Block, Cfg, Edge, Flags, Op, Type, Value};
use crate::rewrite::Phase;

/// All that is known and offered in one round, during which the CFG stands still.
pub(crate) struct Scene<'s, 'a> {
    pub draft: &'s mut Draft<'a>,
    pub cfg: &'s Cfg,
    pub sites: SecondaryMap<Value, Site>,
    pub offers: Vec<Offer>,
    /// The inputs and origins of the edges that offers would add.
    pub new_edges: HashMap<Edge, NewEdge>,
    /// The copies of blocks that several offers lead into. Their `insts` are their phis.
    pub shared_blocks: HashMap<Block, NewExit>,
    /// Instructions to strip of flags and metadata, down to those of a twin, so that the next round
    /// can share them. Until this round ends, what is known of them rests on what they carry now.
    pub weakenings: Vec<(Value, Value)>,
    /// See [`Options::one_step`](crate::Options::one_step).
    pub one_step: bool,
    pub graph: Graph,
    /// The blocks that rules are applied to in this round, in dominator order.
    active: Vec<Block>,
    facts: facts::Facts,
    /// The state at the end of each block.
    end_states: SecondaryMap<Block, PackedOption<Value>>,
    /// What the instructions of each block tell the index of rules, once it has asked.
    contents_hints: SecondaryMap<Block, Option<crate::rewrite::Hints>>,
    /// Where the rule being applied stands.
    place: Place,
    /// The new instructions that offers may share.
    made: HashMap<(Op, Type, Args, Flags, Block), Value>,
    /// New instructions that have yet to be given alternatives of their own.
    unexplored: Vec<Value>,
    /// The instructions that the result being built would do the work of.
    displaced: Vec<Value>,
    web: value::carry::Web,
    /// The last load that a rule has given an earlier state. The rule counts as used if the load then goes.
    restated: Option<(Value, crate::rewrite::RuleId)>,
    builder: control::Builder,
    /// Whether the CFG is being changed, so that only what is plain from the instructions counts.
    tidying: bool,
    /// How many new instructions are being simplified, each for the one before.
    nesting: u32,
}

impl<'s, 'a> Scene<'s, 'a> {
    pub fn new(draft: &'s mut Draft<'a>, cfg: &'s Cfg) -> Scene<'s, 'a> {
        let mut sites = SecondaryMap::with_capacity(draft.func.values.len() * 5 / 4);
        sites.resize(draft.func.values.len());
        let start = draft.func[draft.func.entry()].insts[0];
        Scene {
            draft,
            cfg,
            sites,
            offers: Vec::new(),
            new_edges: HashMap::default(),
            shared_blocks: HashMap::default(),
            weakenings: Vec::new(),
            one_step: false,
            graph: Graph::default(),
            active: Vec::new(),
            facts: facts::Facts::default(),
            end_states: SecondaryMap::new(),
            contents_hints: SecondaryMap::new(),
            place: Place::before(start),
            made: HashMap::default(),
            unexplored: Vec::new(),
            displaced: Vec::new(),
            web: Default::default(),
            restated: None,
            builder: control::Builder::default(),
            tidying: false,
            nesting: 0,
        }
    }

    /// Frees what only offers needed, for extraction to use, unless someone is watching.
    pub fn release_graph(&mut self) {
        if self.draft.trail.is_none() && self.draft.budget.watcher.is_none() {
            (self.graph, self.facts, self.made) = Default::default();
        }
    }

    /// The e-graph, ready for rules.
    pub fn saturator(&mut self) -> Saturator<'_> {
        let Draft { func, rules, budget, .. } = self.draft;
        Saturator {
            graph: &mut self.graph,
            func,
            cfg: self.cfg,
            rules,
            budget,
            depth: 0,
            one_step: self.one_step,
            fuel: 0,
            translating: false,
            cause: None,
        }
    }

    /// Whether an instruction that repeats another gives way to it. In finished code it may be there to spare a register.
    fn shares(&self) -> bool {
        matches!(self.draft.rules.phase(), Phase::Always | Phase::Size)
    }

    #[inline]
    pub fn func(&self) -> &crate::ir::Function {
        &self.draft.func
    }
}
