//! Builds the edges and exits that a rule's result describes.

use smallvec::{SmallVec, smallvec};

use super::{NewEdge, NewExit, Reroute, Root};
use crate::collections::{HashMap, HashSet, IndexSet};
use crate::ir::{Args, Block, Edge, EdgeData, Op, Opcode, Traits, Type, Value, ValueData};
use crate::place::{Marks, Place, Scene};
use crate::rewrite::{Form, Kind, Match, Rule, Sort, Term};

type Edges = SmallVec<[Edge; 4]>;

/// Builds the result of a rule about an edge, or else about the terminator of `block`.
pub(super) fn reroute(matched: &mut Match<Scene>, rule: &Rule, block: Block, edge: Option<Edge>) -> Option<Reroute> {
    let rhs = &rule.rhs;
    if rhs.form() == Some(Form::Pool) {
        let parts = matched.build_all(&rhs.args)?;
        matched.world.enlist(rule.id, Value::from_u32(parts[0]), Value::from_u32(parts[1]));
        return None;
    }
    let outer = matched.world.place;
    matched.world.place.host = Some(block);
    let root = match edge {
        Some(old) => {
            build_edge(matched, rhs).filter(|&new| matched.world.may_redirect(old, new)).map(|new| Root::Edge(old, new))
        }
        None => splice(matched, rhs, block).or_else(|| {
            let exit = build_exit(matched, rhs).filter(|exit| matched.world.is_news(block, exit))?;
            // One edge of the CFG may have gone into several.
            let scene = &mut *matched.world;
            scene.set_flows(&exit.edges, scene.total_flow(&exit.edges).min(scene.draft.runs[block]));
            Some(Root::Exit(block, exit))
        }),
    };
    let scene = &mut *matched.world;
    scene.place = outer;
    let builder = &mut scene.builder;
    builder.frames.clear();
    builder.effects.clear();
    builder.state = None;
    let (blocks, passages) = (std::mem::take(&mut builder.blocks), std::mem::take(&mut builder.passages));
    Some(Reroute { result: builder.result.take(), root: root?, blocks, passages, pooled: None })
}

/// `(inline ?e ?exit)` over a block's only way in, with its own exit, moves it instead of copying it.
fn splice(matched: &mut Match<Scene>, rhs: &Term, block: Block) -> Option<Root> {
    let (Some(Form::Inline), [edge, exit @ Term { kind: Kind::Var(_), .. }]) = (rhs.form(), &rhs.args[..]) else {
        return None;
    };
    let (edge, exit) = (Edge::from_u32(matched.build(edge)?), Value::from_u32(matched.build(exit)?));
    let (scene, func) = (&*matched.world, matched.world.func());
    let next = func[edge].to;
    let is_straight =
        func.code(func.terminator(block)) == Opcode::Jump && func[edge].from == block && func[next].preds.len() == 1;
    let is_movable = !scene.cfg.is_header(next) && !func[next].address_taken && exit == func.terminator(next);
    (scene.tidying && is_straight && is_movable && scene.builder.consumed.is_empty()).then_some(Root::Splice(edge))
}

fn build_value(matched: &mut Match<Scene>, term: &Term) -> Option<Value> {
    let value = Value::from_u32(matched.build(term)?);
    let scene = &mut *matched.world;
    scene.copy_of(value).filter(|&copy| scene.is_available(copy, scene.place))
}

fn old_edge(matched: &mut Match<Scene>, term: &Term) -> Option<Edge> {
    matched.build(term).map(Edge::from_u32)
}

