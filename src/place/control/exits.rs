//! New edges and terminators, and whether they may stand in for the old ones.

use smallvec::smallvec;

use super::{Edges, NewEdge, NewExit};
use crate::collections::{HashMap, HashSet, IndexSet};
use crate::ir::{Args, Block, Edge, EdgeData, Op, Opcode, Symbol, Traits, Type, Value, ValueData};
use crate::place::{Marks, Scene};

/// An edge of a wider switch is not led round a loop, for that takes a look at all the others.
const MAX_LATCH_EXITS: usize = 1024;

impl Scene<'_, '_> {
    pub(super) fn copy_name(&self, block: Block) -> Option<Symbol> {
        self.func()[block].name.filter(|_| !self.func()[block].address_taken)
    }

    pub(super) fn total_flow(&self, edges: &[Edge]) -> f32 {
        edges.iter().copied().collect::<IndexSet<Edge>>().iter().map(|&edge| self.draft.flow[edge]).sum()
    }

    /// Scales the flows of some new edges, and of the new blocks beyond them, so that they sum to `total`.
    pub(super) fn set_flows(&mut self, edges: &[Edge], total: f32) {
        let scale = total / self.total_flow(edges).max(f32::MIN_POSITIVE);
        for edge in edges.iter().copied().collect::<IndexSet<Edge>>() {
            let (flow, to) = ((self.draft.flow[edge] * scale).min(total), self.func()[edge].to);
            self.draft.flow[edge] = flow;
            if let Some(onward) =
                self.builder.blocks.iter().find(|block| block.0 == to).map(|block| block.1.edges.clone())
            {
                self.draft.runs[to] = flow;
                self.set_flows(&onward, flow);
            }
        }
    }

    /// The edges of the CFG that an exit leaves by, with those of the new blocks from `first` on.
    pub(super) fn origins(&self, exit: &NewExit, first: usize) -> Edges {
        let exits = std::iter::once(exit).chain(self.builder.blocks[first..].iter().map(|block| &block.1));
        exits
            .flat_map(|exit| &exit.edges)
            .flat_map(|edge| &self.new_edges[edge].origins)
            .map(|origin| origin.0)
            .collect()
    }

    /// Whether control at the current place has no other way to go than `edge`.
    pub(super) fn surely_takes(&self, edge: Edge) -> bool {
        let from = self.func()[edge].from;
        let is_here = match self.frame_of(from).map(|frame| &self.builder.frames[frame]) {
            Some(frame) => !frame.is_speculative && frame.place.host == self.place.host,
            None => self.place.host == Some(from),
        };
        is_here && self.func().code(self.func().terminator(from)) == Opcode::Jump
    }

    pub(super) fn new_edge(&mut self, to: Block, new: NewEdge) -> Edge {
        let from = self.place.host.unwrap_or(to);
        let loop_id = new
            .origins
            .iter()
            .filter(|origin| self.func()[origin.0].to == to)
            .find_map(|origin| self.func()[origin.0].loop_id);
        let edge = self.draft.func.edges.push(EdgeData { from, to, index: 0, loop_id });
        self.draft.flow[edge] = new.origins.iter().map(|origin| origin.1).sum();
        self.new_edges.insert(edge, new);
        edge
    }

    /// A new edge from the current place that does what an edge of the CFG does.
    pub(super) fn follow(&mut self, edge: Edge) -> Option<Edge> {
        let EdgeData { from, to, .. } = self.func()[edge];
        let flow = self.share_of(from)? * self.draft.flow[edge];
        let inputs: Args = self.func().phis(to).iter().map(|&phi| self.func().input(phi, edge)).collect();
        let own_result = self.builder.result;
        let copy = |input| match own_result {
            Some((old, new)) if self.func().resolve(input) == old => Some(new),
            _ => self.copy_of(input),
        };
        let inputs = inputs.into_iter().map(copy).collect::<Option<Args>>()?;
        Some(self.new_edge(to, NewEdge { inputs, origins: smallvec![(edge, flow)] }))
    }

