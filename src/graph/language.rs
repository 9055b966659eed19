//! The nodes of the e-graph.

use egg::{Id, Language};
use smallvec::SmallVec;

use super::Graph;
use crate::ir::{Op, Opcode, Type};

/// egg hashes a node again for each child that is merged, so wide nodes are split into chunks.
const CHUNK: usize = 64;

pub(crate) type Ids = SmallVec<[Id; 4]>;

/// An operation on classes. A phi has its block as its detail, and a load its state as its first
/// child. `Param` is any leaf, with its value as its detail.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ENode {
    pub op: Op,
    pub ty: Type,
    /// The number of operands. If it exceeds [`CHUNK`], the children are `Copy` nodes that hold them.
    pub arity: u32,
    children: Ids,
}

impl ENode {
    pub(super) fn new(op: Op, ty: Type, children: Ids) -> ENode {
        ENode { op, ty, arity: children.len() as u32, children }
    }
}

/// egg clones each node several times, and a derived clone would copy the children one by one.
impl Clone for ENode {
    #[inline]
    fn clone(&self) -> ENode {
        ENode { children: Ids::from_slice(&self.children), ..*self }
    }
}

impl Language for ENode {
    /// Rules have their own index, so egg need not keep one by operator.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &ENode) -> bool {
        (self.op, self.ty, self.arity) == (other.op, other.ty, other.arity)
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

impl Graph {
    /// A node in its one spelling: operands that may change places are ordered, constants last.
    pub(super) fn spell(&mut self, mut op: Op, ty: Type, mut operands: Ids) -> ENode {
        operands.iter_mut().for_each(|operand| *operand = self.find(*operand));
        if let (Some(mirrored), &[a, b]) = (op.mirrored(), &operands[..]) {
            let order = |class| (self.data(class).constant.is_some(), class);
            if order(a) > order(b) {
                operands.swap(0, 1);
                op = mirrored;
            }
        }
        if operands.len() <= CHUNK {
            return ENode::new(op, ty, operands);
        }
        let mut chunk = |part| self.insert(ENode::new(Opcode::Copy.into(), ty, Ids::from_slice(part)), None, 0, None).0;
        ENode { op, ty, arity: operands.len() as u32, children: operands.chunks(CHUNK).map(&mut chunk).collect() }
    }

    /// The class of one operand of a node.
    pub fn operand(&self, node: Id, index: usize) -> Id {
        let node = self.node(node);
        self.find(match node.arity as usize > CHUNK {
            true => self.node(node.children[index / CHUNK]).children[index % CHUNK],
            false => node.children[index],
        })
    }

    /// The classes of all operands of a node.
    pub fn operands(&self, node: Id) -> impl Iterator<Item = Id> {
        (0..self.node(node).arity as usize).map(move |index| self.operand(node, index))
    }
}