fn build_exit(matched: &mut Match<Scene>, term: &Term) -> Option<NewExit> {
    match (&term.kind, &term.args[..]) {
        (Kind::Var(_), _) => {
            let exit = Value::from_u32(matched.build(term)?);
            matched.world.copy_exit(exit)
        }
        (Kind::Form(Form::Inline, _), [edge, rest]) => {
            let edge = old_edge(matched, edge)?;
            let is_speculative = !matched.world.surely_takes(edge);
            matched.world.enter(edge, is_speculative, HashMap::default())?;
            let blocks = matched.world.builder.blocks.len();
            let exit = build_exit(matched, rest)?;
            matched.world.leave(&matched.world.origins(&exit, blocks))?;
            Some(exit)
        }
        (Kind::Form(Form::Do, _), [effect, rest]) => {
            let effect = Value::from_u32(matched.build(effect)?);
            let effect = if matched.world.is(effect, Marks::NEW) {
                effect
            } else {
                matched.world.copy_call(effect, Opcode::Call, &[])?
            };
            matched.world.perform(effect);
            build_exit(matched, rest)
        }
        (Kind::Op(op, _), [call, edges @ ..]) if op.code == Opcode::Invoke => {
            let call = Value::from_u32(matched.build(call)?);
            let is_twin = |&node: &Value| {
                node != call && matched.world.func().code(node) == Opcode::Invoke && matched.world.is_alike(call, node)
            };
            let twins: Vec<Value> = matched.nodes.iter().map(|&node| Value::from_u32(node)).filter(is_twin).collect();
            let terminator = matched.world.copy_call(call, Opcode::Invoke, &twins)?;
            let edges = edges.iter().map(|edge| build_edge(matched, edge)).collect::<Option<Edges>>()?;
            matched.world.finish_exit(terminator, edges)
        }
        (&Kind::Op(op, _), operands) => {
            let (args, edges) = build_operands(matched, operands)?;
            matched.world.new_exit(op, args, edges)
        }
        _ => None,
    }
}

/// Builds values and edges. An edge of the CFG that stands many times is followed once.
fn build_operands(matched: &mut Match<Scene>, terms: &[Term]) -> Option<(Args, Edges)> {
    let (mut args, mut edges) = (Args::new(), Edges::new());
    let mut built: HashMap<Edge, Edge> = HashMap::default();
    matched.each(terms, &mut |matched, term| {
        if term.sort != Sort::Edge {
            return build_value(matched, term).map(|value| args.push(value));
        }
        let key = if matches!(term.kind, Kind::Var(_)) { old_edge(matched, term) } else { None };
        let edge = match key.and_then(|key| built.get(&key)) {
            Some(&edge) => edge,
            None => build_edge(matched, term)?,
        };
        built.extend(key.map(|key| (key, edge)));
        edges.push(edge);
        Some(())
    })?;
    Some((args, edges))
}

fn build_edge(matched: &mut Match<Scene>, term: &Term) -> Option<Edge> {
    match (term.form(), &term.args[..]) {
        (None | Some(Form::Taken | Form::Nth), _) => {
            let edge = old_edge(matched, term)?;
            matched.world.follow(edge)
        }
        (Some(Form::Twin), [edge]) => {
            let edge = old_edge(matched, edge)?;
            let twin = matched.world.twin(edge)?;
            Some(matched.world.new_edge(
                twin,
                NewEdge { inputs: Args::new(), origins: smallvec![(edge, matched.world.draft.flow[edge])] },
            ))
        }
        (Some(Form::Via), [edge, exit]) => {
            let edge = old_edge(matched, edge)?;
            in_new_block(matched, Some(edge), |matched| {
                matched.world.enter(edge, false, HashMap::default())?;
                let blocks = matched.world.builder.blocks.len();
                let exit = build_exit(matched, exit)?;
                matched.world.leave(&matched.world.origins(&exit, blocks))?;
                Some(exit)
            })
        }
        (Some(Form::Shared), [edge, onward]) => {
            let (edge, onward) = (old_edge(matched, edge)?, old_edge(matched, onward)?);
            matched.world.share(edge, onward)
        }
        (Some(Form::Block), [exit]) => in_new_block(matched, None, |matched| build_exit(matched, exit)),
        (Some(Form::Merge), [condition, yes, no]) => {
            let (condition, edges) =
                (build_value(matched, condition)?, [build_edge(matched, yes)?, build_edge(matched, no)?]);
            matched.world.merge(&edges, |inputs| (Opcode::Select, Args::from_slice(&[condition, inputs[0], inputs[1]])))
        }
        (Some(Form::MergeCases), operands) => {
            let (keys, edges) = build_operands(matched, operands)?;
            let cases = |inputs: &[Value]| {
                keys[1..]
                    .iter()
                    .zip(inputs)
                    .flat_map(|(&key, &input)| [key, if input == keys[0] { key } else { input }])
                    .collect::<Args>()
            };
            matched
                .world
                .merge(&edges, |inputs| (Opcode::Lookup, std::iter::once(keys[0]).chain(cases(inputs)).collect()))
        }
        (Some(Form::With), [edge, old, new]) => {
            let (edge, old, new) = (build_edge(matched, edge)?, build_value(matched, old)?, build_value(matched, new)?);
            let inputs = &mut matched.world.new_edges.get_mut(&edge)?.inputs;
            inputs.iter_mut().filter(|input| **input == old).for_each(|input| *input = new);
            Some(edge)
        }
        _ => None,
    }
}

