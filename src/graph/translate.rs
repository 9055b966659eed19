//! `(on e x)`: a class as seen from an edge into a block.

use super::{Id, Ids, Saturator};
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
