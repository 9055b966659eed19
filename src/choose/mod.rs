//! States the choice among a round's offers as an extraction problem, and reads its solution.
//!
//! Every instruction, edge, terminator and block is a class whose first node is the program as it
//! stands. A block needs its effects and its terminator, a terminator its edges, an edge its target,
//! and a phi needs an input while both it and the edge are there. Offers add the other nodes.

mod control;
mod extras;
mod layout;
mod picture;
mod price;
mod split;
mod values;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use phisat_extract::{Claim, Class, CostModel, Joint, Node, Problem, Solution};

pub(crate) use self::picture::Album;
pub(crate) use self::price::Prices;
use crate::ir::{Block, Edge, Effects, Function, Opcode, Value};
use crate::place::{Change, Marks, Scene};

/// An offer has to gain more than this, so that equal programs do not take turns.
const INERTIA: phisat_extract::Cost = 1;

/// How many things may be claimed of a block: three by a [`Need`], and the loop that it heads.
const ASPECTS: u32 = 4;

/// The offers to take, and the new values that they need.
#[derive(Default)]
pub(crate) struct Choice {
    pub offers: Vec<usize>,
    pub values: Vec<Value>,
}

/// What an offer needs of a block. Offers were all built against the same function, so those that
/// need different things of one block cannot be taken in the same round.
#[derive(Clone, Copy)]
enum Need {
    /// It gains an edge or is copied.
    Rerouted,
    /// It keeps its edges and gets no copy, for it has a new phi or a value with a new use.
    Steady,
    /// Its effects stay where they are.
    Ordered,
    /// This offer alone moves its effects.
    Reordered(usize),
    Present,
    /// It goes, and copies take over its values.
    Gone,
}

/// An extraction problem, with the way back from its nodes to the offers.
pub(crate) struct Formulation<'f, 's, 'a> {
    pub problem: Problem,
    scene: &'f Scene<'s, 'a>,
    prices: Prices<'f>,
    /// The node that keeps each value, edge and block as it is.
    value_nodes: SecondaryMap<Value, PackedOption<Node>>,
    edge_nodes: SecondaryMap<Edge, PackedOption<Node>>,
    block_nodes: SecondaryMap<Block, PackedOption<Node>>,
    /// Whether each new value can be computed in some way; `None` until something has asked.
    is_viable: SecondaryMap<Value, Option<bool>>,
    /// The offers for each new value.
    offers_for: crate::collections::HashMap<Value, Vec<usize>>,
    /// The offer of each node that has one.
    pub offered: Vec<(Node, usize)>,
}

/// Has an extractor choose among the offers of a round.
pub(crate) fn choose(scene: &Scene, model: &dyn CostModel, extractor: &dyn phisat_extract::Extractor) -> Choice {
    let mut album = scene.draft.trail.and_then(|trail| trail.album.as_ref()).map(|album| album.borrow_mut());
    if !album.as_mut().is_some_and(|album| album.begin_round()) && scene.offers.is_empty() {
        return Choice::default();
    }
    let formulation = Formulation::new(scene, model);
    let Some(solution) = extractor.extract(&formulation.problem) else { return Choice::default() };
    album.iter_mut().for_each(|album| album.add(&formulation, &solution));
    formulation.choice(&solution)
}

impl<'f, 's, 'a> Formulation<'f, 's, 'a> {
    pub fn new(scene: &'f Scene<'s, 'a>, model: &'f dyn CostModel) -> Self {
        let mut this = Formulation {
            problem: Problem::with_capacity(scene.func().values.len() + scene.func().edges.len()),
            scene,
            prices: Prices { model, draft: scene.draft },
            value_nodes: SecondaryMap::with_capacity(scene.func().values.len()),
            edge_nodes: SecondaryMap::with_capacity(scene.func().edges.len()),
            block_nodes: SecondaryMap::with_capacity(scene.func().blocks.len()),
            is_viable: SecondaryMap::new(),
            offers_for: Default::default(),
            offered: Vec::new(),
        };
        let func = scene.func();
        for _ in 0..func.values.len() + func.edges.len() + func.blocks.len() {
            this.problem.add_class();
        }
        this.value_nodes.resize(func.values.len());
        this.problem.from_program = true;
        this.problem.roots.push(this.block_class(func.entry()));
        this.add_program();
        this.add_layout_extras();
        for (index, offer) in scene.offers.iter().enumerate() {
            if let Change::Value { old, .. } = &offer.change
                && scene.is(old[0], Marks::NEW)
            {
                this.offers_for.entry(old[0]).or_default().push(index);
            }
        }
        for (index, offer) in scene.offers.iter().enumerate() {
            match &offer.change {
                Change::Value { old, new } if !scene.is(old[0], Marks::NEW) => {
                    this.add_replacement(index, old, *new);
                }
                Change::Value { .. } => {}
                Change::Values(pairs) => this.add_replacements(index, pairs),
                Change::Control(reroute) => this.add_reroute(index, reroute),
                Change::Split(split) => this.add_split(index, split),
            }
        }
        this
    }

