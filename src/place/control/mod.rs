//! Rules about edges and terminators.
//!
//! The result of such a rule is built beside the CFG, as a [`Reroute`]: new terminators and edges,
//! and copies of the blocks that it passes through.

mod build;
mod copy;
mod exits;
mod obstacle;
mod patterns;
mod pool;
mod shared;
mod split;
mod tail;
mod tidy;
mod twin;

use smallvec::SmallVec;

pub(super) use self::patterns::{judge_form, match_form};
pub(crate) use self::split::{BlockCopy, Split};
use super::{Change, Marks, Offer, Place, Scene};
use crate::collections::{HashMap, IndexMap};
use crate::ir::{Args, Block, Edge, Function, Role, Value};
use crate::rewrite::{Hints, Match, RuleId, Stage};

type Edges = SmallVec<[Edge; 4]>;

/// An edge that is not yet in the CFG.
#[derive(Clone, Debug, Default)]
pub(crate) struct NewEdge {
    /// The input for each phi of its target.
    pub inputs: Args,
    /// The edges of the CFG whose place it takes, each with the flow that it takes over.
    pub origins: SmallVec<[(Edge, f32); 1]>,
}

/// A new way for a block to end.
#[derive(Debug)]
pub(crate) struct NewExit {
    pub terminator: Value,
    pub edges: Edges,
    /// The effects that run before it, used or not.
    pub effects: Vec<Value>,
}

#[derive(Debug)]
pub(crate) enum Root {
    /// The block is to end in another way.
    Exit(Block, NewExit),
    /// The first edge is to lead where the second does.
    Edge(Edge, Edge),
    /// The block that the edge enters is to become the end of the one that it leaves.
    Splice(Edge),
}

/// A block that a reroute runs a copy of.
#[derive(Debug)]
pub(crate) struct Passage {
    pub block: Block,
    /// The edge by which it would have been entered.
    pub edge: Edge,
    /// How often the copy runs in its stead.
    pub flow: f32,
    /// The block that holds the copy.
    pub host: Option<Block>,
    /// The copy, if other reroutes may lead into it too.
    pub shared: Option<Block>,
    pub redefinitions: Redefinitions,
}

/// The values of a block that are used further on, each with a copy that will reach those uses too.
pub(crate) type Redefinitions = Vec<(Value, Value)>;

/// A change to the CFG.
#[derive(Debug)]
pub(crate) struct Reroute {
    pub root: Root,
    pub blocks: Vec<(Block, NewExit)>,
    pub passages: Vec<Passage>,
    /// The invoke that ended the root block, and the instruction that takes over its result.
    pub result: Option<(Value, Value)>,
    /// The end of the root block, if a shared block takes it over.
    pub pooled: Option<pool::Pooled>,
}

impl Reroute {
    /// The block that it starts in.
    pub fn origin(&self, func: &Function) -> Block {
        match self.root {
            Root::Exit(block, _) => block,
            Root::Edge(edge, _) | Root::Splice(edge) => func[edge].from,
        }
    }
}

/// A block whose copy is being built.
struct Frame {
    edge: Edge,
    place: Place,
    /// The share of the block's runs that the copy takes.
    share: f32,
    /// Whether the copy runs where the block might not have.
    is_speculative: bool,
    copies: HashMap<Value, Value>,
}

/// The reroute under construction.
#[derive(Default)]
pub(super) struct Builder {
    frames: Vec<Frame>,
    blocks: Vec<(Block, NewExit)>,
    passages: Vec<Passage>,
    result: Option<(Value, Value)>,
    /// The effects of the block being built.
    effects: Vec<Value>,
    /// The state that they lead to.
    pub state: Option<Value>,
    /// The effects that the pattern has matched with `do`, which copies leave out.
    consumed: Vec<Value>,
    /// The one copy of a block that leaves by an edge, if there can be one.
    shared: HashMap<Edge, Option<(Block, Redefinitions)>>,
    /// The blocks that may be pooled, by how they end.
    pools: pool::Pools,
    /// Whether a loop has metadata, by its header.
    marked_headers: HashMap<Block, bool>,
    /// The paths through each header, with the rule that found the first.
    splits: IndexMap<Block, (RuleId, split::Paths)>,
    /// A block for each hash of contents.
    twins: HashMap<u64, Block>,
}

impl Builder {
    /// Whether the pattern has left every effect where it is.
    pub fn is_in_order(&self) -> bool {
        self.consumed.is_empty()
    }
}

impl Scene<'_, '_> {
    /// Offers other ways for a block to end, and other ways for its edges to go.
    pub(super) fn offer_control(&mut self, block: Block) {
        let mut offer = |scene: &mut Scene, reroute, rule| {
            scene.offers.push(Offer { rule: Some(rule), change: Change::Control(Box::new(reroute)) });
            false
        };
        self.each_reroute(Stage::ExitOffer, block, None, &mut offer);
        for edge in self.redirectable_edges(block) {
            self.each_reroute(Stage::EdgeOffer, block, Some(edge), &mut offer);
        }
        self.explore();
    }

    fn redirectable_edges(&self, block: Block) -> Edges {
        use crate::ir::Opcode::*;
        let (func, exit) = (self.func(), &self.func()[self.func().terminator(block)]);
        let may_change = match exit.op.code {
            Jump | Br | Switch | Invoke | CleanupRet => true,
            // Where the way is picked by a block's address, as by LLVM 14's `callbr`, the labels must stay.
            OpaqueExit => {
                exit.ty.is_void()
                    && func.shape(exit.op).is_some_and(|shape| shape.role != Role::IndirectBranch)
                    && func[block].exits.iter().all(|&edge| !func[func[edge].to].address_taken)
            }
            _ => false,
        };
        if may_change { func.out_edges(block) } else { Edges::new() }
    }

    /// Calls `found` with what each rule of a stage makes of an edge, or else of a block's
    /// terminator, until it returns true.
    fn each_reroute(
        &mut self,
        stage: Stage,
        block: Block,
        edge: Option<Edge>,
        found: &mut dyn FnMut(&mut Scene, Reroute, RuleId) -> bool,
    ) -> bool {
        let (rules, func) = (self.draft.rules, self.func());
        let (anchor, exit) = (func.terminator(block), func.terminator(edge.map_or(block, |edge| func[edge].to)));
        let op = func[exit].op;
        if !rules.has_any(stage, op, Hints::all()) || self.is(anchor, Marks::SEALED) {
            return false;
        }
        let (subject, screen) = (edge.map_or(anchor.as_u32(), Edge::as_u32), self.screen_exit(func[exit].block, edge));
        rules.candidates(stage, op, &screen).any(|rule| {
            self.place = Place { anchor, edge, host: None };
            Match::search(self, rule, subject, None, &mut |matched| {
                let unexplored = matched.world.unexplored.len();
                let reroute = build::reroute(matched, rule, block, edge);
                if reroute.is_none() {
                    matched.world.unexplored.truncate(unexplored);
                }
                reroute.is_some_and(|reroute| found(matched.world, reroute, rule.id))
            })
        })
    }
}
