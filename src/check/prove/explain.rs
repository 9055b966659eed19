//! Puts a counterexample into words.

use std::fmt::Write as _;

use super::case::{Bound, Case, Id, Reading, Side, Time, What, is_universal};
use super::claim::{Behaviour, Claim};
use super::control::End;
use super::memory::Event;
use super::types::{PROVENANCE, Ty, Val};
use super::{Counterexample, Syntax};
use crate::check::term::{Term, Variable};
use crate::ir::signed;
use crate::rewrite::vocabulary::spelling;
use crate::rewrite::{Form, Kind, Sort};

/// The value of an unknown of some width at some arguments, if it matters.
pub type Values<'a> = &'a dyn Fn(Variable, u32, &[Term]) -> Option<Term>;

struct Story<'c, 'r> {
    case: &'c mut Case<'r>,
    values: Values<'c>,
    names: Vec<(String, Id, Sort)>,
}

pub fn explain(case: &mut Case, claim: &Claim, values: Values) -> Counterexample {
    let (rule, mut names) = (case.rule, Vec::new());
    for (slot, name) in rule.variables.iter().enumerate() {
        let sort = [&rule.lhs].into_iter().chain(&rule.guards).find_map(|term| sort_of(term, slot));
        list_names(name.clone(), &case.slots[slot], sort.unwrap_or(Sort::Operator), &mut names);
    }
    let mut story = Story { case, values, names };
    let arrow = if rule.unites { "=" } else { "=>" };
    Counterexample {
        instance: format!("{} {arrow} {}", rule.spell(&rule.lhs), rule.spell(&rule.rhs)),
        given: story.names.clone().into_iter().filter_map(|(name, id, sort)| story.given(&name, id, sort)).collect(),
        left: story.behaviour(&claim.left),
        right: story.behaviour(&claim.right),
    }
}

fn sort_of(term: &Syntax, slot: usize) -> Option<Sort> {
    let is_it = matches!(term.kind, Kind::Var(it) | Kind::List(it) if usize::from(it) == slot);
    if is_it { Some(term.sort) } else { term.args.iter().find_map(|arg| sort_of(arg, slot)) }
}

fn list_names(name: String, bound: &Bound, sort: Sort, names: &mut Vec<(String, Id, Sort)>) {
    match bound {
        &Bound::Node(id) => names.push((name, id, sort)),
        Bound::List(items) => {
            items.iter().enumerate().for_each(|(index, it)| list_names(format!("{name}[{index}]"), it, sort, names));
        }
        _ => {}
    }
}

impl Story<'_, '_> {
    fn number(&self, term: Term) -> u128 {
        let value = |variable, part: Term, args: &[Term]| {
            let value = (self.values)(variable, part.width(), args).filter(|_| !is_universal(variable));
            Some(value.unwrap_or(part.like(0u8)))
        };
        self.case.settle(term).substitute(value).known().unwrap_or_default()
    }

    fn scalar(&self, value: Val) -> String {
        let (width, number) = (value.ty.width(), self.number(value.number()));
        match value.ty {
            _ if self.number(value.poison) != 0 => "poison".to_owned(),
            Ty::Ptr(_) if number == 0 => "null".to_owned(),
            Ty::Ptr(_) => format!("{number:#x} into object {}", self.number(value.bits.bits(width, PROVENANCE))),
            _ if width == 1 => (number == 1).to_string(),
            _ if signed(number, width) < 0 => format!("{number} ({})", signed(number, width)),
            _ => number.to_string(),
        }
    }

    fn value(&self, value: Val) -> String {
        let scalars = value.scalars().into_iter().map(|it| self.scalar(it)).collect::<Vec<_>>().join(", ");
        if let Ty::Record(..) = value.ty {
            format!("{} {{{scalars}}}", value.ty)
        } else {
            format!("{} {scalars}", value.ty)
        }
    }

    fn read(&mut self, id: Id, time: Time) -> Option<String> {
        let [first, second] = [Reading::First, Reading::Second].map(|reading| {
            let value = self.case.at(time.clone(), |case| case.seen(Side::Guard, reading, |case| case.read(id)));
            value.ok().map(|value| self.value(value))
        });
        Some(if first == second { first? } else { format!("{} or {} at each use (undef)", first?, second?) })
    }

