//! Makes up a program that a pattern matches.

use super::case::{Bound, Case, Id, Origin, Step, Topic, What, applies, out_of_reach, unmodelled};
use super::types::{Layout, PATHS, Ty};
use super::{MAX_LENGTH, Syntax};
use crate::check::Binary;
use crate::check::term::Term;
use crate::ir::{Flags, Opcode};
use crate::rewrite::rule::{Shape, Slot};
use crate::rewrite::{Form, Kind, Sort, fit};

/// Where in the whole pattern a part stands.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// Within an `as` that names a value.
    named: bool,
    /// The edge of the phi input that it is.
    input: Option<Id>,
    /// The edge into the block that it describes, and how many blocks on that is.
    within: Option<(Id, usize)>,
}

impl Case<'_> {
    fn mentions_opcode(&self, codes: &[Opcode]) -> bool {
        let is_one = |term: &Syntax| matches!(term.kind, Kind::Op(op, _) if codes.contains(&op.code));
        self.rule.lhs.contains(&is_one) || self.rule.rhs.contains(&is_one)
    }

    /// The types to try for a shape. What a rule only hands on needs few.
    fn types(&self, sort: Sort, shape: Shape) -> Vec<Ty> {
        let (scale, rule) = (self.scale, self.rule);
        let (integers, pointers) = (scale.integers.iter().map(|&bits| Ty::Int(bits)), scale.pointers.map(Ty::Ptr));
        let is_known = |term: &Syntax| term.form() == Some(Form::Known) && term.sort == sort;
        let mut types = vec![Ty::Int(scale.plain)];
        match shape {
            Shape::Integer => return integers.collect(),
            Shape::Pointer => return pointers.to_vec(),
            Shape::Scalar => return integers.chain(pointers).collect(),
            Shape::Any if self.mentions_opcode(&[Opcode::Load, Opcode::Store]) => {
                types = vec![Ty::Int(scale.byte), Ty::Int(2 * scale.byte)];
            }
            Shape::Any
                if rule.guards.iter().chain([&rule.rhs]).any(|term| term.contains(&is_known))
                    || self.mentions_opcode(&[Opcode::BitCast]) =>
            {
                types.push(pointers[0]);
            }
            Shape::Any => {}
        }
        if self.mentions_opcode(&[Opcode::ExtractValue, Opcode::InsertValue]) {
            types.extend([Layout::Pair, Layout::Triple, Layout::Nested].map(|layout| Ty::Record(layout, scale.plain)));
        }
        let inverts = rule.rhs.contains(&|term| matches!(term.kind, Kind::OpVar { inverse: true, .. }));
        if (inverts || rule.mentions(Form::Compare)) && !types.contains(&Ty::Int(1)) {
            types.push(Ty::Int(1));
        }
        types
    }

    /// The type of a term, if the match has met it.
    pub fn type_of(&self, term: &Syntax) -> Option<Ty> {
        match term.sort {
            Sort::Fixed(ty) => ty.bits().map(Ty::Int),
            Sort::Value(slot, _) => match self.slots[usize::from(slot)] {
                Bound::Type(ty) => Some(ty),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type of a term that is being matched, if it is a value.
    pub fn meet_type(&mut self, term: &Syntax) -> Option<Ty> {
        if let (Sort::Value(slot, shape), None) = (term.sort, self.type_of(term)) {
            let ty = self.pick(&self.types(term.sort, shape));
            self.slots[usize::from(slot)] = Bound::Type(ty);
            self.widest = self.widest.max(if shape == Shape::Any { 0 } else { ty.width() });
        }
        self.type_of(term)
    }

    pub fn pattern(&mut self, term: &Syntax, context: Context) -> Step<Id> {
        let (ty, args) = (self.meet_type(term), &term.args[..]);
        let origin = if context.named { Origin::Named } else { Origin::Matched };
        let inner = Context { input: None, ..context };
        match term.kind {
            Kind::Wild => Ok(self.add_unknown(ty)),
            Kind::Var(slot) => self.variable(slot, ty, term.constant),
            Kind::Number(number) => self.literal(number, ty),
            Kind::Form(Form::As, _) => self.both(term, context),
            Kind::Form(Form::Either, _) => {
                let choice = self.choices.pick(args.len());
                self.pattern(&args[choice], context)
            }
            Kind::Form(Form::Use | Form::Handed, _) => self.pattern(&args[0], context),
            Kind::Form(Form::Using, _) => {
                self.pattern(&args[0], inner)?;
                Ok(self.add_unknown(ty))
            }
            Kind::Form(Form::From, _) => {
                let Some(edge) = context.input else { return unmodelled(&term.kind) };
                self.name(&args[0], edge)?;
                self.pattern(&args[1], context)
            }
            Kind::Form(form @ (Form::AnyOf | Form::AllOf), _) if !context.named => {
                // Of all the ways to spell the chain, selects are poison least often.
                let conditions = self.patterns(args, inner)?;
                applies(conditions.len() > 1)?;
                let (end, select) = (self.add_constant((form == Form::AnyOf).into()), Opcode::Select.into());
                Ok(conditions[1..].iter().fold(conditions[0], |sum, &next| {
                    let args = if form == Form::AnyOf { [sum, end, next] } else { [sum, next, end] };
                    self.add(What::Word(Kind::Op(select, Flags::empty())), &args, ty, origin)
                }))
            }
            Kind::Form(Form::Branch, _) => {
                let (parts, truth) = (self.patterns(args, inner)?, self.pick(&[true, false]));
                let outcome = self.add_constant(truth.into());
                let is_outcome = self.are_same(parts[1], outcome)?;
                self.assume(is_outcome)?;
                let args = if truth { [parts[0], parts[2], parts[3]] } else { [parts[0], parts[3], parts[2]] };
                Ok(self.add(What::Word(Kind::Op(Opcode::Br.into(), Flags::empty())), &args, None, origin))
            }
            Kind::Form(Form::Into | Form::Passing | Form::Do | Form::Runs | Form::Last, _) => {
                self.block_pattern(term, inner)
            }
            // A phi of which nothing is said may be any value.
            Kind::Op(op, _) if op.code == Opcode::Phi && ty.is_some() && args.iter().all(is_wild) => {
                Ok(self.add_unknown(ty))
            }
            Kind::Op(op, _) if op.code == Opcode::Phi => self.phi_pattern(term, inner, origin),
            Kind::Op(op, _) if op.code == Opcode::Switch => self.switch_pattern(term, inner),
            Kind::OpVar { slot, .. } => {
                let operator = self.variable(slot, None, false)?;
                let operands = [vec![operator], self.patterns(args, inner)?].concat();
                self.application(&term.kind, &operands, ty, origin)
            }
            Kind::Op(..) | Kind::Form(Form::Null | Form::Undef | Form::Poison | Form::Offset | Form::Effect, _) => {
                let operands = match (&term.kind, args) {
                    // One unknown index can move a pointer as any number of them can.
                    (Kind::Op(op, _), [fixed @ .., more])
                        if op.code == Opcode::Gep && more.is_variadic() && is_wild(more) =>
                    {
                        [self.patterns(fixed, inner)?, self.patterns(&more.args, inner)?].concat()
                    }
                    _ => self.patterns(args, inner)?,
                };
                let id = self.add(What::Word(term.kind.clone()), &operands, ty, origin);
                self.check_matched(id)?;
                Ok(id)
            }
            _ => unmodelled(&term.kind),
        }
    }

    pub fn literal(&mut self, number: i128, ty: Option<Ty>) -> Step<Id> {
        let width = ty.map_or(0, Ty::width);
        applies(width > 0 && fit(number, width).is_some())?;
        Ok(self.add_constant(Term::new(number as u128, width)))
    }

    fn variable(&mut self, slot: Slot, ty: Option<Ty>, is_constant: bool) -> Step<Id> {
        let id = match (&self.slots[usize::from(slot)], ty) {
            (&Bound::Node(id), _) => id,
            (Bound::Nothing, Some(ty)) if is_constant => {
                let bits = self.fresh(ty.bits());
                self.add_constant(bits)
            }
            (Bound::Nothing, _) => self.add_unknown(ty),
            _ => return out_of_reach("it repeats a variable in two repetitions"),
        };
        self.slots[usize::from(slot)] = Bound::Node(id);
        Ok(id)
    }

    /// Lets a variable or a wildcard stand for a node.
    pub fn name(&mut self, term: &Syntax, id: Id) -> Step<()> {
        match term.kind {
            Kind::Wild => {}
            Kind::Var(slot) if [Bound::Nothing, Bound::Node(id)].contains(&self.slots[usize::from(slot)]) => {
                self.slots[usize::from(slot)] = Bound::Node(id);
            }
            _ => return out_of_reach("it describes one thing by two patterns"),
        }
        Ok(())
    }

    fn both(&mut self, term: &Syntax, context: Context) -> Step<Id> {
        let ([first, second], ty) = ([&term.args[0], &term.args[1]], self.type_of(term));
        let context = Context { named: context.named || ty.is_some(), ..context };
        let is_free = matches!(first.kind, Kind::Var(slot) if self.slots[usize::from(slot)] == Bound::Nothing);
        if ty.is_none() {
            let id = self.pattern(second, context)?;
            self.name(first, id).map(|()| id)
        } else if is_free && !first.constant {
            // The name comes first, for a phi may be its own input.
            let alias = self.add(What::Alias, &[], ty, Origin::Matched);
            self.name(first, alias)?;
            let id = self.pattern(second, context)?;
            self.nodes[alias].args.push(id);
            Ok(alias)
        } else {
            let (a, b) = (self.pattern(first, context)?, self.pattern(second, context)?);
            if second.form() != Some(Form::Using) {
                let same = self.are_same(a, b)?;
                self.assume(same)?;
            }
            Ok(a)
        }
    }

    fn patterns(&mut self, terms: &[Syntax], context: Context) -> Step<Vec<Id>> {
        let mut ids = Vec::new();
        for term in terms {
            match term.kind {
                Kind::List(slot) => ids.extend(self.list(slot)?),
                Kind::Repeat(_) => {
                    let turns = self.choices.pick(MAX_LENGTH + 1);
                    ids.extend(self.repeat(term, &vec![context; turns])?);
                }
                _ => ids.push(self.pattern(term, context)?),
            }
        }
        Ok(ids)
    }

    fn list(&mut self, slot: Slot) -> Step<Vec<Id>> {
        if self.slots[usize::from(slot)] == Bound::Nothing {
            let length = self.decide(Topic::Length, slot.into(), &[], &Vec::from_iter(0..=MAX_LENGTH));
            let items = (0..length).map(|_| Bound::Node(self.add_unknown(Some(Ty::Int(self.scale.plain)))));
            self.slots[usize::from(slot)] = Bound::List(items.collect());
        }
        self.listed(slot)
    }

    /// Matches a repetition once in each context.
    fn repeat(&mut self, term: &Syntax, turns: &[Context]) -> Step<Vec<Id>> {
        let Kind::Repeat(sequences) = &term.kind else { return unmodelled(&term.kind) };
        let (mut ids, mut columns) = (Vec::new(), vec![Vec::new(); sequences.len()]);
        for &context in turns {
            ids.extend(self.patterns(&term.args, context)?);
            for (column, &slot) in columns.iter_mut().zip(sequences) {
                column.push(std::mem::take(&mut self.slots[usize::from(slot)]));
            }
        }
        for (column, &slot) in columns.into_iter().zip(sequences) {
            self.slots[usize::from(slot)] = Bound::List(column);
        }
        Ok(ids)
    }

    fn phi_pattern(&mut self, term: &Syntax, context: Context, origin: Origin) -> Step<Id> {
        let (block, inputs) = (self.pattern(&term.args[0], context)?, &term.args[1..]);
        let fixed = inputs.iter().filter(|input| !input.is_variadic()).count();
        if !self.incoming.contains_key(&block) {
            let more = if fixed < inputs.len() { self.choices.pick(MAX_LENGTH + 1) } else { 0 };
            let edges: Vec<Id> = (0..fixed + more).map(|_| self.add_unknown(None)).collect();
            edges.iter().for_each(|&edge| self.edge(edge).enters = Some(block));
            self.incoming.insert(block, edges);
        }
        let turns: Vec<Context> =
            self.incoming[&block].iter().map(|&edge| Context { input: Some(edge), ..context }).collect();
        applies(!turns.is_empty() && (turns.len() == fixed || turns.len() > fixed && fixed < inputs.len()))?;
        let mut args = vec![block];
        for input in inputs {
            let rest = &turns[args.len() - 1..];
            match input.kind {
                Kind::Repeat(_) if input.args.len() == 1 && !input.args[0].is_variadic() => {
                    // Wildcards have a type of their own.
                    if let (Sort::Value(slot, _), Some(ty)) = (input.args[0].sort, self.type_of(term)) {
                        self.slots[usize::from(slot)] = Bound::Type(ty);
                    }
                    args.extend(self.repeat(input, &rest[..turns.len() - fixed])?);
                }
                _ if input.is_variadic() => return out_of_reach("it takes the inputs of a phi as a list"),
                _ => args.push(self.pattern(input, rest[0])?),
            }
        }
        Ok(self.add(What::Word(term.kind.clone()), &args, self.type_of(term), origin))
    }

    fn switch_pattern(&mut self, term: &Syntax, context: Context) -> Step<Id> {
        let open = term.args.last().is_some_and(|last| last.is_variadic() && is_wild(last));
        let mut args = self.patterns(&term.args[..term.args.len() - usize::from(open)], context)?;
        for _ in 0..if open { self.choices.pick(MAX_LENGTH + 1) } else { 0 } {
            let key = self.fresh(self.ty(args[0])?.width());
            args.extend([self.add_constant(key), self.add_unknown(None)]);
        }
        let id = self.add(What::Word(term.kind.clone()), &args, None, Origin::Matched);
        self.check_matched(id).map(|()| id)
    }

    fn block_pattern(&mut self, term: &Syntax, context: Context) -> Step<Id> {
        let (first, second) = (self.pattern(&term.args[0], context)?, &term.args[1]);
        match (term.form(), context.within) {
            (Some(Form::Into), within) => {
                let within = Some((first, within.map_or(1, |(_, depth)| depth + 1)));
                let exit = self.pattern(second, Context { within, ..context })?;
                return match self.edge(first).exit.replace(exit) {
                    None => Ok(first),
                    Some(_) => out_of_reach("it describes one block by two patterns"),
                };
            }
            (Some(Form::Passing), _) => {
                let input = self.pattern(second, context)?;
                self.edge(first).inputs.push(input);
                return Ok(first);
            }
            (Some(Form::Runs), Some((edge, _))) => self.edge(edge).runs.push(first),
            (Some(Form::Runs | Form::Last), None) => self.has_run.push(first),
            (Some(Form::Last), _) => return unmodelled(&term.kind),
            (_, within) => {
                // A block with one effect begins in that effect's state and ends in its result.
                let state = match within {
                    Some(_) => self.state_operand(first),
                    None => self.nodes[first].ty.is_none().then_some(first),
                };
                if let Some(state) = state.filter(|&state| self.nodes[state].what != What::Unknown)
                    && (within.is_some_and(|(_, depth)| depth > 1) || self.last_state.replace(state).is_some())
                {
                    return out_of_reach("it describes the state of memory at more than the end of its own block");
                }
                if let Some((edge, _)) = within
                    && self.edge(edge).effect.replace(first).is_some()
                {
                    return unmodelled(&term.kind);
                }
            }
        }
        self.pattern(second, context)
    }

    /// Assumes what holds for every instruction like this in a valid function.
    fn check_matched(&mut self, id: Id) -> Step<()> {
        let (args, ty) = (self.nodes[id].args.clone(), self.nodes[id].ty);
        let from = args.first().and_then(|&arg| self.nodes[arg].ty);
        match self.opcode(id) {
            Some(Opcode::Trunc | Opcode::ZExt | Opcode::SExt) => applies(from != ty)?,
            Some(code @ (Opcode::Switch | Opcode::Lookup)) => {
                let skipped = if code == Opcode::Switch { 2 } else { 1 };
                let mut keys: Vec<Term> = Vec::new();
                for &key in args.iter().skip(skipped).step_by(2) {
                    if self.nodes[key].what == What::Unknown {
                        self.nodes[key].what = What::Constant(self.fresh(self.ty(key)?.width()));
                    }
                    let Some(key) = self.constant(key) else { return out_of_reach("a key of a case is no constant") };
                    // The keys of a lookup ascend.
                    let differs = |&earlier: &Term| match code {
                        Opcode::Switch => !earlier.equals(key),
                        _ => earlier.apply(Binary::Slt, key),
                    };
                    self.assume(Term::all(keys.iter().map(differs)))?;
                    keys.push(key);
                }
            }
            Some(Opcode::Jump) => self.edge(args[0]).follows_jump = true,
            Some(Opcode::CleanupRet) => applies(self.is_cleanup(args[0]))?,
            Some(Opcode::Invoke) => applies(!self.is_cleanup(args[0]))?,
            _ if self.form(id) == Some(Form::Offset) => {
                applies(from.map(Ty::width) == self.nodes[args[1]].ty.map(Ty::width))?;
            }
            _ => {}
        }
        self.check_types(id)
    }

    /// Fails unless an instruction's operands and result go together.
    pub fn check_types(&mut self, id: Id) -> Step<()> {
        let (args, ty) = (self.nodes[id].args.clone(), self.nodes[id].ty);
        let types: Vec<Option<Ty>> = args.iter().map(|&arg| self.nodes[arg].ty).collect();
        let width = |ty: Option<Ty>| ty.map(Ty::width);
        applies(match self.opcode(id) {
            Some(Opcode::Trunc) => width(types[0]) >= width(ty),
            Some(Opcode::ZExt | Opcode::SExt) => width(types[0]) <= width(ty),
            Some(Opcode::BitCast) => types[0] == ty,
            Some(Opcode::Gep) => types[1] == ty,
            Some(Opcode::ExtractValue) => self.member(args[0], types[1]).map(|member| member.1) == ty,
            Some(Opcode::InsertValue) => self.member(args[0], ty).map(|member| member.1) == types[2],
            Some(Opcode::Ret | Opcode::CleanupRet) => {
                args.len() <= 1 + usize::from(self.opcode(id) != Some(Opcode::Ret))
            }
            _ => self.form(id) != Some(Form::Offset) || types[0] == ty,
        })
    }

    pub fn path(&mut self, detail: Id) -> &'static [u32] {
        self.decide(Topic::Path, detail, &[], &PATHS)
    }

    pub fn member(&mut self, detail: Id, ty: Option<Ty>) -> Option<(u32, Ty)> {
        ty.filter(|ty| matches!(ty, Ty::Record(..)))?.member(self.path(detail))
    }
}

/// Whether a pattern is `_` or `_...`.
fn is_wild(term: &Syntax) -> bool {
    matches!((&term.kind, &term.args[..]), (Kind::Wild, _) | (Kind::Repeat(_), [Syntax { kind: Kind::Wild, .. }]))
}
