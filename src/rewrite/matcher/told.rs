//! Matches, guards and failures in words, with the function's values in place of the variables.

use super::{Bound, Match};
use crate::explain::{Fate, Link, Miss, Names, Watcher, abridge, describe_known, operator};
use crate::ir::{Block, Edge, Opcode, Type};
use crate::rewrite::{Form, Kind, Ref, Rule, Sort, Term, World};

/// A guard lists this many of the facts that it rests on.
const MAX_GROUNDS: usize = 8;

fn with_names<T>(watcher: &Watcher, tell: impl FnOnce(&mut Names) -> T) -> T {
    tell(watcher.borrow_mut().names.get_or_insert_default())
}

/// What a subject lacks if a word that looks around it finds nothing to try.
fn lack(form: Form) -> Option<&'static str> {
    Some(match form {
        Form::Do => "ends a block that does not have exactly one instruction that cannot be speculated",
        Form::Last => "ends a block without a last effect",
        Form::Runs => "ends a block that does not surely run such an instruction",
        Form::Passing => "hands no such value to a phi",
        Form::Beside => "has no phi of its type before it",
        _ => return None,
    })
}

/// The edges from which a part of a guard is seen.
#[derive(Clone, Default)]
struct View {
    path: Vec<Edge>,
    crosses: bool,
    /// Whether bits and ranges are worked out here, or only the identity of values.
    is_judged: bool,
}

