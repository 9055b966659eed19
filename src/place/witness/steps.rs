//! Changes in words.

use crate::explain::{Item, Names, Step, abridge, exit_operands};
use crate::ir::{Block, Edge, Flags, Value};
use crate::place::{Change, Marks, NewExit, Reroute, Root, Scene};

/// An exit shows this many of its operands and edges.
const MAX_OPERANDS: usize = 9;
/// A change to the CFG shows this many of the new values that it hands to phis.
const MAX_INPUTS: usize = 2;

impl Scene<'_, '_> {
    pub(super) fn step_of(&self, names: &mut Names, change: &Change) -> Step {
        match change {
            Change::Value { old, new } => self.replacement(names, old, *new),
            Change::Values(pairs) => {
                let mut step = self.replacement(names, &[pairs[0].0], pairs[0].1);
                step.summary +=
                    &format!(", along with {}", abridge(pairs[1..].iter().map(|it| self.name(names, it.0))));
                step.items.extend(pairs[1..].iter().map(|pair| Item::Value(pair.0)));
                step.made.extend(pairs[1..].iter().flat_map(|pair| self.new_parts(pair.1)));
                step
            }
            Change::Control(reroute) => self.reroute(names, reroute),
            Change::Split(split) => {
                let (func, mut items) = (self.func(), vec![Item::Block(split.header)]);
                items.extend(split.vacated.iter().map(|&block| Item::Block(block)));
                items.extend(split.entries.iter().map(|entry| Item::Exit(func[entry.0].from)));
                let header = names.block(func, split.header);
                let summary = format!("each way into {header} goes past its switch, through copies");
                Step { summary, items, ..Step::default() }
            }
        }
    }

    pub(super) fn replacement(&self, names: &mut Names, old: &[Value], new: Value) -> Step {
        let (func, subjects) = (self.func(), abridge(old.iter().map(|&value| self.name(names, value))));
        let is_new = self.is(new, Marks::NEW);
        let mut summary = match old {
            [_] if self.is_effect(old[0]) && !is_new => format!("{subjects} is dropped"),
            [_] => format!("{subjects} becomes {}", self.name(names, new)),
            _ => format!("{subjects} become one {}", self.name(names, new)),
        };
        if is_new && old.iter().any(|&value| self.home(value) != self.home(new)) {
            summary += &format!(" in {}", names.block(func, self.home(new)));
        } else if func[old[0]].op == func[new].op && !is_new {
            summary += ", which computes the same";
        }
        let items = old.iter().map(|&value| Item::Value(value)).collect();
        Step { summary, items, made: self.new_parts(new).into_iter().collect(), ..Step::default() }
    }

    pub(super) fn new_operand(&self, names: &mut Names, inst: Value, old: Value, new: Value) -> Step {
        let [user, old, new] = [inst, old, new].map(|value| self.name(names, value));
        let summary = format!("{user} uses {new} in place of {old}");
        Step { summary, items: vec![Item::Value(inst)], ..Step::default() }
    }