/// An edge to a new block, which is a copy of the one that `passed` enters if that is given.
fn in_new_block(
    matched: &mut Match<Scene>,
    passed: Option<Edge>,
    build: impl FnOnce(&mut Match<Scene>) -> Option<NewExit>,
) -> Option<Edge> {
    let scene = &mut *matched.world;
    let inner = scene.new_host(passed);
    let outer =
        (std::mem::replace(&mut scene.place, inner), std::mem::take(&mut scene.builder.effects), scene.builder.state);
    let exit = build(matched);
    let scene = &mut *matched.world;
    (scene.place, scene.builder.effects, scene.builder.state) = outer;
    let (exit, host) = (exit?, inner.host?);
    if scene.tidying && scene.func().code(exit.terminator) == Opcode::Jump && exit.effects.is_empty() {
        // A block that only jumps is just an edge.
        let edge = exit.edges[0];
        scene.draft.func[edge].from = scene.place.host?;
        scene.draft.flow[edge] = passed.map_or(scene.draft.flow[edge], |passed| scene.draft.flow[passed]);
        return Some(edge);
    }
    let flow = match passed {
        Some(edge) => scene.share_of(scene.func()[edge].from)? * scene.draft.flow[edge],
        None => scene.total_flow(&exit.edges),
    };
    scene.draft.runs[host] = flow;
    scene.set_flows(&exit.edges, flow);
    scene.draft.func[host].name = passed.and_then(|edge| scene.copy_name(scene.func()[edge].to));
    scene.builder.blocks.push((host, exit));
    let edge = scene.new_edge(
        host,
        NewEdge { inputs: Args::new(), origins: passed.map(|edge| (edge, flow)).into_iter().collect() },
    );
    scene.draft.flow[edge] = flow;
    Some(edge)
}

impl Scene<'_, '_> {
    fn copy_name(&self, block: Block) -> Option<crate::ir::Symbol> {
        self.func()[block].name.filter(|_| !self.func()[block].address_taken)
    }

    fn total_flow(&self, edges: &[Edge]) -> f32 {
        edges.iter().copied().collect::<IndexSet<Edge>>().iter().map(|&edge| self.draft.flow[edge]).sum()
    }

