//! Why a node of the e-graph is not offered, for a watcher.

use super::{MAX_DEPTH, MAX_NODES, Plan};
use crate::graph::Id;
use crate::ir::Value;
use crate::place::Scene;

impl Scene<'_, '_> {
    /// The first test of [`Scene::alternatives`] that a node fails as a replacement for an instruction.
    pub(in crate::place) fn refusal(&mut self, inst: Value, form: Id) -> Option<&'static str> {
        let mut plan = Plan { nodes_left: MAX_NODES, ..Plan::default() };
        self.note_familiar(&mut plan, inst, 2);
        plan.open.push(self.graph.find(form));
        Some(match self.plan_node(&mut plan, form, self.place_of(inst), MAX_DEPTH) {
            None => "an operand of its result is not available there, or takes too many new instructions",
            Some((root, _)) if !self.may_gain(&plan, root, inst) => {
                "its result does the same work, and spares no operand"
            }
            Some((root, _)) if !self.justify(&mut plan, root, inst) => {
                "its result could be poison, read `undef` or trap where the original does not"
            }
            Some(_) => return None,
        })
    }
}
