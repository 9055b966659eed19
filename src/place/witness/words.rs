//! Places, and what is known there, in words.

use crate::explain::{Item, Names, Site, Witness, describe_known};
use crate::ir::{Edge, Opcode, Traits, Value};
use crate::place::{Marks, Scene};
use crate::rewrite::{Ref, Sort};

/// The grounds of a fact go this many operations deep.
const MAX_DEPTH: u32 = 2;
/// Of the branches that tell of a value, this many are named.
const MAX_BRANCHES: usize = 2;

impl Scene<'_, '_> {
    pub(super) fn name(&self, names: &mut Names, value: Value) -> String {
        names.value(self.func(), value, &|value| self.is_offered(value))
    }

    pub(super) fn definition(&self, names: &mut Names, value: Value) -> String {
        names.definition(self.func(), value, &|value| self.is_offered(value))
    }

    fn is_offered(&self, value: Value) -> bool {
        self.is(value, Marks::NEW)
    }

    /// Lists what is known of a value and of those that it is made of, and says whether anything is.
    fn list_grounds(&mut self, names: &mut Names, value: Value, depth: u32, lines: &mut Vec<String>) {
        let (func, value) = (self.func(), self.func().resolve(value));
        if func.code(value).is(Traits::CONSTANT) {
            return;
        }
        let crossed = self.facts.path.iter().rposition(|&edge| func[edge].to == func[value].block);
        if let Some(position) = crossed.filter(|_| func.code(value) == Opcode::Phi) {
            let (edge, input) = (self.facts.path[position], func.input(value, self.facts.path[position]));
            lines.push(format!(
                "{} is {} on {}",
                self.name(names, value),
                self.name(names, input),
                names.edge(func, edge)
            ));
            let rest = self.facts.path.split_off(position);
            self.list_grounds(names, input, depth.max(1) - 1, lines);
            return self.facts.path.extend(rest);
        }
        let known = self.known_here(value).and_then(|known| describe_known(known, func[value].ty));
        let edges = self.telling_edges(value).filter(|_| crossed.is_none()).take(MAX_BRANCHES);
        let branches: Vec<String> = edges.map(|edge| names.edge(func, edge)).collect();
        let is_computed = func.code(value).is(Traits::PURE) && func.code(value) != Opcode::Phi;
        let subject = if is_computed { self.definition(names, value) } else { self.name(names, value) };
        lines.push(match (&known, branches.join(" and ")) {
            (Some(known), branches) if branches.is_empty() => format!("{subject} is {known}"),
            (Some(known), branches) => format!("{subject} is {known}, by the branch {branches}"),
            (None, branches) if branches.is_empty() => format!("nothing is known of {subject}"),
            (None, branches) => format!("{subject} is compared by the branch {branches}"),
        });
        if is_computed && depth > 0 && (branches.is_empty() || known.is_none()) {
            for arg in func[value].args.clone() {
                self.list_grounds(names, arg, depth - 1, lines);
            }
        }
    }
}

impl Witness for Scene<'_, '_> {
    fn size(&self) -> usize {
        self.func().values.len()
    }

    fn results(&self) -> usize {
        self.offers.len()
    }

    fn show(&self, names: &mut Names, value: Ref) -> String {
        self.name(names, Value::from_u32(value))
    }

    fn define(&self, names: &mut Names, value: Ref) -> String {
        // A list of operands may hold edges too.
        let value = Some(Value::from_u32(value)).filter(|&value| self.func().values.is_valid(value));
        value.map_or("an edge".to_owned(), |value| self.definition(names, value))
    }

    fn site(&self, names: &mut Names, subject: Ref, sort: Sort) -> Site {
        let (func, value) = (self.func(), Value::from_u32(subject));
        let (item, text) = match sort {
            Sort::Edge => {
                let edge = Edge::from_u32(subject);
                let exit = self.definition(names, func.terminator(func[edge].to));
                (Item::Exit(func[edge].from), format!("{} into {exit}", names.edge(func, edge)))
            }
            Sort::Exit => {
                let block = func[value].block;
                (Item::Exit(block), format!("{} in {}", self.definition(names, value), names.block(func, block)))
            }
            // An operand is asked about at one of its uses.
            _ if self.place.anchor != value && func.code(value) != Opcode::State => {
                let user = match self.place.edge {
                    Some(edge) => format!("on {}", names.edge(func, edge)),
                    None => format!("in {}", self.definition(names, self.place.anchor)),
                };
                (Item::Value(self.place.anchor), format!("{} {user}", self.name(names, value)))
            }
            _ if func[value].ty.is_void() => (
                Item::Value(value),
                format!("{} in {}", self.definition(names, value), names.block(func, self.home(value))),
            ),
            _ => (Item::Value(value), self.definition(names, value)),
        };
        let is_offered = matches!(item, Item::Value(inst) if self.is_offered(inst));
        Site { item: (!is_offered).then_some(item), text }
    }

    fn grounds(&mut self, names: &mut Names, value: Ref, path: &[Edge], crosses: bool) -> Vec<String> {
        let (place, mut lines) = (path.first().map_or(self.place, |&edge| self.place_on(edge)), Vec::new());
        let outer = std::mem::replace(&mut self.facts.path, if crosses { path.to_vec() } else { Vec::new() });
        self.at(place, |this| this.list_grounds(names, Value::from_u32(value), MAX_DEPTH, &mut lines));
        self.facts.path = outer;
        // What is unknown is worth saying only where it is the reason that the whole is.
        if lines.first().is_some_and(|line| !line.starts_with("nothing")) {
            lines.retain(|line| !line.starts_with("nothing"));
        }
        lines
    }

    fn obstacle(&self, names: &mut Names, edge: Edge) -> Option<String> {
        self.obstacle_to_copy(names, edge)
    }
}
