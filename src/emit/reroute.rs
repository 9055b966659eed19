//! Carries out changes to the CFG.

use crate::collections::{HashMap, IndexSet};
use crate::draft::{Draft, Stale};
use crate::ir::{Args, Block, Edge, EdgeData};
use crate::place::{NewEdge, NewExit, Reroute, Root};

type NewEdges = HashMap<Edge, NewEdge>;

impl Draft<'_> {
    /// Puts a reroute into the CFG. Blocks that it leaves unreachable stay until they are swept.
    pub fn commit(&mut self, reroute: &Reroute, new_edges: &NewEdges, shared_blocks: &HashMap<Block, NewExit>) {
        if let Some(lineage) = self.trail.and_then(|trail| trail.lineage.as_ref()) {
            lineage.borrow_mut().note(&self.func, reroute, new_edges);
        }
        let origin = match reroute.root {
            Root::Splice(edge) => return self.splice(edge),
            Root::Edge(old, new) => {
                let from = self.func[old].from;
                self.remove(old);
                self.func[old] = EdgeData { from, ..self.func[new] };
                self.attach(old, &new_edges[&new]);
                from
            }
            Root::Exit(block, ref exit) => {
                let old = self.func.terminator(block);
                self.cut_off(block);
                self.func[block].insts.pop();
                self.alias(old, reroute.result.map_or(exit.terminator, |result| result.1));
                self.end(block, exit, new_edges);
                block
            }
        };
        self.touch(origin, Stale::all());
        for (block, exit) in reroute.blocks.iter().rev() {
            self.unplaced.push((origin, *block));
            self.end(*block, exit, new_edges);
        }
        if let Some(pooled) = &reroute.pooled {
            pooled.effects.iter().for_each(|&(old, new)| self.alias(old, new));
            self.end_shared(origin, pooled.pool, new_edges, shared_blocks);
        }
        for passage in &reroute.passages {
            self.runs[passage.block] = (self.runs[passage.block] - passage.flow).max(0.0);
            self.func[passage.block].weights_node = None;
            if let Some(block) = passage.shared {
                self.end_shared(passage.block, block, new_edges, shared_blocks);
                self.runs[block] += passage.flow;
                self.flow[self.func[block].exits[0]] += passage.flow;
            }
        }
    }

    /// Completes a shared block for the first reroute that leads there.
    fn end_shared(
        &mut self,
        after: Block,
        block: Block,
        new_edges: &NewEdges,
        shared_blocks: &HashMap<Block, NewExit>,
    ) {
        if self.func.phis(block).len() == self.func[block].insts.len() {
            self.unplaced.push((after, block));
            self.end(block, &shared_blocks[&block], new_edges);
        }
    }

    fn remove(&mut self, edge: Edge) {
        self.func.disconnect(edge);
        let to = self.func[edge].to;
        self.stale[to] = Stale::all();
        if self.func[to].preds.len() <= 2 {
            self.touch(to, Stale::all());
        }
    }

    /// Removes the edges that leave a block.
    pub fn cut_off(&mut self, block: Block) {
        self.func.out_edges(block).into_iter().for_each(|edge| self.remove(edge));
        self.func[block].exits.clear();
    }

    /// Enters an edge among the `preds` of its target, with these inputs for its phis.
    pub(super) fn enter(&mut self, edge: Edge, inputs: &Args) {
        let (to, func) = (self.func[edge].to, &mut self.func);
        self.stale[to] |= Stale::ROUND;
        func[edge].index = func[to].preds.len() as u32;
        func[to].preds.push(edge);
        for (index, &input) in inputs.iter().enumerate() {
            let phi = func[to].insts[index];
            func[phi].args.push(input);
        }
    }

    /// Enters a new edge, and takes its flow from the edges it relieves.
    fn attach(&mut self, edge: Edge, new: &NewEdge) {
        self.enter(edge, &new.inputs);
        let (to, func) = (self.func[edge].to, &self.func);
        for &(origin, flow) in new.origins.iter().filter(|origin| origin.0 != edge && func[origin.0].to == to) {
            let taken = if new.origins.len() == 1 { self.flow[edge] } else { flow };
            self.flow[origin] = (self.flow[origin] - taken).max(0.0);
        }
    }

    fn end(&mut self, block: Block, exit: &NewExit, new_edges: &NewEdges) {
        let func = &mut self.func;
        let mut origins = exit.edges.iter().flat_map(|edge| &new_edges[edge].origins);
        let is_weighted = origins.any(|origin| !func[func[origin.0].from].weights.is_empty());
        let data = &mut func[block];
        data.insts.extend(exit.effects.iter().chain([&exit.terminator]));
        data.exits = exit.edges.clone();
        // The weights themselves follow from the flows once the function is finished.
        (data.weights, data.weights_node) = (if is_weighted { vec![0] } else { Vec::new() }, None);
        for edge in exit.edges.iter().copied().collect::<IndexSet<Edge>>() {
            self.attach(edge, &new_edges[&edge]);
        }
    }

    /// Makes the block that a jump enters part of the block that it leaves.
    fn splice(&mut self, edge: Edge) {
        let EdgeData { from, to, .. } = self.func[edge];
        let (jump, phis) = (self.func.terminator(from), self.func.phis(to).len());
        let next = std::mem::take(&mut self.func[to]);
        for &phi in &next.insts[..phis] {
            self.alias(phi, self.func[phi].args[0]);
        }
        // Debug records that stood before the jump follow it there.
        self.alias(jump, next.insts[phis]);
        let func = &mut self.func;
        next.insts.iter().for_each(|&inst| func[inst].block = from);
        next.exits.iter().for_each(|&exit| func[exit].from = from);
        let data = &mut func[from];
        data.insts.pop();
        data.insts.extend(&next.insts[phis..]);
        (data.exits, data.weights, data.weights_node) = (next.exits, next.weights, next.weights_node);
        self.runs[from] = self.runs[from].min(self.runs[to]);
        self.touch(from, Stale::all());
    }

    /// Makes one edge of those that leave a block for the same target with the same inputs.
    pub fn join_equal_edges(&mut self, block: Block) {
        let func = &mut self.func;
        let edges = func.out_edges(block);
        if edges.len() < 2 || edges.len() == 2 && func[edges[0]].to != func[edges[1]].to {
            return;
        }
        let mut distinct: HashMap<(Block, Args), Edge> = HashMap::default();
        let mut replaced: HashMap<Edge, Edge> = HashMap::default();
        for edge in edges {
            let to = func[edge].to;
            let inputs = func.phis(to).iter().map(|&phi| func.resolve(func.input(phi, edge))).collect();
            let first = *distinct.entry((to, inputs)).or_insert(edge);
            if first != edge {
                func.disconnect(edge);
                func[first].loop_id = func[first].loop_id.or(func[edge].loop_id);
                self.flow[first] += self.flow[edge];
                replaced.insert(edge, first);
            }
        }
        if !replaced.is_empty() {
            func[block].exits.iter_mut().for_each(|exit| *exit = replaced.get(exit).copied().unwrap_or(*exit));
            self.touch(block, Stale::all());
        }
    }
}
