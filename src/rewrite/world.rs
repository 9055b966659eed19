//! What rules are matched against.

use smallvec::SmallVec;

use super::{Budget, Continuation, Match, Opcodes, Sort, Term};
use crate::ir::{Block, Edge, Flags, Function, Known, Op, Predicate, Type};

/// A class of the e-graph, or a value, edge or block of the function: the sort of a term says which.
/// An exit is its terminator's value.
pub type Ref = u32;

pub type Refs = SmallVec<[Ref; 4]>;

/// One way to compute something, as a pattern sees it.
#[derive(Clone, Copy)]
pub struct Node {
    pub id: Ref,
    pub op: Op,
    pub flags: Flags,
    pub arity: usize,
}

/// Terms that rules can take apart and put together.
///
/// The three `*_form` methods give meaning to the words that belong to this world alone.
pub trait World: Sized + crate::explain::Witness {
    fn func(&self) -> &Function;
    fn budget(&mut self) -> &mut Budget;
    fn ty(&self, value: Ref) -> Type;
    /// The opcodes of all ways to compute something. An edge has that of its target's terminator.
    fn opcodes(&self, subject: Ref, sort: Sort) -> Opcodes;
    /// The operation of a constant.
    fn leaf(&self, value: Ref) -> Option<Op>;
    /// The `nth` way to compute a value; as a state, if `as_state`.
    fn node(&self, value: Ref, nth: usize, as_state: bool) -> Option<Node>;
    fn operand(&self, node: Ref, index: usize) -> Ref;
    /// The distance of a `getelementptr` from its base, if that is constant.
    fn offset(&mut self, node: Ref) -> Option<Ref>;
    /// Whether a value is the same on all edges into a block and in it.
    fn is_above(&self, value: Ref, block: Block) -> bool;
    /// Whether the program computes a value already.
    fn exists(&self, value: Ref) -> bool;
    /// What is known of an integer or a pointer.
    fn known(&mut self, value: Ref) -> Option<Known>;
    /// The result of a comparison, if it is known.
    fn compare(&mut self, predicate: Predicate, a: Ref, b: Ref) -> Option<bool>;
    fn constant(&mut self, op: Op, ty: Type) -> Option<Ref>;
    fn number(&mut self, ty: Type, bits: u128) -> Ref;
    fn make(matched: &mut Match<Self>, op: Op, flags: Flags, ty: Option<Type>, args: &[Ref]) -> Option<Ref>;
    /// Runs `build` where the input of a phi on `edge` belongs.
    fn on_edge<T>(matched: &mut Match<Self>, edge: Edge, build: impl FnOnce(&mut Match<Self>) -> T) -> T;
    fn match_form(matched: &mut Match<Self>, term: &Term, subject: Ref, then: Continuation<Self>) -> bool;
    fn build_form(matched: &mut Match<Self>, term: &Term) -> Option<Ref>;
    fn judge_form(matched: &mut Match<Self>, term: &Term) -> Option<Known>;

    /// The bits of an integer constant.
    fn int(&self, value: Ref) -> Option<u128> {
        let op = self.leaf(value).filter(|op| op.code == crate::ir::Opcode::Int)?;
        Some(self.func().pools.numbers[op.detail as usize])
    }
}
