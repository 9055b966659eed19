//! The nodes for changes to the CFG.
//!
//! What a change makes unreachable drops out of the solution by itself. What it leaves for the next
//! tidying, a phi with one input or a jump to a block with one way in, is credited here.

use phisat_extract::{Class, Cost, Node, Operation};

use super::{Formulation, INERTIA, Need};
use crate::collections::IndexSet;
use crate::ir::{Block, Edge, Opcode, Value};
use crate::place::{Marks, NewExit, Passage, Reroute, Root};

/// A reroute with what follows from it.
struct Change<'c> {
    reroute: &'c Reroute,
    origin: Block,
    /// The blocks that it leaves unreachable.
    vacated: Vec<Block>,
}

impl Change<'_> {
    fn removes(&self, edge: Edge, from: Block) -> bool {
        self.vacated.contains(&from)
            || match self.reroute.root {
                Root::Edge(old, _) => old == edge,
                _ => from == self.origin,
            }
    }
}

impl Formulation<'_, '_, '_> {
    pub(super) fn add_reroute(&mut self, offer: usize, reroute: &Reroute) {
        let func = self.func();
        let origin = reroute.origin(func);
        let mut change = Change { reroute, origin, vacated: Vec::new() };
        for passage in reroute.passages.iter().rev() {
            let block = passage.block;
            if func[block].preds.iter().take(3).all(|&edge| change.removes(edge, func[edge].from))
                && func[block].preds.len() <= 2
            {
                change.vacated.push(block);
            }
        }
        let copies: Vec<Value> =
            reroute.passages.iter().flat_map(|passage| &passage.redefinitions).map(|pair| pair.1).collect();
        let built = copies.iter().all(|&copy| self.require(copy)).then(|| match &reroute.root {
            Root::Exit(_, exit) => self.exit_parts(&change, exit),
            Root::Edge(old, new) => {
                let is_parallel =
                    func[origin].exits.iter().take(16).any(|&edge| edge != *old && func[edge].to == func[*new].to);
                let detour = if is_parallel { self.jump(*new) } else { 0 };
                Some((0, vec![self.add_new_edge(&change, *new, detour)?]))
            }
            Root::Splice(_) => None,
        });
        let Some((cost, mut children)) = built.flatten() else { return };
        children.extend(self.classes(&copies));
        let class = match reroute.root {
            Root::Edge(old, _) => self.edge_class(old),
            _ => self.value_class(func.terminator(origin)),
        };
        let doubt = self.prices.extras(|pay| pay(super::price::plain(Operation::Reroute))).fixed;
        let node = self.problem.add_node(class, cost + doubt + INERTIA, children);
        self.offered.push((node, offer));
        if let Root::Exit(_, exit) = &reroute.root {
            self.note_uses(node, &func[exit.terminator].args, origin);
        }
        if let (None, &[jump]) = (&reroute.pooled, &func[origin].exits[..]) {
            // An effect that sinks along the jump would be lost with it, or belie what the rule saw there.
            self.claim(node, func[jump].to, Need::Ordered);
        }
        let mut tie = vec![node];
        for &(effect, _) in reroute.pooled.iter().flat_map(|pooled| &pooled.effects) {
            let moved = self.problem.add_node(self.value_class(effect), 0, []);
            self.claim(moved, origin, Need::Reordered(offer));
            tie.push(moved);
        }
        for passage in &reroute.passages {
            let block = passage.block;
            self.claim(node, block, Need::Rerouted);
            if !change.vacated.contains(&block) {
                self.credit_bypass(node, passage);
                continue;
            }
            for &(value, _) in
                passage.redefinitions.iter().filter(|pair| self.prices.is_priced(pair.0)).collect::<Vec<_>>()
            {
                let moved = self.problem.add_node(self.value_class(value), 0, []);
                self.claim(moved, block, Need::Gone);
                self.claim(self.block_nodes[block].unwrap(), block, Need::Present);
                tie.push(moved);
            }
        }
        self.problem.ties.extend((tie.len() > 1).then_some(tie));
    }

    fn jump(&self, edge: Edge) -> Cost {
        self.prices.plain(Operation::Jump).at(self.scene.draft.flow[edge])
    }

    /// Credits a block that stays with running less often, and with being left one way in.
    fn credit_bypass(&mut self, node: Node, passage: &Passage) {
        let (func, block) = (self.func(), passage.block);
        let skipped = if passage.shared.is_some() { &[func.terminator(block)][..] } else { &func[block].insts };
        let per_run: Cost = skipped.iter().map(|&inst| self.prices.instruction(inst).per_run).sum();
        self.joint(node, self.block_nodes[block].expand(), -(per_run as f32 * passage.flow) as Cost, None);
        if let [a, b] = func[block].preds[..] {
            let other = if a == passage.edge { b } else { a };
            let merges = func.code(func.terminator(func[other].from)) == Opcode::Jump;
            let phis: Cost = func
                .phis(block)
                .iter()
                .map(|&phi| self.prices.instruction(phi).fixed + self.prices.input(func.input(phi, other), other))
                .sum();
            self.joint(node, self.edge_nodes[other].expand(), -phis - if merges { self.jump(other) } else { 0 }, None);
        }
    }

    /// The cost of a new exit, and the classes that it needs.
    fn exit_parts(&mut self, change: &Change, exit: &NewExit) -> Option<(Cost, Vec<Class>)> {
        let func = self.func();
        let values: Vec<Value> = func[exit.terminator].args.iter().chain(&exit.effects).copied().collect();
        values.iter().all(|&value| self.require(value)).then_some(())?;
        let mut children: Vec<Class> = self.classes(&values).collect();
        let edges: Vec<Edge> = exit.edges.iter().copied().collect::<IndexSet<Edge>>().into_iter().collect();
        for (&edge, detour) in edges.iter().zip(self.prices.detours(&edges)) {
            children.push(self.add_new_edge(change, edge, detour)?);
        }
        let is_emptied =
            change.reroute.pooled.as_ref().is_some_and(|it| it.is_all && it.pool != func[exit.terminator].block);
        let is_spliced =
            func.code(exit.terminator) == Opcode::Jump && (is_emptied || self.is_only_way(change, edges[0]));
        let cost = self.prices.in_place(exit.terminator) + self.prices.dispatch(exit.terminator, &exit.edges);
        Some((if is_spliced { 0 } else { cost }, children))
    }

    /// Whether a new edge takes the place of all that enter its target.
    fn is_only_way(&self, change: &Change, edge: Edge) -> bool {
        let (func, origins) = (self.func(), &self.scene.new_edges[&edge].origins);
        let preds = &func[func[edge].to].preds;
        if preds.is_empty() {
            return false;
        }
        let is_replaced =
            |origin: &(Edge, f32)| func[origin.0].to == func[edge].to && change.removes(origin.0, func[origin.0].from);
        origins.iter().filter(|origin| is_replaced(origin)).map(|origin| origin.0).collect::<IndexSet<Edge>>().len()
            == preds.len()
    }

    fn add_new_edge(&mut self, change: &Change, edge: Edge, mut cost: Cost) -> Option<Class> {
        let (scene, func) = (self.scene, self.func());
        let (new, to) = (&scene.new_edges[&edge], func[edge].to);
        new.inputs.iter().all(|&input| self.require(input)).then_some(())?;
        let private = change.reroute.blocks.iter().find(|block| block.0 == to);
        let shared = scene.shared_blocks.get(&to).filter(|_| self.block_nodes[to].is_none());
        if let Some(exit) = private.map(|block| &block.1).or(shared) {
            func[to].insts.iter().all(|&phi| self.require(phi)).then_some(())?;
            let (mut price, children) = self.exit_parts(change, exit)?;
            if private.is_some() && self.is_only_edge(change, to, exit) {
                price = 0;
            } else if private.is_some()
                && func[edge].from == change.origin
                && func.code(func.terminator(change.origin)) == Opcode::Jump
            {
                cost -= self.jump(edge);
            }
            let node = self.problem.add_node(self.block_class(to), price, children);
            self.note_uses(node, &func[exit.terminator].args, change.origin);
            self.block_nodes[to] = node.into();
        }
        let node = self.add_edge(self.edge_class(edge), edge, change.origin, cost);
        self.claim(node, to, Need::Rerouted);
        self.note_uses(node, &new.inputs, change.origin);
        let is_only_way = scene.cfg.is_reachable(to) && self.is_only_way(change, edge);
        for (&phi, &input) in func.phis(to).iter().zip(&new.inputs) {
            let Some(phi_node) = self.value_nodes[phi].expand() else { continue };
            self.add_input(phi_node, Some(node), edge, input);
            if is_only_way {
                self.joint(phi_node, node, -self.prices.in_place(phi) - self.prices.input(input, edge), None);
            }
        }
        // Where a block and its copy both lead on, their values meet in new phis.
        for &(origin, _) in new.origins.iter().take(8).filter(|origin| func[origin.0].to == to) {
            let passed = change.reroute.passages.iter().filter(|passage| scene.cfg.dominates(passage.block, to));
            let phis: usize = passed.map(|passage| passage.redefinitions.len()).sum();
            let phi = self.prices.plain(Operation::Phi).at(scene.draft.runs[to])
                + self.prices.plain(Operation::PhiInput).at(scene.draft.runs[to]);
            self.joint(node, self.edge_nodes[origin].expand(), phis as Cost * phi, None);
        }
        Some(self.edge_class(edge))
    }

    /// Whether a new block computes nothing and jumps, so that an edge can do its work.
    fn is_only_edge(&self, change: &Change, block: Block, exit: &NewExit) -> bool {
        let func = self.func();
        if func.code(exit.terminator) != Opcode::Jump || !exit.effects.is_empty() {
            return false;
        }
        let copies = change.reroute.passages.iter().flat_map(|passage| &passage.redefinitions).map(|pair| &pair.1);
        let is_computed = |&value: &Value| {
            self.scene.is(value, Marks::PRIVATE) && func[value].block == block && func.code(value) != Opcode::Copy
        };
        let (to, inputs) = (func[exit.edges[0]].to, &self.scene.new_edges[&exit.edges[0]].inputs);
        let mut parallel = func[change.origin].exits.iter().take(16).filter(|&&edge| func[edge].to == to).peekable();
        let is_same = |&edge: &Edge| func.phis(to).iter().map(|&phi| func.input(phi, edge)).eq(inputs.iter().copied());
        (parallel.peek().is_none() || parallel.any(is_same)) && !inputs.iter().chain(copies).any(is_computed)
    }
}
