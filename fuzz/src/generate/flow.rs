//! Control flow: blocks on open edges, their phis, and back edges.
//!
//! A block's scope is what all its predecessors have in scope, and a back edge may go to any header whose scope the
//! latch has too. That keeps dominance for any graph, irreducible ones included.

use super::values::spell;
use super::{BOOL, Block, Builder, Ty};

/// An edge whose target is still to be made.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    /// Its position in the `targets` of `from`.
    slot: usize,
    unwinds: bool,
    /// The result of the invoke that it leaves.
    result: Option<usize>,
    /// The seed that it shares with its siblings, if their blocks are to be alike.
    echo: Option<u64>,
}

/// A block that back edges may enter.
struct Header {
    block: usize,
    scope: Vec<usize>,
    /// Its phis after the first, which counts laps; inductions have a seed for their step.
    phis: Vec<(usize, Option<u64>)>,
}

#[derive(Default)]
struct Plan {
    open: Vec<Edge>,
    headers: Vec<Header>,
    /// How many more blocks may branch.
    room: usize,
}

impl Builder {
    pub(super) fn flow(&mut self) {
        let mut plan = Plan { room: self.pick(&[0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8]), ..Plan::default() };
        let has_loops = self.one_in(3);
        self.fill(&mut plan, None);
        while !plan.open.is_empty() {
            plan.room = plan.room.saturating_sub(1);
            let edges = self.gather(&mut plan);
            self.join(&edges);
            let pad = edges[0].unwinds.then(|| self.pad());
            if has_loops && pad.is_none() && plan.room > 0 && self.one_in(2) {
                plan.headers.push(self.header(&edges));
            }
            match edges[..] {
                [Edge { echo: Some(seed), .. }] => self.echo(seed, |builder| builder.fill(&mut plan, pad)),
                _ => self.fill(&mut plan, pad),
            }
        }
    }

    /// The edges for the next block.
    fn gather(&mut self, plan: &mut Plan) -> Vec<Edge> {
        let position = match plan.open.iter().position(|edge| edge.unwinds || edge.echo.is_some()) {
            Some(position) if plan.room == 0 || self.rng.bool() => position,
            _ if self.rng.bool() => plan.open.len() - 1,
            _ => self.rng.usize(..plan.open.len()),
        };
        let mut edges = vec![plan.open.remove(position)];
        let share = match edges[0].echo {
            Some(_) if !self.one_in(6) => 0,
            _ if plan.room == 0 => self.pick(&[8, 8, 8, 4, 0]),
            _ => self.pick(&[0, 0, 0, 3, 5, 8]),
        };
        let unwinds = edges[0].unwinds;
        edges.extend(plan.open.extract_if(.., |edge| edge.unwinds == unwinds && self.rng.u8(..8) < share));
        edges
    }

    /// Starts a block on these edges, with some phis.
    fn join(&mut self, edges: &[Edge]) {
        let reaches =
            |edge: &Edge, value: usize| self.blocks[edge.from].scope.contains(&value) || edge.result == Some(value);
        let first = self.blocks[edges[0].from].scope.iter().copied().chain(edges[0].result);
        let scope = first.filter(|&value| edges.iter().all(|edge| reaches(edge, value))).collect();
        let laps: Vec<String> = edges.iter().map(|edge| self.blocks[edge.from].laps.clone()).collect();
        self.at = self.blocks.len();
        self.blocks.push(Block { scope, laps: laps[0].clone(), ..Block::default() });
        edges.iter().for_each(|edge| self.blocks[edge.from].targets[edge.slot] = self.at);
        if laps.iter().any(|count| *count != laps[0]) {
            self.count_laps(edges);
        }
        let count = if edges.len() > 1 { self.pick(&[0, 1, 1, 1, 2, 2, 3]) } else { usize::from(self.one_in(12)) };
        for _ in 0..count {
            let (ty, manner, seed) = (self.any_type(), self.rng.u8(..10), self.rng.u64(..));
            let shared = self.operand_above(edges[0].from, ty);
            self.phi(ty, edges, |builder, edge| match manner {
                _ if edge.result.is_some() && ty == Ty::Int(32) => builder.take(edge.result.unwrap_or(0)),
                0..2 => builder.constant(ty),
                2..5 if builder.rng.bool() => builder.constant(ty),
                4 | 5 if shared.is_some() && !builder.one_in(3) => shared.clone().unwrap_or_default(),
                6 | 7 => builder.echo(seed, |builder| builder.term_of(ty)),
                8 if builder.has_memory && matches!(ty, Ty::Int(8..)) => {
                    let address = builder.operand(Ty::Ptr);
                    let loaded = builder.load(ty, &address);
                    builder.consume(loaded)
                }
                _ => builder.operand(ty),
            });
        }
        if edges.len() > 1 && self.one_in(5) {
            let (seed, has_memory) = (self.rng.u64(..), self.has_memory);
            let last = |builder: &mut Builder| if has_memory { builder.access() } else { _ = builder.call("call") };
            edges.iter().for_each(|edge| self.within(edge.from, |builder| builder.echo(seed, last)));
        }
    }

