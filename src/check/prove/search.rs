//! Goes through the cases of a rule in search of a counterexample.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{Case, Stop, is_universal};
use super::choices::Choices;
use super::claim::Claim;
use super::exhaust::{Tables, TooHard};
use super::explain::{Values, explain};
use super::types::Scale;
use super::{Counterexample, Finding, REAL_WIDTHS, SMALL_WIDTHS, Syntax};
use crate::check::term::{self, Operator, Term};
use crate::check::{Answer, Binary, Solver};
use crate::collections::HashSet;
use crate::ir::{MAX_INT_BITS, Opcode};
use crate::rewrite::{Form, Kind, Rule, Sort, fit};

/// A rule may have this many cases in each pass.
const MAX_CASES: usize = 200_000;
/// The steps that the tables of one case may take, and those of one rule.
const MAX_CASE_STEPS: usize = 1 << 20;
const MAX_RULE_STEPS: usize = 1 << 25;
/// The steps for a case that the solver has given up on.
const MAX_FALLBACK_STEPS: usize = 1 << 18;

/// A case that a solver has yet to decide.
struct Question<'r> {
    rule: &'r Rule,
    choices: Choices,
    violation: Term,
}

/// How far a pass got.
#[derive(Default)]
struct Coverage {
    widths: BTreeSet<u32>,
    /// The least width at which a case was too hard.
    undecided: Option<u32>,
}

impl Coverage {
    fn give_up(&mut self, width: u32) {
        self.undecided = Some(self.undecided.map_or(width, |least| least.min(width)));
    }

    fn is_open(&self, width: u32) -> bool {
        self.undecided.is_none_or(|least| width < least)
    }

    fn decided(&self) -> Vec<u32> {
        self.widths.iter().copied().filter(|&width| self.is_open(width)).collect()
    }
}

#[derive(Default)]
struct Search {
    out_of_reach: Option<String>,
    cases: usize,
    steps: usize,
}

type Found<T> = Result<T, Counterexample>;

/// Checks all instances of one rule.
pub fn examine(instances: &[&Rule], solver: Option<&Solver>) -> Finding {
    term::scope(|| Search::default().examine(instances, solver)).unwrap_or_else(Finding::Refuted)
}

fn real_scale() -> Scale {
    Scale { integers: REAL_WIDTHS.to_vec(), pointers: [32, 64], byte: 8, plain: 8 }
}

/// The smallest widths, and those that a rule's literals and named types call for.
fn small_scale(rule: &Rule) -> Scale {
    fn widen(rule: &Rule, term: &Syntax, widths: &mut BTreeSet<u32>) {
        let is_met = || rule.lhs.contains(&|other| other.sort == term.sort);
        let needed = match (&term.kind, term.sort) {
            (_, Sort::Fixed(ty)) if is_met() => ty.bits(),
            (&Kind::Number(number), _) if is_met() => (1..=MAX_INT_BITS).find(|&bits| fit(number, bits).is_some()),
            _ => None,
        };
        widths.extend(needed.into_iter().flat_map(|bits| [bits, MAX_INT_BITS.min(bits + 1)]));
        term.args.iter().for_each(|arg| widen(rule, arg, widths));
    }
    let mut widths = BTreeSet::from(SMALL_WIDTHS);
    // Each key of a switch multiplies the work by the number of its values.
    if rule.lhs.contains(&|it| matches!(it.kind, Kind::Op(op, _) if matches!(op.code, Opcode::Switch | Opcode::Lookup)))
    {
        widths.pop_last();
    }
    [&rule.lhs, &rule.rhs].into_iter().chain(&rule.guards).for_each(|term| widen(rule, term, &mut widths));
    // A rule that asks for widths may rely on the size of a byte.
    let byte = if rule.mentions(Form::Width) { 8 } else { 1 };
    Scale { integers: widths.into_iter().collect(), pointers: [2, 3], byte, plain: 2 }
}

impl Search {
    fn examine(&mut self, instances: &[&Rule], solver: Option<&Solver>) -> Found<Finding> {
        let (mut small, mut idle) = (Coverage::default(), Vec::new());
        for &rule in instances {
            // A guard may ask for a real width.
            if !self.exhaust(rule, &small_scale(rule), &mut small)?
                && (self.out_of_reach.is_some() || !self.exhaust(rule, &real_scale(), &mut small)?)
            {
                idle.push(rule);
            }
        }
        let real = match solver.filter(|_| self.out_of_reach.is_none()) {
            Some(solver) => self.solve(instances, solver, &mut idle)?,
            None => Coverage::default(),
        };
        let (exhausted, proved) = (small.decided(), real.decided());
        Ok(match self.out_of_reach.take() {
            Some(reason) => Finding::OutOfReach(reason),
            None if small.undecided.is_some() && (!idle.is_empty() || exhausted.is_empty() && proved.is_empty()) => {
                Finding::OutOfReach("it is too hard at every width at which it applies".to_owned())
            }
            None if !idle.is_empty() => {
                let which = if idle.len() < instances.len() { "one of its `:for` choices" } else { "it" };
                Finding::OutOfReach(format!("{which} applies at none of the types and lengths that are tried"))
            }
            None => {
                let undecided = if solver.is_some() { real.undecided } else { small.undecided };
                Finding::Holds { exhausted, proved, undecided }
            }
        })
    }