    pub fn choice(&self, solution: &Solution) -> Choice {
        let is_active = |node: Node| solution.active[self.problem.class(node).index()] == Some(node);
        let mut offers: Vec<usize> =
            self.offered.iter().filter(|offered| is_active(offered.0)).map(|offered| offered.1).collect();
        offers.sort_unstable();
        offers.dedup();
        let is_live = |&(value, viable): &(Value, &Option<bool>)| {
            *viable == Some(true) && solution.active[value.index()].is_some()
        };
        Choice { offers, values: self.is_viable.iter().filter(is_live).map(|live| live.0).collect() }
    }

    /// What each class stands for, and the rule behind each node that is offered, by node.
    pub fn labels(&self) -> (Vec<&'static str>, Vec<(Node, String)>) {
        let (func, rules) = (self.func(), self.scene.draft.rules);
        let values = func.values.values().map(|data| crate::rewrite::vocabulary::spelling(data.op));
        let classes = values.chain(func.edges.keys().map(|_| "edge")).chain(func.blocks.keys().map(|_| "block"));
        let rule = |offer: usize| self.scene.offers[offer].rule.map_or("congruence", |rule| &rules.info(rule).name);
        (classes.collect(), self.offered.iter().map(|&(node, offer)| (node, rule(offer).to_owned())).collect())
    }

    fn func(&self) -> &'f Function {
        self.scene.func()
    }

    /// The class of a value. That of a terminator is how its block ends.
    fn value_class(&self, value: Value) -> Class {
        Class::new(value.index())
    }

    fn edge_class(&self, edge: Edge) -> Class {
        Class::new(self.func().values.len() + edge.index())
    }

    fn block_class(&self, block: Block) -> Class {
        Class::new(self.func().values.len() + self.func().edges.len() + block.index())
    }

    fn classes<'v>(&self, values: &'v [Value]) -> impl Iterator<Item = Class> + use<'v, 'f> {
        let prices = self.prices;
        values.iter().filter(move |&&value| prices.is_priced(value)).map(|value| Class::new(value.index()))
    }

    fn claim(&mut self, node: Node, block: Block, need: Need) {
        let (aspect, purpose) = match need {
            Need::Rerouted => (0, 0),
            Need::Steady => (0, 1),
            Need::Ordered => (1, 0),
            Need::Reordered(offer) => (1, offer as u32 + 1),
            Need::Present => (2, 0),
            Need::Gone => (2, 1),
        };
        self.problem.claims.push(Claim { node, resource: block.as_u32() * ASPECTS + aspect, purpose });
    }

    fn joint(&mut self, a: Node, b: impl Into<Option<Node>>, cost: phisat_extract::Cost, child: Option<Class>) {
        if let Some(b) = b.into().filter(|_| cost != 0 || child.is_some()) {
            self.problem.joints.push(Joint { nodes: [a, b], cost, child });
        }
    }

    /// Makes a phi pay for an input, and need it, while an edge is there.
    fn add_input(&mut self, phi: Node, edge_node: Option<Node>, edge: Edge, input: Value) {
        let child = self.classes(&[input]).next();
        self.joint(phi, edge_node, self.prices.input(input, edge), child);
    }

    fn add_program(&mut self) {
        let (func, cfg) = (self.func(), self.scene.cfg);
        for &block in cfg.rpo() {
            let (insts, edges) = (&func[block].insts, func.out_edges(block));
            let exit = func.terminator(block);
            let is_kept = |&&inst: &&Value| inst == exit || func.effects(func[inst].op).intersects(Effects::ORDERED);
            let kept = insts.iter().filter(is_kept).map(|inst| Class::new(inst.index()));
            let block_node = self.problem.add_node(self.block_class(block), 0, kept);
            self.block_nodes[block] = block_node.into();
            for &inst in insts {
                let args = if func.code(inst) == Opcode::Phi { &[] } else { &func[inst].args[..] };
                let onward: smallvec::SmallVec<[Class; 2]> =
                    edges.iter().filter(|_| inst == exit).map(|&edge| self.edge_class(edge)).collect();
                let children = self.classes(args).chain(onward);
                self.value_nodes[inst] =
                    self.problem.add_node(self.value_class(inst), self.prices.in_place(inst), children).into();
            }
            for (&edge, cost) in edges.iter().zip(self.prices.detours(&edges)) {
                self.edge_nodes[edge] = self.add_edge(self.edge_class(edge), edge, block, cost).into();
            }
        }
        for &block in cfg.rpo() {
            for &phi in func.phis(block) {
                for (&edge, &input) in func[block].preds.iter().zip(&func[phi].args) {
                    self.add_input(self.value_nodes[phi].unwrap(), self.edge_nodes[edge].expand(), edge, input);
                }
            }
        }
        for table in
            func.values.keys().filter(|&value| !func.pools.tables.is_empty() && func.code(value) == Opcode::Table)
        {
            self.problem.add_node(self.value_class(table), self.prices.instruction(table).fixed, []);
        }
    }

    /// A node that needs the target of an edge out of `from`. Going round a loop keeps nothing alive.
    fn add_edge(&mut self, class: Class, edge: Edge, from: Block, cost: phisat_extract::Cost) -> Node {
        let (cfg, to) = (self.scene.cfg, self.func()[edge].to);
        let retreats = cfg.is_reachable(to) && cfg.rank(to) <= cfg.rank(from);
        let node = self.problem.add_node(class, cost, (!retreats).then(|| self.block_class(to)));
        if retreats && !cfg.dominates(to, from) {
            self.joint(node, self.block_nodes[from].expand(), 0, Some(self.block_class(to)));
        }
        node
    }
}
