//! The e-graph as equality rules see it.

use cranelift_entity::EntityRef;

use super::{Id, Saturator};
use crate::ir::{Block, Edge, Flags, Function, Known, Op, Opcode, Predicate, Type};
use crate::rewrite::{Budget, Continuation, Form, Match, Node, Opcodes, Ref, Sort, Term, World};

fn id(reference: Ref) -> Id {
    Id::from(reference as usize)
}

fn reference(id: Id) -> Ref {
    usize::from(id) as Ref
}

impl Saturator<'_> {
    pub(super) fn view(&self, form: Id) -> Node {
        let node = self.graph.node(form);
        Node { id: reference(form), op: node.op, flags: Flags::empty(), arity: node.arity as usize }
    }
}

impl World for Saturator<'_> {
    fn func(&self) -> &Function {
        self.func
    }

    fn budget(&mut self) -> &mut Budget {
        self.budget
    }

    fn ty(&self, value: Ref) -> Type {
        self.graph.node(id(value)).ty
    }

    fn opcodes(&self, subject: Ref, sort: Sort) -> Opcodes {
        if sort == Sort::Edge { Opcodes::ALL } else { self.graph.data(id(subject)).opcodes }
    }

    fn leaf(&self, value: Ref) -> Option<Op> {
        self.graph.data(id(value)).constant.map(|constant| self.func[constant].op)
    }

    fn node(&self, value: Ref, nth: usize, _: bool) -> Option<Node> {
        let data = self.graph.data(id(value));
        data.forms.get(nth).filter(|_| data.constant.is_none()).map(|&form| self.view(form))
    }

    fn operand(&self, node: Ref, index: usize) -> Ref {
        reference(self.graph.operand(id(node), index))
    }

    /// Lowering spells every constant offset in bytes.
    fn offset(&mut self, node: Ref) -> Option<Ref> {
        let gep = self.graph.node(id(node));
        let in_bytes = gep.arity == 2 && self.func.pools.types[gep.op.detail as usize] == Type::int(8);
        let distance = in_bytes.then(|| self.operand(node, 1))?;
        let has_index_width = self.ty(distance).bits() == Some(self.func.target.pointer(gep.ty).index_bits);
        self.int(distance).filter(|_| has_index_width).map(|_| distance)
    }

    fn is_above(&self, value: Ref, block: Block) -> bool {
        self.graph.data(id(value)).scope <= self.cfg.rank(block)
    }

    fn exists(&self, value: Ref) -> bool {
        !self.graph.data(id(value)).suppliers.is_empty()
    }

    fn known(&mut self, value: Ref) -> Option<Known> {
        self.graph.data(id(value)).known()
    }

    fn compare(&mut self, predicate: Predicate, a: Ref, b: Ref) -> Option<bool> {
        Known::compare(predicate, self.known(a)?, self.known(b)?)
    }

    fn constant(&mut self, op: Op, ty: Type) -> Option<Ref> {
        let constant = self.func.constant(op, ty);
        Some(reference(self.graph.constant(self.func, constant)))
    }

    fn number(&mut self, ty: Type, bits: u128) -> Ref {
        let constant = self.func.int(ty, bits);
        reference(self.graph.constant(self.func, constant))
    }

    fn make(matched: &mut Match<Self>, op: Op, _: Flags, ty: Option<Type>, args: &[Ref]) -> Option<Ref> {
        let this = &mut *matched.world;
        let ty = ty.or_else(|| {
            (op.code == Opcode::Gep).then(|| this.ty(args[0])).filter(|_| !this.func.target.typed_pointers)
        })?;
        this.add(op, ty, args.iter().copied().map(id).collect()).map(reference)
    }

    fn on_edge<T>(matched: &mut Match<Self>, _: Edge, build: impl FnOnce(&mut Match<Self>) -> T) -> T {
        build(matched)
    }

    fn match_form(_: &mut Match<Self>, _: &Term, _: Ref, _: Continuation<Self>) -> bool {
        false
    }

    fn build_form(matched: &mut Match<Self>, term: &Term) -> Option<Ref> {
        let form = term.form().filter(|form| matches!(form, Form::On | Form::Given))?;
        let built = match (form, &matched.build_all(&term.args)?[..]) {
            (Form::On, &[edge, value]) => matched.world.translate(Edge::new(edge as usize), id(value)),
            (_, &[old, new, value]) => matched.world.substitute(id(old), id(new), id(value)),
            _ => None,
        };
        built.map(reference)
    }

    fn judge_form(matched: &mut Match<Self>, term: &Term) -> Option<Known> {
        matched.build(term).and_then(|value| matched.world.known(value))
    }
}