    pub(super) fn reroute(&self, names: &mut Names, reroute: &Reroute) -> Step {
        let func = self.func();
        let (mut summary, origin, old, new): (String, Block, &[Edge], &[Edge]) = match &reroute.root {
            Root::Splice(edge) => {
                let (from, to) = (func[*edge].from, func[*edge].to);
                let summary = format!("{} is merged into {}", names.block(func, to), names.block(func, from));
                let onward = func[to].exits.iter().map(|&edge| Item::Phis(func[edge].to));
                let items = [Item::Block(to), Item::Exit(from)].into_iter().chain(onward).collect();
                return Step { summary, items, ..Step::default() };
            }
            Root::Edge(old, new) => {
                let summary = format!("{} now leads to {}", names.edge(func, *old), self.target(names, reroute, *new));
                (summary, func[*old].from, std::slice::from_ref(old), std::slice::from_ref(new))
            }
            Root::Exit(block, exit) => {
                let summary = format!("{} now ends in {}", names.block(func, *block), self.exit(names, reroute, exit));
                (summary, *block, &func[*block].exits, &exit.edges)
            }
        };
        // A block that only jumps leaves nothing to copy.
        let copied = reroute.passages.iter().rev().map(|it| it.block).filter(|&block| func[block].insts.len() > 1);
        let copied: Vec<String> = copied.map(|block| names.block(func, block)).collect();
        if !copied.is_empty() {
            summary += &format!(", after a copy of {}", copied.join(" and "));
        }
        let exits = || reroute.blocks.iter().map(|block| &block.1).chain(reroute.root.exit());
        let edges = || new.iter().chain(exits().flat_map(|exit| &exit.edges));
        let handed =
            edges().filter_map(|edge| Some(func.phis(func[*edge].to).iter().zip(&self.new_edges.get(edge)?.inputs)));
        let is_computed = |(phi, input): &(&Value, &Value)| self.is(**input, Marks::NEW) && !self.is(**phi, Marks::NEW);
        for (&phi, &input) in handed.flatten().filter(is_computed).take(MAX_INPUTS) {
            summary += &format!("; {} gets {}", self.name(names, phi), self.name(names, input));
        }
        let mut items = vec![Item::Exit(origin)];
        items.extend(reroute.passages.iter().map(|passage| Item::Block(passage.block)));
        items.extend(edges().map(|&edge| func[edge].to).filter(|&to| func[to].preds.is_empty()).map(Item::Block));
        items.extend(old.iter().chain(edges()).map(|&edge| Item::Phis(func[edge].to)));
        items.extend(
            reroute.pooled.iter().flat_map(|it| &it.effects).chain(&reroute.result).map(|moved| Item::Value(moved.0)),
        );
        let inputs = edges().filter_map(|edge| self.new_edges.get(edge)).flat_map(|edge| &edge.inputs);
        let roots = exits().flat_map(|exit| exit.effects.iter().chain([&exit.terminator])).chain(inputs);
        let copies = reroute.passages.iter().flat_map(|passage| &passage.redefinitions).map(|pair| &pair.1);
        let made = roots.chain(copies).flat_map(|&value| self.new_parts(value)).collect();
        Step { summary, items, made, ..Step::default() }
    }

    /// Where a new edge leads: to a block that there is, or through a new one.
    fn target(&self, names: &mut Names, reroute: &Reroute, edge: Edge) -> String {
        let (func, to) = (self.func(), self.func()[edge].to);
        let private = reroute.blocks.iter().find(|block| block.0 == to).map(|block| &block.1);
        match private.or(self.shared_blocks.get(&to)) {
            Some(exit) if func.code(exit.terminator) == crate::ir::Opcode::Jump && !reroute.passages.is_empty() => {
                self.target(names, reroute, exit.edges[0])
            }
            Some(exit) => format!("(block {})", self.exit(names, reroute, exit)),
            None => names.block(func, to),
        }
    }

    fn exit(&self, names: &mut Names, reroute: &Reroute, exit: &NewExit) -> String {
        let (func, data) = (self.func(), &self.func()[exit.terminator]);
        let args = data.args.iter().take(MAX_OPERANDS).map(|&arg| self.name(names, arg)).collect();
        let targets = exit.edges.iter().take(MAX_OPERANDS).map(|&edge| self.target(names, reroute, edge)).collect();
        let text = names.operation(func, data.op, Flags::empty(), data.ty, exit_operands(data.op, args, targets));
        match exit.effects[..] {
            [effect] if reroute.passages.is_empty() => format!("(do {} {text})", self.name(names, effect)),
            _ => text,
        }
    }
}

impl Root {
    fn exit(&self) -> Option<&NewExit> {
        if let Root::Exit(_, exit) = self { Some(exit) } else { None }
    }
}