    fn given(&mut self, name: &str, id: Id, sort: Sort) -> Option<String> {
        let text = match sort {
            Sort::Operator => match self.case.operators.get(&id) {
                Some(&op) => spelling(op).to_owned(),
                None if self.case.nodes[id].ty.is_some() => "some operation".to_owned(),
                None => self.case.effect(id).description().to_owned(),
            },
            Sort::Detail if !self.case.rule.lhs.contains(&|it| self.case.rule.spell(it).starts_with("(gep")) => {
                format!("member {:?}", self.case.path(id))
            }
            Sort::Block if self.case.incoming.contains_key(&id) => {
                let (entry, count) = (self.case.entry(id, &[]) + 1, self.case.incoming[&id].len());
                return Some(format!("{name} is entered by edge {entry} of {count}"));
            }
            Sort::Value(..) | Sort::Fixed(_) | Sort::Any => {
                let mut text = self.read(id, Time::new())?;
                let mut times: Vec<(Id, Time)> =
                    self.case.incoming.keys().map(|&it| (it, Time::from_slice(&[it]))).collect();
                times.extend(self.case.arrivals.iter().map(|(&edge, arrival)| (edge, arrival.after.clone())));
                times.sort_unstable();
                let now = text.clone();
                for (step, time) in times {
                    let word = if self.case.incoming.contains_key(&step) { "on the way into" } else { "after" };
                    if let Some(then) =
                        self.read(id, time).filter(|then| *then != now && self.case.nodes[id].what == What::Unknown)
                    {
                        _ = write!(text, ", but {then} {word} {}", self.name(step));
                    }
                }
                text
            }
            _ => return None,
        };
        Some(format!("{name} = {text}"))
    }

    fn name(&self, id: Id) -> String {
        let named = self.names.iter().find(|named| named.1 == id).map(|named| named.0.clone());
        named.unwrap_or_else(|| match self.case.form(id) {
            Some(form @ (Form::Merge | Form::MergeCases | Form::With)) => format!("the edge of `{}`", form.name()),
            _ => "`_`".to_owned(),
        })
    }

    fn behaviour(&self, behaviour: &Behaviour) -> String {
        let path = behaviour.paths.iter().find(|path| self.number(path.when) == 1);
        let Some(path) = path.filter(|_| self.number(behaviour.undefined) == 0) else {
            return "has undefined behaviour".to_owned();
        };
        let list = |values: &[Val]| values.iter().map(|&it| self.value(it)).collect::<Vec<_>>().join(", ");
        let sort = self.case.rule.lhs.sort;
        let mut steps: Vec<String> = Vec::new();
        steps.extend((sort == Sort::State).then(|| format!("starts from {}", self.name(path.trace.start.0))));
        steps.extend(path.trace.events.iter().map(|event| match event {
            &Event::Store(pointer, value) => format!("stores {} at {}", self.value(value), self.scalar(pointer)),
            Event::Opaque(id, _) if self.case.edges.contains_key(id) => {
                format!("runs the effects behind {}", self.name(*id))
            }
            Event::Opaque(id, operands) => format!("runs {}({})", self.name(*id), list(operands)),
        }));
        steps.extend(match &path.end {
            &End::Enters { edge, target, input } => {
                let block = ["A", "B", "C", "D"][self.number(target) as usize];
                Some(format!("takes {} to block {block} with the input {}", self.name(edge), self.scalar(input)))
            }
            End::Gives(_) if sort == Sort::State => None,
            End::Gives(values) if matches!(sort, Sort::Edge | Sort::Exit) => {
                Some(format!("returns ({})", list(values)))
            }
            End::Gives(values) => Some(format!("is {}", list(values))),
            End::Unwinds(exception) => Some(format!("unwinds with {}", self.scalar(*exception))),
            End::Leaves(exit) => Some(format!("leaves by {}", self.name(*exit))),
            End::Halts => Some("never returns from that".to_owned()),
        });
        steps.join(", then ")
    }
}
