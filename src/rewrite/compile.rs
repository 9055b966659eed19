//! Turns the expressions of one rule into typed terms, and refuses what makes no sense.

use std::ops::Range;

use super::Opcodes;
use super::mistakes::{
    FEWER_VARIABLES, check_types_are_bound, flags_in, mismatch, misused_shorthand, unbound_variable, unknown_operator,
    wrong_count,
};
use super::rule::{Kind, MAX_SLOTS, Rule, RuleId, Shape, Slot, Sort, Term};
use super::sexp::{Complaint, Sexp};
use super::sorts::{Sorts, Unknown};
use super::vocabulary::{self, FLAGS, Form, Usage};
use crate::ir::{Flags, MAX_INT_BITS, Opcode, Traits, Type};

type Result<T> = std::result::Result<T, Complaint>;

/// A term whose sort is still being inferred.
struct Draft {
    kind: Kind,
    args: Vec<Draft>,
    sort: Unknown,
    span: Range<usize>,
}

struct Variable<'a> {
    name: &'a str,
    sort: Unknown,
    /// Whether it stands outside every repetition somewhere, and so has one value.
    single: bool,
    /// For an operator variable, the sorts of its result and operands.
    signature: Vec<Unknown>,
}

#[derive(Default)]
struct Compiler<'a> {
    unites: bool,
    in_pattern: bool,
    may_bind: bool,
    repetitions: usize,
    variables: Vec<Variable<'a>>,
    sorts: Sorts,
}

/// Compiles `lhs = rhs` or `lhs => rhs` under some guards.
pub fn compile(id: RuleId, unites: bool, lhs: &Sexp, rhs: &Sexp, guards: &[Sexp]) -> Result<Rule> {
    let mut compiler = Compiler { unites, in_pattern: true, may_bind: true, ..Compiler::default() };
    let left = compiler.term(lhs)?;
    (compiler.in_pattern, compiler.may_bind) = (false, false);
    let guards = compiler.operands(guards)?;
    for guard in guards.iter().flat_map(Draft::leaves) {
        let truth = compiler.sorts.letter(b'1');
        compiler.expect(truth, guard)?;
    }
    let right = compiler.term(rhs)?;
    compiler.expect(left.sort, &right)?;
    if let Some(side) = [lhs, rhs].into_iter().find(|side| side.repeated) {
        return Err(Complaint::new(&side.span, "only operands and guards can be repeated", "remove the `...`"));
    }
    let mut rule = Rule {
        id,
        unites,
        translates: false,
        looks_for: Opcodes::ALL,
        lhs: compiler.finish(left)?,
        guards: guards.into_iter().map(|guard| compiler.finish(guard)).collect::<Result<_>>()?,
        rhs: compiler.finish(right)?,
        variables: compiler.variables.iter().map(|variable| variable.name.to_owned()).collect(),
    };
    if rule.variables.len() + compiler.sorts.slot_count() > MAX_SLOTS {
        return Err(Complaint::new(
            &lhs.span,
            format!("a rule may have at most {MAX_SLOTS} variables and types"),
            FEWER_VARIABLES,
        ));
    }
    if matches!(rule.lhs.sort, Sort::Block | Sort::Operator | Sort::Detail) || rule.lhs.is_variadic() {
        return Err(Complaint::new(
            &lhs.span,
            "a rule rewrites a value, a state, an edge or an exit",
            "match the operation that this is a part of",
        ));
    }
    check_types_are_bound(&rule, &rule.rhs)?;
    (rule.translates, rule.looks_for) = (rule.mentions(Form::On), Opcodes::below(&rule.lhs));
    Ok(rule)
}

impl Draft {
    /// The terms that this stands for in a list of operands, for one turn of any repetition.
    fn leaves(&self) -> Vec<&Draft> {
        match self.kind {
            Kind::Repeat(_) => self.args.iter().flat_map(Draft::leaves).collect(),
            Kind::Form(Form::Except, _) => self.args.iter().skip(1).flat_map(Draft::leaves).collect(),
            _ => vec![self],
        }
    }

    /// Whether it stands for operands of unrelated types.
    fn is_list(&self) -> bool {
        match self.kind {
            Kind::List(_) => true,
            Kind::Repeat(_) => self.args.iter().all(|arg| arg.is_list() || arg.kind == Kind::Wild),
            Kind::Op(op, _) => op.code == Opcode::Phi && self.args.iter().flat_map(|arg| &arg.args).any(Draft::is_list),
            _ => false,
        }
    }
}

impl<'a> Compiler<'a> {
    fn expect(&mut self, sort: Unknown, found: &Draft) -> Result<()> {
        self.sorts.unify(sort, found.sort).map_err(|sorts| mismatch(&found.span, sorts))
    }