    /// One edge for several to the same block. Where their inputs differ, `choose` picks among them.
    pub(super) fn merge(&mut self, edges: &[Edge], choose: impl Fn(&[Value]) -> (Opcode, Args)) -> Option<Edge> {
        let to = self.func()[*edges.first()?].to;
        edges.iter().all(|&edge| self.func()[edge].to == to).then_some(())?;
        let mut merged = NewEdge::default();
        for edge in edges.iter().copied().collect::<IndexSet<Edge>>() {
            merged.origins.extend(self.new_edges[&edge].origins.iter().copied());
        }
        for index in 0..self.new_edges[&edges[0]].inputs.len() {
            let inputs: Args = edges.iter().map(|edge| self.new_edges[edge].inputs[index]).collect();
            if inputs.iter().all(|&input| input == inputs[0]) {
                merged.inputs.push(inputs[0]);
                continue;
            }
            let is_late = |&input: &Value| self.func().code(input).is(Traits::TERMINATOR) && self.is(input, Marks::NEW);
            if inputs.iter().any(|input| self.is_trapping_constant(*input) || is_late(input)) {
                return None;
            }
            let (code, args) = choose(&inputs);
            merged.inputs.push(
                self.make_for_rule(ValueData { args, ..ValueData::new(code, self.func()[inputs[0]].ty, &[]) }, &[])?,
            );
        }
        Some(self.new_edge(to, merged))
    }

    /// The call of an invoke as a new call or invoke, which stands for its twins as well.
    pub(super) fn copy_call(&mut self, invoke: Value, code: Opcode, twins: &[Value]) -> Option<Value> {
        let is_own = self.func()[invoke].block == self.origin();
        let mut data = self
            .copied_data(invoke)
            .filter(|data| data.op.code == Opcode::Invoke && (is_own || self.may_copy(invoke)))?;
        twins.iter().for_each(|&twin| self.draft.func.keep_common(&mut data, twin));
        data.op.code = code;
        let call = self.append(data)?;
        for &old in std::iter::once(&invoke).chain(twins) {
            match self.frame_of(self.func()[old].block) {
                Some(frame) => drop(self.builder.frames[frame].copies.insert(old, call)),
                None if self.func()[old].block == self.origin() => self.builder.result = Some((old, call)),
                None => return None,
            }
        }
        Some(call)
    }

    /// A terminator of the CFG at the current place.
    pub(super) fn copy_exit(&mut self, exit: Value) -> Option<NewExit> {
        let block = self.func()[exit].block;
        self.share_of(block).filter(|_| {
            self.may_copy(exit) && !matches!(self.func().code(exit), Opcode::CleanupRet | Opcode::OpaqueExit)
        })?;
        let terminator = match self.func().code(exit) {
            Opcode::Invoke => self.copy_call(exit, Opcode::Invoke, &[])?,
            _ => self.copied_data(exit).and_then(|data| self.append(data))?,
        };
        let edges = self.func().out_edges(block).into_iter().map(|edge| Some((edge, self.follow(edge)?)));
        let edges = edges.collect::<Option<HashMap<Edge, Edge>>>()?;
        self.finish_exit(terminator, self.func()[block].exits.iter().map(|edge| edges[edge]).collect())
    }

    pub(super) fn new_exit(&mut self, op: Op, mut args: Args, mut edges: Edges) -> Option<NewExit> {
        if op.code == Opcode::Switch {
            // The first case for a key counts.
            let mut keys = HashSet::default();
            args[1..].iter().all(|&key| self.func().as_int(key).is_some()).then_some(())?;
            (args, edges) = args
                .iter()
                .zip(&edges)
                .enumerate()
                .filter(|&(index, (key, _))| index == 0 || keys.insert(*key))
                .map(|case| (*case.1.0, *case.1.1))
                .unzip();
        }
        let location = self.func()[self.place.anchor].location;
        let terminator = self.append(ValueData { args, location, ..ValueData::new(op, Type::void(), &[]) })?;
        self.finish_exit(terminator, edges)
    }

