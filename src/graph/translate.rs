//! `(on e x)` and `(given x y z)`: a class as seen from an edge into a block, or where two others are equal.

use super::{ENode, Id, Ids, Saturator};
use crate::ir::{Edge, Opcode};

/// Translation looks through this many operations.
const MAX_DEPTH: u32 = 3;

impl Saturator<'_> {
    /// What `class` will be just after `edge` is taken, in terms of what holds just before. It
    /// fails on a leaf of the edge's target or of a later block.
    pub(super) fn translate(&mut self, edge: Edge, class: Id) -> Option<Id> {
        let outer = std::mem::replace(&mut self.translating, true);
        let translated = self.translate_within(edge, class, MAX_DEPTH);
        self.translating = outer;
        translated
    }

    /// A class computed from `new` wherever it is from `old`, unless it is nowhere.
    pub(super) fn substitute(&mut self, old: Id, new: Id, class: Id) -> Option<Id> {
        let outer = std::mem::replace(&mut self.translating, true);
        let substituted = self.substitute_within(self.graph.find(old), new, self.graph.find(class), MAX_DEPTH);
        self.translating = outer;
        substituted
    }

    fn substitute_within(&mut self, old: Id, new: Id, class: Id, depth: u32) -> Option<Id> {
        if class == old {
            return Some(new);
        }
        let earliest = self.graph.data(class).earliest;
        let ENode { op, ty, .. } = *self.graph.node(earliest);
        if depth == 0 || !self.func.is_pure(op) {
            return None;
        }
        let (mut operands, mut is_changed): (Ids, _) = (self.graph.operands(earliest).collect(), false);
        for operand in &mut operands {
            if let Some(changed) = self.substitute_within(old, new, *operand, depth - 1) {
                (*operand, is_changed) = (changed, true);
            }
        }
        is_changed.then(|| self.add(op, ty, operands))?
    }

    fn translate_within(&mut self, edge: Edge, class: Id, depth: u32) -> Option<Id> {
        let (block, index) = (self.func[edge].to, self.func[edge].index as usize);
        let data = self.graph.data(class);
        if data.scope <= self.cfg.rank(block) {
            return Some(class);
        }
        let is_phi_here = |&&form: &&Id| {
            let op = self.graph.node(form).op;
            op.code == Opcode::Phi && op.detail == block.as_u32()
        };
        if let Some(&phi) = data.forms.iter().find(is_phi_here).filter(|_| depth < MAX_DEPTH) {
            return Some(self.graph.operand(phi, index));
        }
        let (earliest, node) = (data.earliest, self.graph.node(data.earliest));
        let (op, ty) = (node.op, node.ty);
        if is_phi_here(&&earliest) {
            return Some(self.graph.operand(earliest, index));
        }
        if depth == 0 || !self.func.is_pure(op) || data.scope > self.cfg.rank(block) + 1 {
            return None;
        }
        let operands: Ids = self.graph.operands(earliest).collect();
        let operands = operands.into_iter().map(|operand| self.translate_within(edge, operand, depth - 1));
        let operands = operands.collect::<Option<Ids>>()?;
        self.add(op, ty, operands)
    }
}
