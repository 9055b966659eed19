//! The e-graph: what is equal on every path and for every value of the leaves.
//!
//! Its semantics is total. Nodes carry no flags, over-wide shifts and divisions by zero have fixed
//! results, and anything that is not a function of its operands is a leaf. Whatever holds only at
//! some place in the function stays out of it; see [`crate::place`].

mod analysis;
mod language;
mod saturate;
mod translate;
mod witness;
mod world;

use egg::EGraph;
pub(crate) use egg::Id;

use self::analysis::Facts;
pub(crate) use self::language::{ENode, Ids};
use crate::ir::{Cfg, Function, Opcode, Type, Value};
use crate::rewrite::{Budget, Opcodes, RuleId, Rules};

/// The e-graph of one function in one round.
#[derive(Default)]
pub(crate) struct Graph {
    egraph: EGraph<ENode, Facts>,
    /// Classes that gained a node after they had users, whose users may now match more rules. Each has the
    /// opcodes that it gained, or all if it gained more than nodes.
    grown: Vec<(Id, Opcodes)>,
    /// How many leaves stand for a use of `undef` or `poison`.
    indeterminates: u32,
}

/// A graph with all that rules need to work on it.
pub(crate) struct Saturator<'a> {
    pub graph: &'a mut Graph,
    pub func: &'a mut Function,
    pub cfg: &'a Cfg,
    pub rules: &'a Rules,
    pub budget: &'a mut Budget,
    /// How many rules are being applied, each within the result of the one before. At `u32::MAX`, none is.
    pub depth: u32,
    /// Whether the results of rules get only the rules that add nothing.
    pub one_step: bool,
    /// How many more nodes the rules may make of the one that started them.
    pub fuel: usize,
    /// Whether a term is being translated along an edge.
    pub translating: bool,
    /// The rule whose result is being built.
    pub cause: Option<RuleId>,
}

impl Graph {
    pub fn find(&self, class: Id) -> Id {
        self.egraph.find(class)
    }

    /// The node that was added under this id.
    pub fn node(&self, id: Id) -> &ENode {
        self.egraph.id_to_node(id)
    }

    /// Records that an instruction or a constant supplies a class.
    pub fn supply(&mut self, class: Id, value: Value) {
        self.data_mut(class).suppliers.push(value);
    }

    /// A rule that has united two different constants, if any has.
    pub fn contradiction(&self) -> Option<RuleId> {
        self.egraph.analysis.contradiction
    }

    /// The rule that made a node, if one did.
    pub fn cause(&self, node: Id) -> Option<RuleId> {
        self.egraph.analysis.causes[usize::from(node)]
    }

    /// The class of a constant. Each use of `undef` or `poison` has its own.
    pub fn constant(&mut self, func: &Function, value: Value) -> Id {
        let (mut op, ty) = (func[value].op, func[value].ty);
        let is_defined = match op.code {
            Opcode::Undef | Opcode::Poison => false,
            Opcode::Literal => func.pools.literals[op.detail as usize].defined,
            _ => true,
        };
        if !is_defined {
            self.indeterminates += 1;
            (op.code, op.detail) = (Opcode::Undef, self.indeterminates);
        }
        let known = func.as_int(value).zip(ty.bits()).map(|(number, bits)| crate::ir::Known::constant(bits, number));
        let (class, is_new) = self.insert(ENode::new(op, ty, Ids::new()), known, 0, None);
        if is_new {
            let data = self.data_mut(class);
            data.constant = is_defined.then_some(value);
            data.suppliers.push(value);
            if op.code == Opcode::Int {
                data.opcodes = Opcodes::of_value(func, value);
            }
        }
        class
    }

    /// The class of a value that is no function of others, and is defined in the block of this rank.
    pub fn leaf(&mut self, value: Value, ty: Type, rank: u32) -> Id {
        let op = crate::ir::Op { code: Opcode::Param, detail: value.as_u32() };
        self.insert(ENode::new(op, ty, Ids::new()), None, rank, None).0
    }
}