    /// Joins edges that do the same, and checks that only unwinding leads to exception pads.
    pub(super) fn finish_exit(&mut self, terminator: Value, mut edges: Edges) -> Option<NewExit> {
        let mut distinct: HashMap<(Block, Args), Edge> = HashMap::default();
        let mut joined = HashSet::default();
        for edge in &mut edges {
            let first = *distinct.entry((self.func()[*edge].to, self.new_edges[edge].inputs.clone())).or_insert(*edge);
            if first != *edge && joined.insert(*edge) {
                let origins = self.new_edges[edge].origins.clone();
                self.new_edges.get_mut(&first)?.origins.extend(origins);
                self.draft.flow[first] += self.draft.flow[*edge];
            }
            *edge = first;
        }
        let func = self.func();
        let unwinds = |slot| matches!((func.code(terminator), slot), (Opcode::Invoke, 1) | (Opcode::CleanupRet, 0));
        // While tidying, a jump in a new block may stand for an edge, which is checked as such.
        let is_edge = self.tidying && func.code(terminator) == Opcode::Jump && self.place.host != Some(self.origin());
        let fits = edges.iter().enumerate().all(|(slot, &edge)| is_edge || self.is_pad(func[edge].to) == unwinds(slot));
        (fits && self.is_one_loop(edges.iter().copied())).then(|| NewExit {
            terminator,
            edges,
            effects: std::mem::take(&mut self.builder.effects),
        })
    }

    fn is_pad(&self, block: Block) -> bool {
        self.cfg.is_reachable(block) && self.func().pad(block).is_some()
    }

    fn closes_loop(&self, to: Block) -> bool {
        self.cfg.is_reachable(to) && self.cfg.is_header(to) && self.cfg.rank(to) <= self.cfg.rank(self.origin())
    }

    /// A terminator has room for the metadata of one loop, which then counts for every loop that it closes.
    fn is_one_loop(&self, edges: impl Iterator<Item = Edge> + Clone) -> bool {
        let mut edges = edges.map(|edge| self.func()[edge]);
        let Some(marked) = edges.clone().find(|edge| edge.loop_id.is_some()) else { return true };
        edges.all(|edge| match edge.loop_id {
            None => edge.to == marked.to || !self.closes_loop(edge.to),
            id => id == marked.loop_id,
        })
    }

    /// Whether a new edge would make one loop of two, the inner of which has metadata.
    fn joins_marked_loop(&mut self, new: Edge) -> bool {
        let EdgeData { to, loop_id, .. } = self.func()[new];
        loop_id.is_none() && self.closes_loop(to) && {
            let func = &self.draft.func;
            let is_marked = || func[to].preds.iter().any(|&edge| func[edge].loop_id.is_some());
            *self.builder.marked_headers.entry(to).or_insert_with(is_marked)
        }
    }

    pub(super) fn may_redirect(&mut self, old: Edge, new: Edge) -> bool {
        if self.joins_marked_loop(new) {
            return false;
        }
        let func = self.func();
        let exits = &func[func[old].from].exits;
        let keeps_loops_apart = func[new].loop_id.is_none() && !self.closes_loop(func[new].to)
            || exits.len() <= MAX_LATCH_EXITS
                && self.is_one_loop(exits.iter().copied().filter(|&edge| edge != old).chain([new]));
        let is_result = |&input: &Value| input == func.terminator(func[old].from);
        let is_normal = func[func[old].from].exits[0] == old;
        // All ways out of a funclet must unwind to one place, so none may change while another remains.
        let exit = &func[func.terminator(func[old].from)];
        let is_in_funclet =
            exit.args.iter().any(|&arg| matches!(func.code(arg), Opcode::CleanupPad | Opcode::CatchPad));
        self.is_pad(func[old].to) == self.is_pad(func[new].to)
            && !(is_in_funclet && self.is_pad(func[old].to) && func[func[old].to].preds.len() > 1)
            && keeps_loops_apart
            && self.differs(old, new)
            && (is_normal || !self.new_edges[&new].inputs.iter().any(is_result))
    }

    fn differs(&self, old: Edge, new: Edge) -> bool {
        let func = self.func();
        let inputs = func.phis(func[old].to).iter().map(|&phi| func.resolve(func.input(phi, old)));
        func[old].to != func[new].to || !inputs.eq(self.new_edges[&new].inputs.iter().copied())
    }

    /// Whether an exit is any change from how a block ends, and leaves no result without a definition.
    pub(super) fn is_news(&self, block: Block, exit: &NewExit) -> bool {
        let (func, old) = (self.func(), self.func().terminator(block));
        let is_same = func[old].op == func[exit.terminator].op
            && self.args(old) == func[exit.terminator].args
            && exit.effects.is_empty()
            && func[block].exits.iter().zip(&exit.edges).all(|(&old, &new)| !self.differs(old, new));
        !is_same && (self.sites[old].uses == 0 || self.builder.result.is_some())
    }
}
