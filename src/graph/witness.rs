//! What the e-graph tells a watcher.

use super::{Graph, Id, Saturator};
use crate::explain::{Fate, Item, Names, Site, Witness, describe_known};
use crate::ir::{Edge, Flags, Opcode, Value};
use crate::rewrite::{Ref, Rule, Sort};

/// A term shows this many levels of classes that no instruction computes.
const MAX_DEPTH: u32 = 3;
/// This many of a class's nodes and of a node's operands are shown.
const MAX_FORMS: usize = 3;
const MAX_OPERANDS: usize = 9;

fn id(reference: Ref) -> Id {
    Id::from(reference as usize)
}

impl Graph {
    /// The number of nodes, which is the id of the next.
    pub fn size(&self) -> usize {
        self.egraph.nodes().len()
    }
}

impl Saturator<'_> {
    /// Tells that a rule is not tried on a node, to bound the growth of the graph.
    #[inline]
    pub(super) fn witness_skip(&self, rule: &Rule, node: Id) {
        if let Some(watcher) = self.budget.watcher.as_ref().filter(|_| self.fuel == 0)
            && let Some((names, inquiry)) = watcher.borrow_mut().inquiry_into(rule.id)
        {
            inquiry.note(self.site(names, usize::from(node) as Ref, rule.lhs.sort), Fate::Skipped);
        }
    }

    fn show_class(&self, names: &mut Names, class: Id, depth: u32) -> String {
        let data = self.graph.data(class);
        match data.constant.or(data.suppliers.first().copied()) {
            Some(value) => names.value(self.func, value, &|_| false),
            None if depth == 0 => "…".to_owned(),
            None => self.show_node(names, data.earliest, depth - 1),
        }
    }

    fn show_node(&self, names: &mut Names, form: Id, depth: u32) -> String {
        let node = self.graph.node(form);
        match node.op.code {
            // A leaf without a supplier is a part of an offer.
            Opcode::Param => {
                let value = Value::from_u32(node.op.detail);
                let is_offered = self.graph.data(form).suppliers.is_empty();
                names.value(self.func, value, &|other| other == value && is_offered)
            }
            _ if node.arity == 0 => self.show_class(names, form, depth),
            code => {
                let operands = self.graph.operands(form).skip(usize::from(code == Opcode::Load)).take(MAX_OPERANDS);
                let operands = operands.map(|class| self.show_class(names, class, depth)).collect();
                names.operation(self.func, node.op, Flags::empty(), node.ty, operands)
            }
        }
    }
}

impl Witness for Saturator<'_> {
    fn size(&self) -> usize {
        self.graph.size()
    }

    fn results(&self) -> usize {
        self.size() - self.graph.egraph.number_of_classes()
    }

    fn equals(&self, node: Ref) -> Vec<Ref> {
        self.graph.data(id(node)).forms.iter().map(|&form| usize::from(form) as Ref).collect()
    }

    fn show(&self, names: &mut Names, value: Ref) -> String {
        self.show_class(names, id(value), MAX_DEPTH)
    }

    fn define(&self, names: &mut Names, value: Ref) -> String {
        let mut texts = vec![self.show(names, value)];
        let forms = self.graph.data(id(value)).forms.iter().take(MAX_FORMS);
        texts.extend(forms.map(|&form| self.show_node(names, form, MAX_DEPTH)));
        texts.dedup();
        texts.join(" = ")
    }

    fn site(&self, names: &mut Names, subject: Ref, _: Sort) -> Site {
        let (node, term) = (id(subject), self.show_node(names, id(subject), MAX_DEPTH));
        let inst = names.nodes.get(&usize::from(node)).copied().flatten().filter(|_| self.graph.cause(node).is_none());
        let text = match inst.or(self.graph.data(node).suppliers.first().copied()) {
            Some(value) => format!("{} = {term}", names.value(self.func, value, &|_| false)),
            None => term,
        };
        Site { item: inst.map(Item::Value), text }
    }

    fn gained(&self, names: &mut Names, subject: Ref, size: usize) -> Option<String> {
        let is_equal = |&node: &Id| self.graph.find(node) == self.graph.find(id(subject));
        let node = (size..self.size()).map(Id::from).find(is_equal)?;
        Some(self.show_node(names, node, MAX_DEPTH))
    }

    fn grounds(&mut self, names: &mut Names, value: Ref, _: &[Edge], _: bool) -> Vec<String> {
        let data = self.graph.data(id(value));
        if data.constant.is_some() {
            return Vec::new();
        }
        let known = data.known().and_then(|known| describe_known(known, data.ty));
        vec![match known {
            Some(known) => format!("{} is {known}", self.define(names, value)),
            None => format!("nothing is known of {} on all paths", self.show(names, value)),
        }]
    }
}
