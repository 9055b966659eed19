//! Where a fact comes from, for a watcher.

use super::branches::Fact;
use crate::ir::{Edge, Value};
use crate::place::Scene;

/// The branch behind a fact is looked for among this many dominators.
const MAX_DOMINATORS: usize = 256;

impl Scene<'_, '_> {
    /// The edges on every way to the current place that show something of a value, the nearest first.
    pub(in crate::place) fn telling_edges(&self, value: Value) -> impl Iterator<Item = Edge> {
        let func = self.func();
        let blocks = std::iter::successors(Some(self.home(self.place.anchor)), |&block| self.cfg.idom(block));
        let entries =
            blocks.take(MAX_DOMINATORS).filter_map(|block| <[Edge; 1]>::try_from(&func[block].preds[..]).ok());
        let tells = move |fact: &Fact| match *fact {
            Fact::Value(other, _) => other == value,
            Fact::Relation((a, b), _) => a == value || b == value,
        };
        self.place
            .edge
            .into_iter()
            .chain(entries.flatten())
            .filter(move |&edge| self.edge_facts(edge).iter().any(tells))
    }
}
