//! What is known of each class.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use smallvec::{SmallVec, smallvec};

use super::{ENode, Graph};
use crate::ir::{Flags, Known, Opcode, Traits, Type, Value};
use crate::rewrite::{Opcodes, RuleId};

/// Patterns and extraction look at this many nodes of a class.
const MAX_FORMS: usize = 12;

#[derive(Debug)]
pub(crate) struct ClassData {
    pub ty: Type,
    /// The bits and range of an integer, unless nothing is known.
    pub known: Option<Box<Known>>,
    /// The constant that it is.
    pub constant: Option<Value>,
    /// The least rank of a block by which all leaves of one of its nodes are defined.
    pub scope: u32,
    /// A node with that scope.
    pub earliest: Id,
    /// Its nodes, less those like `x + 0` that only lead back to something simpler.
    pub forms: SmallVec<[Id; 2]>,
    /// The opcodes of `forms`.
    pub opcodes: Opcodes,
    /// The values of the function that compute it.
    pub suppliers: SmallVec<[Value; 2]>,
    /// The last rule that united it with another class.
    pub united_by: Option<RuleId>,
}

#[derive(Default)]
pub(super) struct Facts {
    /// The data of each class, by its id. They stand here because egg would find them by hashing.
    pub classes: Vec<ClassData>,
    /// What the next node is known to be, and the least scope that it can have.
    next: (Option<Known>, u32),
    /// The rule that made each node, by its id.
    pub causes: Vec<Option<RuleId>>,
    /// The rule that is uniting classes.
    pub uniting: Option<RuleId>,
    pub contradiction: Option<RuleId>,
}

/// What egg holds of a class.
#[derive(Debug)]
pub(super) enum Handle {
    Class(Id),
    /// What one of its nodes is known to be, now that more is known of the operands.
    Remade(Option<Box<Known>>),
}

impl ClassData {
    pub fn known(&self) -> Option<Known> {
        self.known.as_deref().copied().or_else(|| self.ty.bits().map(Known::unknown))
    }
}

fn data(egraph: &EGraph<ENode, Facts>, class: Id) -> &ClassData {
    &egraph.analysis.classes[usize::from(egraph.find(class))]
}

fn informative(known: Option<Known>) -> Option<Box<Known>> {
    known.filter(|known| !known.is_unknown()).map(Box::new)
}

fn transfer(egraph: &EGraph<ENode, Facts>, node: &ENode) -> Option<Known> {
    let bits = node.ty.bits()?;
    let operands = node.children().iter().map(|&child| data(egraph, child).known());
    match node.op.code {
        Opcode::Phi | Opcode::Copy => operands.reduce(|a, b| Some(a?.join(b?)))?,
        code if code.is(Traits::PURE) => Some(Known::of(node.op, Flags::empty(), bits, &Known::all(operands)?)),
        _ => None,
    }
}

impl Analysis<ENode> for Facts {
    type Data = Handle;

    fn make(egraph: &mut EGraph<ENode, Facts>, node: &ENode, id: Id) -> Handle {
        let (known, mut scope) = std::mem::take(&mut egraph.analysis.next);
        if node.op.code != Opcode::Phi {
            scope = node.children().iter().fold(scope, |scope, &child| scope.max(data(egraph, child).scope));
        }
        let known = informative(known.or_else(|| transfer(egraph, node)));
        debug_assert_eq!(usize::from(id), egraph.analysis.classes.len());
        egraph.analysis.classes.push(ClassData {
            ty: node.ty,
            known,
            constant: None,
            scope,
            earliest: id,
            forms: smallvec![id],
            opcodes: Opcodes::of(node.op),
            suppliers: SmallVec::new(),
            united_by: None,
        });
        Handle::Class(id)
    }

    /// Only bits and ranges travel upwards: a scope that is too late is merely cautious.
    fn remake(egraph: &mut EGraph<ENode, Facts>, node: &ENode, _: Id) -> Handle {
        Handle::Remade(informative(transfer(egraph, node)))
    }

    fn merge(&mut self, root: &mut Handle, other: Handle) -> DidMerge {
        let &mut Handle::Class(root) = root else { unreachable!("egg merges into a class") };
        let known = match other {
            Handle::Class(other) => self.absorb(root, other),
            Handle::Remade(known) => known,
        };
        let data = &mut self.classes[usize::from(root)];
        let bits = |known: &Option<Box<Known>>| known.as_ref().map_or((0, 0), |known| (known.zeros(), known.ones()));
        let before = [bits(&data.known), bits(&known)];
        data.known = match (data.known.take(), known) {
            (Some(a), Some(b)) => Some(Box::new(a.meet(*b))),
            (a, b) => a.or(b),
        };
        if data.known.as_ref().is_some_and(|known| known.is_empty()) {
            self.contradiction = self.contradiction.or(self.uniting);
        }
        data.united_by = self.uniting;
        // Ranges alone could shrink one step at a time around a cycle, so only new bits count.
        DidMerge(bits(&data.known) != before[0], bits(&data.known) != before[1])
    }
}

impl Facts {
    /// Moves the nodes and suppliers of one class into another, and returns what was known of it.
    fn absorb(&mut self, root: Id, other: Id) -> Option<Box<Known>> {
        let [a, b] = self.classes.get_disjoint_mut([root, other].map(usize::from)).ok()?;
        if b.scope < a.scope {
            (a.scope, a.earliest) = (b.scope, b.earliest);
        }
        a.constant = a.constant.or(b.constant);
        a.forms.extend(b.forms.drain(..).take(MAX_FORMS.saturating_sub(a.forms.len())));
        a.opcodes = a.opcodes.or(b.opcodes);
        a.suppliers.append(&mut b.suppliers);
        b.known.take()
    }
}

impl Graph {
    /// Makes room for this many nodes, as far as egg allows.
    pub fn reserve(&mut self, nodes: usize) {
        self.egraph.analysis.classes.reserve(nodes);
        self.egraph.analysis.causes.reserve(nodes);
    }

    #[inline]
    pub fn data(&self, class: Id) -> &ClassData {
        data(&self.egraph, class)
    }

    pub(super) fn data_mut(&mut self, class: Id) -> &mut ClassData {
        let index = usize::from(self.find(class));
        &mut self.egraph.analysis.classes[index]
    }

    /// Adds a node if it is new, and says so. The class of a new node has the node's id.
    pub(super) fn insert(
        &mut self,
        node: ENode,
        known: Option<Known>,
        scope: u32,
        cause: Option<RuleId>,
    ) -> (Id, bool) {
        let fresh = self.egraph.nodes().len();
        self.egraph.analysis.next = (known, scope);
        let class = self.egraph.add(node);
        self.egraph.analysis.next = (None, 0);
        let is_new = self.egraph.nodes().len() > fresh;
        if is_new {
            self.egraph.analysis.causes.push(cause);
        }
        (class, is_new)
    }
}