impl<W: World> Match<'_, W> {
    fn show(&self, names: &mut Names, bound: Bound, sort: Sort) -> Option<String> {
        let func = self.world.func();
        Some(match (bound, sort) {
            (Bound::Ref(edge), Sort::Edge) => names.edge(func, Edge::from_u32(edge)),
            (Bound::Ref(block), Sort::Block) => names.block(func, Block::from_u32(block)),
            (Bound::Ref(_), Sort::Detail) | (Bound::Nothing | Bound::Type(_), _) => return None,
            (Bound::Ref(value), _) => self.world.show(names, value),
            (Bound::Op(op), _) => operator(func, op).to_owned(),
            (Bound::List(..), _) => {
                format!("[{}]", abridge(self.items(bound)?.iter().filter_map(|&item| self.show(names, item, sort))))
            }
        })
    }

    /// A term with what its variables stand for.
    fn instance(&self, names: &mut Names, rule: &Rule, term: &Term) -> String {
        rule.spell_with(term, &mut |part| match (&part.kind, &part.args[..]) {
            (&Kind::Var(slot), _) => self.show(names, self.get(slot), part.sort),
            (Kind::Op(op, _), [inner, ones]) if op.code == Opcode::Xor && ones.kind == Kind::Number(-1) => {
                Some(format!("(not {})", self.instance(names, rule, inner)))
            }
            _ => None,
        })
    }

    /// A guard that holds, and the facts that it rests on.
    pub(super) fn tell_guard(&mut self, watcher: &Watcher, rule: &Rule, guard: &Term) -> (String, Vec<String>) {
        let mut grounds = Vec::new();
        let (text, judged) = match (guard.form(), &guard.args[..]) {
            (Some(Form::Let), [variable, value]) => {
                let [variable, text] =
                    [variable, value].map(|it| with_names(watcher, |names| self.instance(names, rule, it)));
                (format!("{text} is {variable}"), value)
            }
            _ => (with_names(watcher, |names| self.instance(names, rule, guard)), guard),
        };
        self.list_grounds(watcher, rule, judged, &View { is_judged: true, ..View::default() }, &mut grounds);
        grounds.retain(|ground| *ground != text);
        (text, grounds)
    }

    pub(super) fn tell_failed_guard(&mut self, watcher: &Watcher, rule: &Rule, guard: &Term) -> Vec<String> {
        let asked = if guard.form() == Some(Form::Let) { &guard.args[1] } else { guard };
        let verdict = match (guard.form(), self.judge(guard).map(|known| known.as_constant())) {
            (Some(Form::Let), _) if asked.form() == Some(Form::Known) => "finds no constant",
            (Some(Form::Let), _) => "has no value that fits",
            (_, Some(Some(_))) => "is false",
            (_, Some(None)) => "is not known to be true",
            (_, None) => "has no meaning here",
        };
        let mut lines = vec![format!("{} {verdict}", with_names(watcher, |names| self.instance(names, rule, asked)))];
        self.list_grounds(watcher, rule, asked, &View { is_judged: true, ..View::default() }, &mut lines);
        lines
    }

    /// Lists the numbers that a guard works out, and what is known of the values that it asks about.
    fn list_grounds(&mut self, watcher: &Watcher, rule: &Rule, term: &Term, view: &View, lines: &mut Vec<String>) {
        let mut inner = view.clone();
        let mut found = Vec::new();
        match term.kind {
            Kind::Var(slot)
                if view.is_judged && !term.constant && matches!(term.sort, Sort::Value(..) | Sort::Fixed(_)) =>
            {
                let Bound::Ref(value) = self.get(slot) else { return };
                found = with_names(watcher, |names| self.world.grounds(names, value, &view.path, view.crosses));
            }
            // In the e-graph, looking along an edge adds nodes.
            Kind::Form(Form::On, _) if rule.unites => return,
            Kind::Form(form @ (Form::On | Form::At), _) => {
                let Kind::Var(slot) = term.args[0].kind else { return };
                let Bound::Ref(edge) = self.get(slot) else { return };
                inner.path.push(Edge::from_u32(edge));
                inner.crosses = form == Form::On;
            }
            Kind::Form(Form::Known | Form::Some | Form::Unless | Form::Covers | Form::Resize, _) => {}
            Kind::Form(..) if !term.constant || term.sort == Sort::Fixed(Type::bool()) => inner.is_judged = false,
            Kind::Form(..) | Kind::Op(..) if term.constant && term.sort != Sort::Fixed(Type::bool()) => {
                inner.is_judged = term.form() == Some(Form::Spread);
                let text = with_names(watcher, |names| self.instance(names, rule, term));
                let number = self.judge(term).and_then(|known| describe_known(known, self.number_type(term)));
                found.extend(number.map(|number| format!("{text} is {number}")));
            }
            _ => {}
        }
        found.retain(|line| !lines.contains(line));
        lines.extend(found.into_iter().take(MAX_GROUNDS.saturating_sub(lines.len())));
        term.args.iter().for_each(|arg| self.list_grounds(watcher, rule, arg, &inner, lines));
    }

    /// Notes a result that is there already, or is a constant.
    pub(super) fn tell_result(&mut self, watcher: &Watcher, rule: &Rule, link: &mut Link) {
        let is_known = rule.rhs.form() == Some(Form::Known) && !rule.translates;
        if matches!(rule.rhs.sort, Sort::Value(..) | Sort::Fixed(_))
            && (rule.rhs.constant && !rule.translates || is_known || matches!(rule.rhs.kind, Kind::Var(_)))
        {
            link.result = self.build(&rule.rhs).map(|value| with_names(watcher, |names| self.world.show(names, value)));
        }
        if is_known && !rule.unites {
            link.facts.push(self.tell_guard(watcher, rule, &rule.rhs));
        }
    }

    pub(super) fn tell_miss(&self, names: &mut Names, rule: &Rule, miss: &Miss) -> Fate {
        let Miss { pattern, subject, bound, matched, .. } = miss;
        let show =
            |names: &mut Names, it: Ref| self.show(names, Bound::Ref(it), pattern.sort).unwrap_or("another".into());
        let found = match pattern.sort {
            Sort::Edge => self.world.site(names, *subject, Sort::Edge).text,
            Sort::Block | Sort::Detail | Sort::Operator => show(names, *subject),
            _ => self.world.define(names, *subject),
        };
        let is_value = matches!(pattern.sort, Sort::Value(..) | Sort::Fixed(_));
        let why = match (is_value.then(|| self.world.ty(*subject)), pattern.sort, bound) {
            (_, _, Some(bound)) => {
                format!("{} is {} already, but here is {found}", rule.spell(pattern), show(names, *bound))
            }
            (Some(ty), Sort::Fixed(wanted), _) if ty != wanted => format!("{found} is of type {ty}, not {wanted}"),
            (Some(ty), Sort::Value(_, shape), _) if !shape.admits(ty) => format!("{found} is of type {ty}"),
            _ if let Some(lack) = pattern.form().and_then(lack)
                && pattern.opcodes.meets(self.world.opcodes(*subject, pattern.sort)) =>
            {
                format!("{found} {lack}")
            }
            _ if pattern.constant && matches!(pattern.kind, Kind::Var(_)) => format!("{found} is no integer constant"),
            _ => format!("{} is not {}", found, rule.spell(pattern)),
        };
        Fate::Mismatch { matched: *matched, span: pattern.span.clone(), why }
    }

    /// Why a rule that has matched yields nothing.
    pub(super) fn tell_barren(&mut self, watcher: &Watcher, rule: &Rule) -> Fate {
        let (part, why) = self.failing_part(watcher, rule, &rule.rhs).unzip();
        let why = why.unwrap_or_else(|| {
            match rule.rhs.sort {
                _ if rule.unites => "its result was known to be equal already",
                _ if rule.rhs.form() == Some(Form::Pool) => "no other block ends alike, or its effect may not move",
                Sort::Edge | Sort::Exit => "its result is the CFG as it stands, or fails a check of the engine",
                _ => "its result is the value itself, or is not available there",
            }
            .to_owned()
        });
        Fate::Barren { span: part.map(|part| part.span.clone()), why, has_result: false }
    }

    /// The innermost part of a result that cannot be built, and why not.
    fn failing_part<'t>(&mut self, watcher: &Watcher, rule: &Rule, term: &'t Term) -> Option<(&'t Term, String)> {
        if let (Some(Form::Via | Form::Inline | Form::Shared), Some(edge)) = (term.form(), term.args.first())
            && let Some(edge) = self.build(edge).filter(|_| matches!(edge.kind, Kind::Var(_)))
            && let Some(why) = with_names(watcher, |names| self.world.obstacle(names, Edge::from_u32(edge)))
        {
            return Some((term, why));
        }
        let is_control = matches!(term.sort, Sort::Edge | Sort::Exit);
        // What stands in a copy or in a repetition has no meaning apart from it.
        if term.is_variadic() || term.sort == Sort::Any || !is_control && self.build(term).is_some() {
            return None;
        }
        let parts =
            term.args.iter().filter(|arg| !is_control || arg.constant || matches!(arg.sort, Sort::Edge | Sort::Exit));
        let inner = parts.filter(|_| !term.constant).find_map(|arg| self.failing_part(watcher, rule, arg));
        inner.or_else(|| {
            let why = match term.form() {
                _ if is_control => return None,
                Some(Form::Known) => "finds no constant",
                _ if term.constant => "has no value here",
                _ => "cannot be built there",
            };
            let mut lines = vec![format!("{} {why}", with_names(watcher, |names| self.instance(names, rule, term)))];
            if term.form() == Some(Form::Known) {
                self.list_grounds(watcher, rule, term, &View { is_judged: true, ..View::default() }, &mut lines);
            }
            Some((term, lines.join("\n    ")))
        })
    }
}