    /// A value that is in scope in `block` and in the current one.
    fn operand_above(&mut self, block: usize, ty: Ty) -> Option<String> {
        let fits = |&value: &usize| self.values[value].ty == ty && self.blocks[block].scope.contains(&value);
        self.blocks[self.at].scope.iter().copied().rfind(fits).map(|value| self.take(value))
    }

    /// Adds a phi, whose inputs are built at the ends of the predecessors.
    fn phi(&mut self, ty: Ty, edges: &[Edge], mut input: impl FnMut(&mut Builder, Edge) -> String) -> usize {
        let mut inputs: Vec<(usize, String)> = Vec::new();
        for &edge in edges {
            let earlier = inputs.iter().find(|it| it.0 == edge.from).map(|it| it.1.clone());
            inputs.push((edge.from, earlier.unwrap_or_else(|| self.within(edge.from, |builder| input(builder, edge)))));
        }
        let inputs: Vec<String> = inputs.iter().map(|(from, value)| format!("[ {value}, %b{from} ]")).collect();
        let phi = format!("{} = phi {ty} {}", self.define(ty), inputs.join(", "));
        self.blocks[self.at].phis.push(phi);
        self.values.len() - 1
    }

    fn count_laps(&mut self, edges: &[Edge]) {
        let phi = self.phi(self.int(), edges, |builder, edge| builder.blocks[edge.from].laps.clone());
        self.blocks[self.at].laps = self.take(phi);
    }

    fn pad(&mut self) -> String {
        let clauses = self.pick(&["cleanup", "cleanup", "cleanup", "catch ptr null", "cleanup catch ptr @caught"]);
        let name = format!("%pad{}", self.at);
        self.push(format!("{name} = landingpad {{ ptr, i32 }} {clauses}"));
        name
    }

    /// Gives the current block a count of laps, and inductions that may be twins.
    fn header(&mut self, edges: &[Edge]) -> Header {
        let number = |phi: &String| phi[2..].split(' ').next().and_then(|number| number.parse().ok());
        let earlier: Vec<usize> = self.blocks[self.at].phis.iter().filter_map(number).collect();
        let scope = self.blocks[self.at].scope.iter().copied().filter(|value| !earlier.contains(value)).collect();
        self.count_laps(edges);
        self.blocks[self.at].phis.rotate_right(1);
        let mut phis: Vec<_> = earlier.into_iter().map(|phi| (phi, None)).collect();
        let (ty, start, step) = (self.any_int(), self.rng.u64(..), self.rng.u64(..));
        for _ in 0..self.pick(&[0, 1, 2, 2, 3]) {
            let phi = self.phi(ty, edges, |builder, _| builder.echo(start, |builder| builder.constant(ty)));
            phis.push((phi, Some(step)));
        }
        Header { block: self.at, scope, phis }
    }