    fn each_case(
        &mut self,
        rule: &Rule,
        scale: &Scale,
        mut visit: impl FnMut(&mut Search, &mut Case, Claim) -> Found<()>,
    ) -> Found<()> {
        let mut next = Some(Choices::default());
        while let Some(choices) = next {
            self.cases += 1;
            if self.cases > MAX_CASES {
                self.out_of_reach.get_or_insert_with(|| format!("it has more than {MAX_CASES} cases"));
                break;
            }
            let mut case = Case::new(rule, scale, choices);
            match case.claim() {
                Ok(claim) => visit(self, &mut case, claim)?,
                Err(Stop::Inapplicable) => {}
                Err(Stop::OutOfReach(reason)) => drop(self.out_of_reach.get_or_insert(reason)),
            }
            next = case.choices.next();
        }
        Ok(())
    }

    /// Tries all values of each case, and says whether the rule applies in any.
    fn exhaust(&mut self, rule: &Rule, scale: &Scale, coverage: &mut Coverage) -> Found<bool> {
        let (mut applies, mut cleared) = (false, HashSet::default());
        self.each_case(rule, scale, |search, case, claim| {
            if !coverage.is_open(case.widest) {
                return Ok(());
            }
            let mut tables = Tables::new(MAX_CASE_STEPS.min(MAX_RULE_STEPS.saturating_sub(search.steps)));
            let answer = if cleared.contains(&claim.violation) { Ok(None) } else { tables.solve(claim.violation) };
            match answer {
                Ok(Some(witness)) => {
                    let value =
                        |variable, width, args: &[Term]| witness.get(&(variable, width, args.to_vec())).copied();
                    return Err(explain(case, &claim, &value));
                }
                Ok(None) => {
                    cleared.insert(claim.violation);
                    coverage.widths.insert(case.widest);
                    applies = applies || matches!(tables.solve(claim.premise), Ok(Some(_)));
                }
                Err(TooHard) => coverage.give_up(case.widest),
            }
            search.steps += tables.steps();
            Ok(())
        })?;
        Ok(applies)
    }

    /// Asks the solver about the real widths, the narrow ones first, until it gives up.
    fn solve(&mut self, instances: &[&Rule], solver: &Solver, idle: &mut Vec<&Rule>) -> Found<Coverage> {
        let (scale, mut coverage) = (real_scale(), Coverage::default());
        let (mut questions, mut asked) = (BTreeMap::<u32, Vec<Question>>::new(), HashSet::default());
        self.cases = 0;
        for &rule in instances {
            let mut premise = Term::FALSE;
            self.each_case(rule, &scale, |_, case, Claim { violation, premise: applies, .. }| {
                let questions = questions.entry(case.widest).or_default();
                if violation != Term::FALSE && asked.insert(violation) {
                    questions.push(Question { rule, choices: case.choices.again(), violation });
                }
                premise |= applies;
                Ok(())
            })?;
            let applies = || matches!(solver.solve(premise, is_universal), Answer::Satisfied(_));
            idle.retain(|&other| !std::ptr::eq(other, rule) || !applies());
        }
        coverage.widths.extend(questions.keys());
        // Starting the solver takes longer than most questions, so all that look easy are asked as one.
        let all_easy = questions.values().flatten().map(|it| it.violation).filter(|&it| is_easy(it));
        if let Answer::Impossible = solver.solve(Term::any(all_easy), is_universal) {
            questions.values_mut().for_each(|questions| questions.retain(|it| !is_easy(it.violation)));
        }
        for (width, questions) in questions {
            if !ask(&questions, &scale, solver)? {
                coverage.give_up(width);
                break;
            }
        }
        Ok(coverage)
    }
}

/// Whether a formula has no quantifier, and no product, quotient or shift of unknowns.
fn is_easy(formula: Term) -> bool {
    use Binary::*;
    term::parts(&[formula], |_| true).into_iter().all(|part| match part.node().operator {
        Operator::Binary(Mul | UDiv | SDiv | URem | SRem | UMulWraps | SMulWraps | Shl | LShr | AShr) => {
            part.node().args[1].known().is_some()
        }
        Operator::Variable(variable) => !is_universal(variable),
        _ => true,
    })
}

/// Whether the solver rules out all of these. It is asked about fewer at once until it can tell.
fn ask(questions: &[Question], scale: &Scale, solver: &Solver) -> Found<bool> {
    let refute = |question: &Question, values: Values| {
        let mut case = Case::new(question.rule, scale, question.choices.again());
        case.claim().map_or(Ok(false), |claim| Err(explain(&mut case, &claim, values)))
    };
    match (solver.solve(Term::any(questions.iter().map(|it| it.violation)), is_universal), questions) {
        (Answer::Impossible, _) => Ok(true),
        (Answer::Satisfied(model), [question]) => refute(question, &|it, width, args| model.get(it, width, args)),
        // Tables have no trouble with quantifiers, or with long sums of few unknowns.
        (Answer::Unknown(reason), [question]) => {
            log::debug!("{reason}");
            match Tables::new(MAX_FALLBACK_STEPS).solve(question.violation) {
                Ok(Some(witness)) => {
                    refute(question, &|it, width, args| witness.get(&(it, width, args.to_vec())).copied())
                }
                answer => Ok(answer.is_ok()),
            }
        }
        _ => questions.iter().try_fold(true, |holds, it| Ok(holds && ask(std::slice::from_ref(it), scale, solver)?)),
    }
}