    fn draft(&mut self, kind: Kind, args: Vec<Draft>, letter: u8, source: &Sexp) -> Draft {
        Draft { kind, args, sort: self.sorts.letter(letter), span: source.span.clone() }
    }

    fn operands(&mut self, items: &[Sexp<'a>]) -> Result<Vec<Draft>> {
        let mut drafts = Vec::new();
        for item in items {
            self.repetitions += usize::from(item.repeated);
            let group = match item.items.split_first() {
                Some((head, pair)) if head.atom == "case" && pair.len() == 2 => self.operands(pair)?,
                _ => vec![self.term(item)?],
            };
            self.repetitions -= usize::from(item.repeated);
            if item.repeated {
                drafts.push(self.draft(Kind::Repeat(Vec::new()), group, b'x', item));
            } else {
                drafts.extend(group);
            }
        }
        let mut variadic = drafts.iter().filter(|draft| matches!(draft.kind, Kind::List(_) | Kind::Repeat(_)));
        match variadic.nth(1) {
            Some(second) if self.in_pattern => Err(Complaint::new(
                &second.span,
                "a pattern can repeat only one operand",
                "write `(either A B)...` for operands of two kinds",
            )),
            _ => Ok(drafts),
        }
    }

    fn variable(&mut self, source: &Sexp<'a>) -> Result<Slot> {
        let name = source.atom;
        let index = match self.variables.iter().position(|variable| variable.name == name) {
            Some(index) => index,
            None if self.variables.len() == MAX_SLOTS => {
                return Err(Complaint::new(
                    &source.span,
                    format!("a rule may have at most {MAX_SLOTS} variables"),
                    FEWER_VARIABLES,
                ));
            }
            None if self.may_bind => {
                let sort = self.sorts.letter(if name.starts_with('#') { b'i' } else { b'x' });
                self.variables.push(Variable { name, sort, single: false, signature: Vec::new() });
                self.variables.len() - 1
            }
            None => {
                return Err(unbound_variable(source, self.variables.iter().map(|variable| variable.name).collect()));
            }
        };
        self.variables[index].single |= self.repetitions == 0;
        Ok(index as Slot)
    }

    fn term(&mut self, source: &Sexp<'a>) -> Result<Draft> {
        let Some((head, rest)) = source.items.split_first() else { return self.atom(source) };
        match (head.atom, &head.items[..]) {
            ("", [inverse, op]) if inverse.atom == "inverse" && op.atom.starts_with('?') && !self.in_pattern => {
                self.operator_variable(op, true, rest, source)
            }
            ("", _) => Err(Complaint::new(
                &head.span,
                "expected the name of an operator",
                "a list starts with its operator, as in `(add ?x 1)`",
            )),
            (name, _) if name.starts_with('?') => self.operator_variable(head, false, rest, source),
            _ => self.application(head, rest, source),
        }
    }

    fn atom(&mut self, source: &Sexp<'a>) -> Result<Draft> {
        let atom = source.atom;
        Ok(match atom {
            "" => return Err(Complaint::new(&source.span, "an empty list means nothing", "write `_` for anything")),
            "_" => self.draft(Kind::Wild, Vec::new(), b'x', source),
            "true" | "false" => self.draft(Kind::Number((atom == "true").into()), Vec::new(), b'1', source),
            _ if atom.starts_with(['?', '#']) => {
                let slot = self.variable(source)?;
                let kind = if atom.ends_with('*') { Kind::List(slot) } else { Kind::Var(slot) };
                Draft {
                    kind,
                    args: Vec::new(),
                    sort: self.variables[usize::from(slot)].sort,
                    span: source.span.clone(),
                }
            }
            _ => match atom.parse() {
                Ok(number) => self.draft(Kind::Number(number), Vec::new(), b'i', source),
                Err(_) => return self.application(source, &[], source),
            },
        })
    }

    /// Every use of an operator variable has the types of the first.
    fn operator_variable(&mut self, head: &Sexp<'a>, inverse: bool, rest: &[Sexp<'a>], source: &Sexp) -> Result<Draft> {
        let slot = self.variable(head)?;
        let operator = self.draft(Kind::Var(slot), Vec::new(), b'O', head);
        self.expect(self.variables[usize::from(slot)].sort, &operator)?;
        let args = self.operands(rest)?;
        let draft = self.draft(Kind::OpVar { slot, inverse }, args, b'a', source);
        let typed = draft.args.iter().take_while(|arg| !arg.is_list() && !matches!(arg.kind, Kind::Repeat(_)));
        let (count, known) = (typed.clone().count(), self.variables[usize::from(slot)].signature.len());
        if known > 0 && count + 1 != known {
            let message = format!("`{}` was matched with {} operands, but has {count} here", head.atom, known - 1);
            return Err(Complaint::new(&source.span, message, "write `?x*` for any number of operands"));
        }
        for (position, part) in std::iter::once(&draft).chain(typed).enumerate() {
            if position == self.variables[usize::from(slot)].signature.len() {
                let sort = self.sorts.letter(b'a');
                self.variables[usize::from(slot)].signature.push(sort);
            }
            self.expect(self.variables[usize::from(slot)].signature[position], part)?;
        }
        Ok(draft)
    }