    /// Adds the body and the terminator.
    fn fill(&mut self, plan: &mut Plan, pad: Option<String>) {
        for _ in 0..self.pick(&[0, 0, 0, 0, 1, 1, 1, 2]) + usize::from(self.at == 0 && plan.room == 0) {
            self.statement();
        }
        if self.one_in(if self.at == 0 { 4 } else { 16 }) {
            self.shape();
        }
        if self.one_in(10) {
            self.observe(1);
        }
        let has_scope = |header: &&Header| header.scope.iter().all(|value| self.blocks[self.at].scope.contains(value));
        let headers: Vec<&Header> = plan.headers.iter().filter(has_scope).collect();
        let (is_last, choice) = (plan.open.is_empty(), self.rng.u8(..32));
        match pad {
            Some(pad) if choice < 12 => self.end(format!("resume {{ ptr, i32 }} {pad}"), plan),
            _ if !headers.is_empty() && plan.open.len() < 6 && (plan.room > 0 || is_last) && self.rng.bool() => {
                let header = headers[self.rng.usize(..headers.len())];
                let exit = self.latch(header);
                let target = header.block;
                self.end(exit, plan);
                let back = plan.open.remove(plan.open.len() - 2);
                self.blocks[back.from].targets[back.slot] = target;
            }
            _ if !is_last && choice == 31 => {
                if self.rng.bool() {
                    self.push("call void @quit()".into());
                }
                self.end("unreachable".into(), plan);
            }
            _ if plan.room == 0 && is_last || !is_last && choice > 27 => {
                let result = if self.one_in(3) { self.term_of(self.result) } else { self.operand(self.result) };
                let most = self.pick(&[0, 3, 3, 6]);
                self.observe(if is_last { most.max(2) } else { most });
                self.end(format!("ret {} {result}", self.result), plan);
            }
            _ if plan.room == 0 || choice < if is_last { 2 } else { 13 } => self.end("br ^".into(), plan),
            _ if self.has_invokes && self.rng.bool() => self.invoke(plan),
            _ if self.one_in(5) => self.switch(plan),
            _ => {
                let (mut condition, weights) = (self.condition(), if self.one_in(8) { ", !prof !3" } else { "" });
                if self.one_in(10) {
                    let frozen = self.emit(BOOL, "freeze", format!("i1 {condition}"));
                    condition = self.consume(frozen);
                }
                self.end(format!("br i1 {condition}, ^, ^{weights}"), plan);
            }
        }
    }

    fn end(&mut self, exit: String, plan: &mut Plan) {
        let (count, seed) = (exit.matches('^').count(), self.rng.u64(..));
        let echo = (count > 1 && self.one_in(4)).then_some(seed);
        plan.open.extend((0..count).map(|slot| Edge { from: self.at, slot, unwinds: false, result: None, echo }));
        (self.blocks[self.at].exit, self.blocks[self.at].targets) = (exit, vec![0; count]);
    }

    fn invoke(&mut self, plan: &mut Plan) {
        let (call, name) = (self.call("invoke"), self.define(Ty::Int(32)));
        let result = self.blocks[self.at].scope.pop();
        self.end(format!("{name} = {call} to ^ unwind ^"), plan);
        if let [.., normal, unwind] = &mut plan.open[..] {
            (normal.result, unwind.unwinds) = (result, true);
        }
    }

    fn switch(&mut self, plan: &mut Plan) {
        let (Ty::Int(bits), subject) = self.subject() else { return self.end("br ^".into(), plan) };
        let (low, is_dense) = (self.number(bits), self.rng.bool());
        let mut keys: Vec<String> = Vec::new();
        for index in 0..self.pick(&[0, 1, 2, 2, 3, 3, 4, 6]) {
            let key = spell(if is_dense { low.wrapping_add(index) } else { self.number(bits) }, bits);
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let cases: String = keys.iter().map(|key| format!(" i{bits} {key}, ^")).collect();
        self.end(format!("switch i{bits} {subject}, ^ [{cases} ]"), plan);
    }

    /// Feeds the phis of a header, and returns a branch whose first edge is to go there.
    fn latch(&mut self, header: &Header) -> String {
        let (int, laps, most) = (self.int(), self.blocks[self.at].laps.clone(), self.pick(&[2, 3, 5]));
        let next = self.emit(int, "add", format!("{int} {laps}, 1"));
        let mut inputs = vec![self.consume(next.clone())];
        for &(phi, step) in &header.phis {
            let ty = self.values[phi].ty;
            let stepped = |builder: &mut Builder| {
                let (opcode, amount) = (builder.pick(&["add", "add", "sub", "mul", "xor"]), builder.constant(ty));
                let next = builder.emit(ty, opcode, format!("{ty} %v{phi}, {amount}"));
                builder.consume(next)
            };
            inputs.push(match step {
                _ if !self.blocks[self.at].scope.contains(&phi) => self.operand(ty),
                Some(seed) if !self.one_in(8) => self.echo(seed, stepped),
                _ if self.one_in(4) => format!("%v{phi}"),
                _ if self.one_in(3) => self.term_of(ty),
                _ => self.operand(ty),
            });
        }
        let from = self.at;
        for (phi, input) in std::iter::zip(&mut self.blocks[header.block].phis, inputs) {
            phi.push_str(&format!(", [ {input}, %b{from} ]"));
        }
        let mut goes_on = self.emit(BOOL, "icmp", format!("ult {int} {next}, {most}"));
        if self.one_in(3) {
            let (bounded, wanted) = (self.consume(goes_on), self.condition());
            goes_on = self.emit(BOOL, "select", format!("i1 {bounded}, i1 {wanted}, i1 false"));
        }
        self.blocks[from].laps = next;
        format!("br i1 {}, ^, ^", self.consume(goes_on))
    }
}
