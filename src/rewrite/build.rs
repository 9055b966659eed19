//! Builds the right-hand side of a rule that has matched.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::vocabulary::has_detail;
use super::{Bound, Form, Kind, Match, Ref, Refs, Sort, Term, World};
use crate::ir::{Block, Flags, MAX_INT_BITS, Op, Opcode, Type, TypeKind};

impl<W: World> Match<'_, W> {
    /// The type of a term, if the match has met it.
    pub fn type_of(&self, term: &Term) -> Option<Type> {
        match term.sort {
            Sort::Fixed(ty) => Some(ty),
            Sort::Value(slot, _) => match self.get(slot) {
                Bound::Type(ty) => Some(ty),
                _ => None,
            },
            _ => None,
        }
    }

    /// Like `type_of`, but a number that nothing gives a type gets the widest.
    pub fn number_type(&self, term: &Term) -> Type {
        self.type_of(term).unwrap_or_else(|| Type::int(MAX_INT_BITS))
    }

    /// The operator that a variable stands for.
    pub fn operator(&self, term: &Term) -> Option<Op> {
        match term.kind {
            Kind::Op(op, _) => Some(op),
            Kind::Var(slot) | Kind::OpVar { slot, .. } => match self.get(slot) {
                Bound::Op(op) if matches!(term.kind, Kind::OpVar { inverse: true, .. }) => op.inverted(),
                Bound::Op(op) => Some(op),
                _ => None,
            },
            _ => None,
        }
    }

    /// Visits operands in order, with repetitions unrolled and exceptions left out.
    pub fn each(&mut self, terms: &[Term], visit: &mut dyn FnMut(&mut Match<W>, &Term) -> Option<()>) -> Option<()> {
        for term in terms {
            match &term.kind {
                Kind::Form(Form::Except, _) if self.holds(&term.args[0]) => {}
                Kind::Form(Form::Except, _) => self.each(&term.args[1..], visit)?,
                Kind::Repeat(sequences) => {
                    let lists: SmallVec<[Bound; 4]> = sequences.iter().map(|&slot| self.get(slot)).collect();
                    let mut lengths = lists.iter().filter_map(|&list| Some(self.items(list)?.len()));
                    let turns = lengths.next().filter(|&turns| lengths.all(|length| length == turns))?;
                    // A repeated `let` binds its variable anew in each turn.
                    let mut bound_here: SmallVec<[Bound; 8]> = SmallVec::new();
                    let done = (0..turns).try_for_each(|turn| {
                        for (&slot, &list) in sequences.iter().zip(&lists) {
                            self.set(slot, self.items(list).map_or(list, |items| items[turn]));
                        }
                        self.each(&term.args, visit)?;
                        let unbound = sequences.iter().zip(&lists).find(|(_, list)| **list == Bound::Nothing);
                        bound_here.extend(unbound.map(|(&slot, _)| self.get(slot)));
                        Some(())
                    });
                    for (&slot, &list) in sequences.iter().zip(&lists) {
                        self.set(slot, list);
                    }
                    done?;
                    if let Some(position) = lists.iter().position(|&list| list == Bound::Nothing) {
                        let list = self.list(bound_here);
                        self.set(sequences[position], list);
                    }
                }
                _ => visit(self, term)?,
            }
        }
        Some(())
    }

    fn refs(&self, list: Bound) -> Option<Refs> {
        self.items(list)?.iter().map(|item| if let Bound::Ref(item) = item { Some(*item) } else { None }).collect()
    }

    /// Builds a list of operands.
    pub fn build_all(&mut self, terms: &[Term]) -> Option<Refs> {
        let mut built = Refs::new();
        if terms.iter().all(|term| matches!(term.kind, Kind::Var(_))) {
            return terms.iter().try_for_each(|term| self.build(term).map(|it| built.push(it))).map(|()| built);
        }
        self.each(terms, &mut |this, term| {
            match term.kind {
                Kind::List(slot) => built.extend(this.refs(this.get(slot))?),
                Kind::Op(op, _) if op.code == Opcode::Phi && term.sort == Sort::Any => built.extend(this.phis(term)?),
                _ => built.push(this.build(term)?),
            }
            Some(())
        })?;
        Some(built)
    }

    /// Builds a term, or finds that it cannot be built here.
    #[inline]
    pub fn build(&mut self, term: &Term) -> Option<Ref> {
        self.steps += 1;
        let Kind::Var(slot) = term.kind else { return self.build_new(term) };
        if let Bound::Ref(bound) = self.get(slot) { Some(bound) } else { None }
    }

    fn build_new(&mut self, term: &Term) -> Option<Ref> {
        let (args, ty) = (&term.args[..], self.type_of(term));
        match term.kind {
            _ if term.constant => {
                let number = self.number(term)?;
                Some(self.world.number(self.number_type(term), number))
            }
            Kind::Form(Form::Null, _) => self.world.constant(Opcode::Null.into(), ty?),
            Kind::Form(Form::Undef, _) => self.world.constant(Opcode::Undef.into(), ty?),
            Kind::Form(Form::Poison, _) => self.world.constant(Opcode::Poison.into(), ty?),
            Kind::Form(Form::Known, _) => match self.number(term) {
                Some(0) if ty?.is_ptr() => self.world.constant(Opcode::Null.into(), ty?),
                Some(number) => ty?.bits().and(ty).map(|ty| self.world.number(ty, number)),
                // It may come of floats or of memory, of which nothing is known bit by bit.
                None if matches!(args[0].kind, Kind::Var(_)) => W::build_form(self, term),
                None => None,
            },
            Kind::Form(Form::Nth, _) => {
                let position = usize::try_from(self.number(&args[0])?).ok()?;
                self.build_all(&args[1..])?.get(position).copied()
            }
            Kind::Form(Form::Resize, _) => {
                let value = self.build(&args[0])?;
                let widens = self.world.ty(value).bits()? < ty?.bits()?;
                self.make(if widens { Opcode::ZExt } else { Opcode::Trunc }.into(), Flags::empty(), ty, &[value])
            }
            Kind::Form(Form::Offset, flags) => {
                let operands = self.build_all(args)?;
                let base = self.world.ty(operands[0]);
                let is_opaque = matches!(base.kind(), TypeKind::Ptr { pointee: None, .. });
                let bytes = self.world.func().pools.types.get_index_of(&Type::int(8)).filter(|_| is_opaque)?;
                self.make(Op::new(Opcode::Gep, bytes), flags, Some(base), &operands)
            }
            _ if matches!(term.sort, Sort::Exit | Sort::Edge) => W::build_form(self, term),
            Kind::Op(op, _) if op.code == Opcode::Phi => self.phi(term),
            Kind::Op(op, flags) if has_detail(op.code) => {
                let operands = self.build_all(args)?;
                self.make(Op { detail: operands[0], ..op }, flags, ty, &operands[1..])
            }
            Kind::Op(_, flags) => {
                let operands = self.build_all(args)?;
                self.make(self.operator(term)?, flags, ty, &operands)
            }
            Kind::OpVar { .. } => {
                let operands = self.build_all(args)?;
                self.make(self.operator(term)?, Flags::empty(), ty, &operands)
            }
            Kind::Form(..) | Kind::Wild => W::build_form(self, term),
            Kind::Var(_) | Kind::Number(_) | Kind::List(_) | Kind::Repeat(_) => None,
        }
    }

    /// A conversion to the same width is no instruction, and one the wrong way is no result.
    pub fn make(&mut self, op: Op, flags: Flags, ty: Option<Type>, operands: &[Ref]) -> Option<Ref> {
        if matches!(op.code, Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::BitCast) {
            let (from, to) = (self.world.ty(*operands.first()?), ty?);
            if from == to {
                return Some(operands[0]);
            }
            if let (Some(from), Some(to)) = (from.bits(), to.bits())
                && (from > to) != (op.code == Opcode::Trunc)
            {
                return None;
            }
        }
        W::make(self, op, flags, ty, operands)
    }

    fn phi(&mut self, term: &Term) -> Option<Ref> {
        let block = Block::new(self.build(&term.args[0])? as usize);
        let mut inputs = Refs::new();
        self.each(&term.args[1..], &mut |this, input| {
            let edge = *this.world.func()[block].preds.get(inputs.len())?;
            inputs.push(W::on_edge(this, edge, |this| this.build(input))?);
            Some(())
        })?;
        self.join(block, &inputs, term.sort == Sort::State)
    }

    /// `(phi ?B ?x*...)`: one phi for each position in the lists.
    fn phis(&mut self, term: &Term) -> Option<Refs> {
        let block = Block::new(self.build(&term.args[0])? as usize);
        let mut rows: Vec<Refs> = Vec::new();
        self.each(&term.args[1..], &mut |this, row| {
            rows.push(this.build_all(std::slice::from_ref(row))?);
            Some(())
        })?;
        let width = rows.first().map(Refs::len).filter(|&width| rows.iter().all(|row| row.len() == width))?;
        (0..width)
            .map(|column| self.join(block, &rows.iter().map(|row| row[column]).collect::<Refs>(), false))
            .collect()
    }

    fn join(&mut self, block: Block, inputs: &[Ref], of_states: bool) -> Option<Ref> {
        let first = *inputs.first().filter(|_| inputs.len() == self.world.func()[block].preds.len())?;
        let op = Op::new(Opcode::Phi, block.index());
        if of_states {
            return W::make(self, op, Flags::empty(), Some(Type::state()), inputs);
        }
        if inputs.iter().all(|&input| input == first) && self.world.is_above(first, block) {
            return Some(first);
        }
        let ty = self.world.ty(first);
        let fits = inputs.iter().all(|&input| self.world.ty(input) == ty) && ty.is_choosable();
        fits.then(|| W::make(self, op, Flags::empty(), Some(ty), inputs))?
    }
}