    /// Scales the flows of some new edges, and of the new blocks beyond them, so that they sum to `total`.
    fn set_flows(&mut self, edges: &[Edge], total: f32) {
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
    fn origins(&self, exit: &NewExit, first: usize) -> Edges {
        let exits = std::iter::once(exit).chain(self.builder.blocks[first..].iter().map(|block| &block.1));
        exits
            .flat_map(|exit| &exit.edges)
            .flat_map(|edge| &self.new_edges[edge].origins)
            .map(|origin| origin.0)
            .collect()
    }

    /// Whether control at the current place has no other way to go than `edge`.
    fn surely_takes(&self, edge: Edge) -> bool {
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
    fn follow(&mut self, edge: Edge) -> Option<Edge> {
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
    fn merge(&mut self, edges: &[Edge], choose: impl Fn(&[Value]) -> (Opcode, Args)) -> Option<Edge> {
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
    fn copy_call(&mut self, invoke: Value, code: Opcode, twins: &[Value]) -> Option<Value> {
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
    fn copy_exit(&mut self, exit: Value) -> Option<NewExit> {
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
    fn finish_exit(&mut self, terminator: Value, mut edges: Edges) -> Option<NewExit> {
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
        (fits && self.is_one_loop(&edges)).then(|| NewExit {
            terminator,
            edges,
            effects: std::mem::take(&mut self.builder.effects),
        })
    }

    fn is_pad(&self, block: Block) -> bool {
        self.cfg.is_reachable(block) && self.func().pad(block).is_some()
    }

    /// A terminator has room for the metadata of one loop, which then counts for every loop that it closes.
    fn is_one_loop(&self, edges: &[Edge]) -> bool {
        let (func, cfg) = (self.func(), self.cfg);
        let mut edges = edges.iter().take(16).map(|&edge| func[edge]);
        let Some(marked) = edges.clone().find(|edge| edge.loop_id.is_some()) else { return true };
        let closes_loop =
            |to: Block| cfg.is_reachable(to) && cfg.is_header(to) && cfg.rank(to) <= cfg.rank(self.origin());
        edges.all(|edge| match edge.loop_id {
            None => edge.to == marked.to || !closes_loop(edge.to),
            id => id == marked.loop_id,
        })
    }

    fn may_redirect(&self, old: Edge, new: Edge) -> bool {
        let func = self.func();
        let siblings: Edges =
            func[func[old].from].exits.iter().take(15).copied().filter(|&edge| edge != old).chain([new]).collect();
        let is_result = |&input: &Value| input == func.terminator(func[old].from);
        let is_normal = func[func[old].from].exits[0] == old;
        // All ways out of a funclet must unwind to one place, so none may change while another remains.
        let exit = &func[func.terminator(func[old].from)];
        let is_in_funclet =
            exit.args.iter().any(|&arg| matches!(func.code(arg), Opcode::CleanupPad | Opcode::CatchPad));
        self.is_pad(func[old].to) == self.is_pad(func[new].to)
            && !(is_in_funclet && self.is_pad(func[old].to) && func[func[old].to].preds.len() > 1)
            && self.is_one_loop(&siblings)
            && self.differs(old, new)
            && (is_normal || !self.new_edges[&new].inputs.iter().any(is_result))
    }

    fn differs(&self, old: Edge, new: Edge) -> bool {
        let func = self.func();
        let inputs = func.phis(func[old].to).iter().map(|&phi| func.resolve(func.input(phi, old)));
        func[old].to != func[new].to || !inputs.eq(self.new_edges[&new].inputs.iter().copied())
    }

    /// Whether an exit is any change from how a block ends, and leaves no result without a definition.
    fn is_news(&self, block: Block, exit: &NewExit) -> bool {
        let (func, old) = (self.func(), self.func().terminator(block));
        let is_same = func[old].op == func[exit.terminator].op
            && self.args(old) == func[exit.terminator].args
            && exit.effects.is_empty()
            && func[block].exits.iter().zip(&exit.edges).all(|(&old, &new)| !self.differs(old, new));
        !is_same && (self.sites[old].uses == 0 || self.builder.result.is_some())
    }

    /// An edge into the one copy of its target that leaves by `onward`.
    fn share(&mut self, edge: Edge, onward: Edge) -> Option<Edge> {
        let block = self.func()[edge].to;
        if self.func()[onward].from != block
            || self.func()[edge].from != self.origin()
            || !self.builder.frames.is_empty()
        {
            return None;
        }
        if !self.builder.shared.contains_key(&onward) {
            self.builder.shared.insert(onward, None);
            let copy = self.copy_for_all(edge, onward);
            self.builder.frames.clear();
            self.builder.shared.insert(onward, copy);
        }
        let (host, redefinitions) = self.builder.shared[&onward].clone()?;
        let flow = self.draft.flow[edge];
        self.builder.passages.push(super::Passage { block, edge, flow, shared: Some(host), redefinitions });
        let inputs = self.func().phis(block).iter().map(|&phi| self.func().input(phi, edge)).collect();
        Some(self.new_edge(host, NewEdge { inputs, origins: smallvec![(edge, flow)] }))
    }

    /// Builds a copy that assumes nothing of the edge it is entered by, and has its own phis.
    fn copy_for_all(&mut self, edge: Edge, onward: Edge) -> Option<(Block, Vec<(Value, Value)>)> {
        let block = self.func()[edge].to;
        let place = Place { edge: None, ..self.new_host(None) };
        let host = place.host?;
        let outer = (std::mem::replace(&mut self.place, place), std::mem::replace(&mut self.nesting, u32::MAX));
        let unexplored = self.unexplored.len();
        let mut build = || {
            let mut copies = HashMap::default();
            for phi in self.func().phis(block).to_vec() {
                let copy = self.append(ValueData { args: Args::new(), ..self.func()[phi].clone() })?;
                self.draft.func[host].insts.push(copy);
                copies.insert(phi, copy);
            }
            self.enter(edge, false, copies)?;
            let next = self.follow(onward)?;
            let exit = self.new_exit(Opcode::Jump.into(), Args::new(), smallvec![next])?;
            self.leave(&[onward])?;
            Some(exit)
        };
        let exit = build();
        (self.place, self.nesting) = outer;
        self.unexplored.truncate(unexplored);
        self.builder.effects.clear();
        let exit = exit?;
        self.set_flows(&exit.edges, 0.0);
        self.draft.func[host].name = self.copy_name(block);
        self.shared_blocks.insert(host, exit);
        Some((host, self.builder.passages.pop()?.redefinitions))
    }
}
