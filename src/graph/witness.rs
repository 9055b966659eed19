//! What the e-graph tells a watcher.

use super::{Id, Saturator};
use crate::explain::Witness;
use crate::rewrite::Rule;

impl Witness for Saturator<'_> {
    fn size(&self) -> usize {
        self.graph.egraph.nodes().len()
    }

    fn results(&self) -> usize {
        self.size() - self.graph.egraph.number_of_classes()
    }
}

impl Saturator<'_> {
    /// Tells that a rule is not tried on a node, to bound the growth of the graph.
    #[inline]
    pub(super) fn witness_skip(&self, _rule: &Rule, _node: Id) {}
}