    fn shorthand(&mut self, head: &Sexp<'a>, rest: &[Sexp<'a>], source: &Sexp) -> Result<Option<Draft>> {
        let width = head.atom.strip_prefix('i').and_then(|digits| digits.parse().ok());
        Ok(Some(match (head.atom, rest, width) {
            ("not" | "neg", [inner], _) => {
                let inner = self.term(inner)?;
                let number = self.draft(Kind::Number(if head.atom == "not" { -1 } else { 0 }), Vec::new(), b'i', head);
                let (code, args) = match head.atom {
                    "not" => (Opcode::Xor, vec![inner, number]),
                    _ => (Opcode::Sub, vec![number, inner]),
                };
                self.typed(Kind::Op(code.into(), Flags::empty()), args, "ii>i", head, source)?
            }
            ("like", [model, inner], _) => {
                let (model, inner) = (self.term(model)?, self.term(inner)?);
                self.expect(model.sort, &inner)?;
                inner
            }
            ("int", [inner], _) => {
                let (sort, inner) = (self.sorts.letter(b'i'), self.term(inner)?);
                self.expect(sort, &inner)?;
                inner
            }
            (_, [inner], Some(bits @ 1..=MAX_INT_BITS)) => {
                let (sort, inner) = (self.sorts.fresh(Sort::Fixed(Type::int(bits))), self.term(inner)?);
                self.expect(sort, &inner)?;
                inner
            }
            (name, ..) if vocabulary::SHORTHANDS.contains(&name) => {
                return Err(misused_shorthand(name, source));
            }
            _ => return Ok(None),
        }))
    }

    fn application(&mut self, head: &Sexp<'a>, rest: &[Sexp<'a>], source: &Sexp) -> Result<Draft> {
        if let Some(expanded) = self.shorthand(head, rest, source)? {
            return Ok(expanded);
        }
        let complain = |message: String, help: &str| Complaint::new(&head.span, message, help);
        let mut parts = head.atom.split('.');
        let name = parts.next().unwrap_or_default();
        let mut flags = Flags::empty();
        for word in parts {
            let unknown = || {
                complain(format!("unknown flag `{word}`"), &flags_in(Flags::all()))
                    .suggest(word, FLAGS.map(|flag| flag.0))
            };
            flags |= FLAGS.iter().find(|flag| flag.0 == word).ok_or_else(unknown)?.1;
        }
        let op = vocabulary::operations().find(|&op| vocabulary::spelling(op) == name);
        let (kind, signature, usage, allowed) = match op.and_then(|op| Some((op, vocabulary::instruction(op.code)?))) {
            Some((op, (signature, placed))) => {
                let usage = Usage::PATTERN | Usage::RESULT | if placed { Usage::PLACE } else { Usage::empty() };
                (Kind::Op(op, flags), signature, usage, op.code.flags())
            }
            None => {
                let form = Form::named(name).ok_or_else(|| unknown_operator(name, head, source))?;
                let allowed = if form == Form::Offset { Opcode::Gep.flags() } else { Flags::empty() };
                (Kind::Form(form, flags), form.signature(), form.usage(), allowed)
            }
        };
        if !allowed.contains(flags) {
            return Err(complain(format!("`{name}` takes no such flag"), &flags_in(allowed)));
        }
        if !usage.contains(if self.in_pattern { Usage::PATTERN } else { Usage::RESULT }) {
            return Err(match self.in_pattern {
                true => complain(format!("`{name}` cannot be matched"), "use it in the result, or after `:if`"),
                false => complain(format!("`{name}` can only be matched"), "use it in the pattern"),
            });
        }
        if self.unites && (usage.contains(Usage::PLACE) || !flags.is_empty()) {
            let message = format!("`{}` holds only at a place, but `=` unites everywhere", head.atom);
            return Err(complain(message, "write `=>` instead of `=`"));
        }
        let args = match (&kind, rest) {
            (Kind::Form(Form::Let, _), [variable, _]) if variable.atom.starts_with(['?', '#']) => {
                let value = self.operands(&rest[1..])?;
                self.may_bind = true;
                let variable = self.operands(&rest[..1]);
                self.may_bind = false;
                variable?.into_iter().chain(value).collect()
            }
            _ => self.operands(rest)?,
        };
        self.typed(kind, args, signature, head, source)
    }

    /// Checks operands against a signature.
    fn typed(&mut self, kind: Kind, args: Vec<Draft>, signature: &str, head: &Sexp, source: &Sexp) -> Result<Draft> {
        let (operands, result) = signature.split_once('>').unwrap_or(("", signature));
        let (fixed, repeated) = operands.trim_end_matches('*').split_once('|').unwrap_or((operands, ""));
        let unrelated = matches!(kind, Kind::Form(Form::Except | Form::Effect | Form::Count, _))
            || matches!(kind, Kind::Op(op, _) if op.code == Opcode::Gep);
        let mut letters: Vec<(u8, Unknown)> = Vec::new();
        let mut sort_of = |sorts: &mut Sorts, letter: u8| match letters.iter().find(|known| known.0 == letter) {
            Some(known) if !(unrelated && letter == b'x') => known.1,
            _ => {
                letters.push((letter, sorts.letter(letter)));
                letters[letters.len() - 1].1
            }
        };
        let wrong_count = || wrong_count(head.atom, fixed, repeated, source);
        let binds = kind == Kind::Form(Form::Let, Flags::empty());
        let is_plain = |arg: &Draft| {
            binds
                || !arg.is_list()
                    && arg.leaves().len() == 1
                    && !matches!(arg.kind, Kind::Repeat(_) | Kind::Form(Form::Except, _))
        };
        if args.len() < fixed.len() || !args[..fixed.len()].iter().all(is_plain) {
            return Err(wrong_count());
        }
        let mut expected = fixed.bytes().chain(repeated.bytes().cycle());
        let mut given = 0;
        for arg in &args {
            if arg.is_list() && !repeated.is_empty() {
                continue;
            }
            for leaf in arg.leaves() {
                let sort = sort_of(&mut self.sorts, expected.next().ok_or_else(wrong_count)?);
                self.expect(sort, leaf)?;
                given += 1;
            }
        }
        if repeated.len() == 2 && !(given - fixed.len()).is_multiple_of(2) {
            return Err(Complaint::new(
                &source.span,
                "a case lacks its key or its result",
                "write each as `(case KEY RESULT)`",
            ));
        }
        let sort = sort_of(&mut self.sorts, result.as_bytes()[0]);
        Ok(Draft { kind, args, sort, span: source.span.clone() })
    }

    /// The variables that take a new value in each turn of the repetition around `term`.
    fn sequences(&self, term: &Term, found: &mut Vec<Slot>) {
        match term.kind {
            Kind::Repeat(_) => return,
            Kind::Var(slot) | Kind::List(slot) | Kind::OpVar { slot, .. }
                if !self.variables[usize::from(slot)].single && !found.contains(&slot) =>
            {
                found.push(slot);
            }
            _ => {}
        }
        term.args.iter().for_each(|arg| self.sequences(arg, found));
    }

    fn finish(&mut self, draft: Draft) -> Result<Term> {
        let untyped = draft.is_list() || matches!(draft.kind, Kind::Repeat(_) | Kind::Form(Form::Except, _));
        let sort = if untyped { Sort::Any } else { self.sorts.resolve(draft.sort, self.variables.len()) };
        let args = draft.args.into_iter().map(|arg| self.finish(arg)).collect::<Result<Vec<_>>>()?;
        let mut kind = draft.kind;
        let is_integer = matches!(sort, Sort::Fixed(_) | Sort::Value(_, Shape::Integer));
        let constant = match &mut kind {
            Kind::Repeat(slots) => {
                args.iter().for_each(|arg| self.sequences(arg, slots));
                false
            }
            Kind::Number(_) => true,
            Kind::Var(slot) => self.variables[usize::from(*slot)].name.starts_with('#'),
            Kind::Op(op, _) => op.code.is(Traits::PURE) && is_integer && args.iter().all(|arg| arg.constant),
            Kind::Form(Form::Resize, _) => args[0].constant,
            Kind::Form(Form::Decider | Form::Nth | Form::Input, _) => false,
            Kind::Form(form, _) => is_integer && form.usage().contains(Usage::STATIC),
            _ => false,
        };
        let converts =
            matches!(kind, Kind::Op(op, _) if matches!(op.code, Opcode::ZExt | Opcode::SExt | Opcode::Trunc));
        if converts && args[0].sort == sort {
            let help = "leave the cast out, or cast the other operands too";
            return Err(Complaint::new(&draft.span, "type mismatch: this converts a type to itself", help));
        }
        let term = Term { kind, args, sort, constant, opcodes: Opcodes::ALL, span: draft.span };
        Ok(Term { opcodes: Opcodes::matching(&term), ..term })
    }
}
