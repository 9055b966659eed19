//! Translation validation: whether one function refines another.

use std::fmt;

use super::exec::Machine;
use super::program::{Kind, Program};
use super::refine::{self, Comparison};
use super::report::Report;
use super::smt::{Answer, Model, Solver};
use super::term::{self, Term, Variable};
use super::text::Context;
use super::world::objects::Objects;
use super::world::{Ask, Mode, Sampler, Tastes, World};
use crate::ir::{Function, Modes, Opcode, Target};

/// How many bits of BEFORE's choices the interpreter tries in full.
const MAX_CHOICE_BITS: u32 = 10;
/// How many instructions BEFORE may run in one trial, and when the solver is asked.
const STEPS: [u32; 2] = [1_000, 10_000];

/// How [`validate`] works.
#[derive(Clone, Debug)]
pub struct ValidateOptions<'a> {
    /// The modules of the two functions. Without them constants, attribute groups and metadata are not known, so
    /// less is decided.
    pub modules: Option<[&'a Context<'a>; 2]>,
    /// Without one only the interpreter runs, and nothing is proved.
    pub solver: Option<&'a Solver>,
    /// How many times a proof follows back edges, over all loops together.
    pub bound: u32,
    /// On how many inputs the interpreter runs the functions.
    pub trials: u32,
    /// What those inputs are drawn from.
    pub seed: u64,
}

impl Default for ValidateOptions<'_> {
    fn default() -> Self {
        ValidateOptions { modules: None, solver: None, bound: 4, trials: 64, seed: 0 }
    }
}

/// Whether one function refines another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It does.
    Holds {
        /// If that is known only for runs that take few back edges, how many: [`ValidateOptions::bound`], or 1 if that was too much work.
        bounded: Option<u32>,
    },
    /// It does not, as this counterexample shows.
    Refuted(String),
    /// Why neither could be shown.
    Undecided(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Holds { bounded: None } => f.write_str("holds"),
            Verdict::Holds { bounded: Some(bound) } => {
                write!(f, "holds as far as loops go round at most {bound} times in all")
            }
            Verdict::Refuted(counterexample) => write!(f, "refuted: {counterexample}"),
            Verdict::Undecided(reason) => write!(f, "undecided: {reason}"),
        }
    }
}

/// Checks that `after` refines `before`: on each input on which `before` has no undefined behaviour, `after` has
/// none and does something that `before` may do. Both must be well formed.
pub fn validate(before: &Function, after: &Function, options: &ValidateOptions) -> Verdict {
    let types = |func: &Function| (func.result, func.params.iter().map(|param| func[param.0].ty).collect::<Vec<_>>());
    let layout = |func: &Function| Target { triple: String::new(), typed_pointers: false, ..(*func.target).clone() };
    // A module that spells no pointer type counts as one with typed pointers.
    let spells_pointees = |func: &Function| {
        let mut types = func.values.values().filter(|data| data.op.code != Opcode::Global).map(|data| data.ty);
        func.target.typed_pointers && types.any(|ty| ty.to_string().contains(['*', '%']))
    };
    if before.target.typed_pointers != after.target.typed_pointers
        && (spells_pointees(before) || spells_pointees(after))
    {
        return Verdict::Undecided("only one of the functions has typed pointers".into());
    } else if types(before) != types(after) {
        return Verdict::Refuted("the functions have different types".into());
    } else if layout(before) != layout(after) {
        return Verdict::Undecided("the functions have different data layouts".into());
    }
    let empty = Context::default();
    let (contexts, complete) = (options.modules.unwrap_or([&empty; 2]), options.modules.is_some());
    let programs = [&Program::new(before, contexts[0], complete), &Program::new(after, contexts[1], complete)];
    let objects = match Objects::new(programs) {
        Ok(objects) => objects,
        Err(reason) => return Verdict::Undecided(reason),
    };
    let pair = Pair { programs, tastes: Tastes::new([before, after], &objects), objects, options };
    let first = options.seed.wrapping_mul(1 << 32);
    if let Some(counterexample) = (0..options.trials).find_map(|trial| pair.trial(first ^ u64::from(trial), None)) {
        return Verdict::Refuted(counterexample);
    }
    match options.solver {
        Some(solver) => pair
            .decide(solver, options.bound)
            .or_else(|why| {
                let cfg = &programs[0].cfg;
                let has_loop = cfg.rpo().iter().any(|&block| cfg.is_header(block));
                if has_loop && options.bound > 1 { pair.decide(solver, 1).or(Err(why)) } else { Err(why) }
            })
            .unwrap_or_else(Verdict::Undecided),
        None => {
            Verdict::Undecided(format!("no counterexample in {} trials, and no solver for a proof", options.trials))
        }
    }
}

struct Pair<'a> {
    programs: [&'a Program<'a>; 2],
    objects: Objects,
    tastes: Tastes,
    options: &'a ValidateOptions<'a>,
}

/// How an attempt at a proof ends.
enum Proof {
    Done {
        bounded: Option<u32>,
    },
    /// The model has a failure, for the given reason if it is not a real one.
    Fails(String),
    Stuck(String),
}

fn is_before_choice(variable: Variable) -> bool {
    Ask::of(variable) == Ask::BeforeChoice
}

impl Pair<'_> {
    /// Runs both functions and hands their comparison to `judge`, unless nothing is asked of AFTER.
    fn compare<T>(
        &self,
        mode: Mode,
        sampler: Option<Sampler>,
        judge: impl FnOnce([&Machine; 2], &Comparison) -> T,
    ) -> Option<T> {
        term::scope(|| {
            let func = self.programs[0].func;
            let mode = Mode { steps: STEPS[usize::from(sampler.is_none_or(|it| it.model.is_some()))], ..mode };
            let world =
                World::new(&self.objects, &func.target, func.modes.contains(Modes::NULL_IS_VALID), mode, sampler);
            let before = Machine::run(&world, self.programs[0], None);
            let ledger = before.ledger.borrow();
            let excused = ledger.undefined.iter().any(|it| it.when == Term::TRUE)
                || ledger.doubts.iter().any(|it| it.0 == Term::TRUE);
            if sampler.is_some() && (excused || before.end.cut == Term::TRUE) {
                return None;
            }
            drop(ledger);
            let after = Machine::run(&world, self.programs[1], Some(&before));
            refine::obstacles(&before, &after);
            Some(judge([&before, &after], &Comparison::new(&before, &after)))
        })
    }

    /// Interprets both functions on one input, and describes it if it is a counterexample.
    fn trial(&self, seed: u64, model: Option<(&Model, bool)>) -> Option<String> {
        let sampler = Sampler { tastes: &self.tastes, seed, model: model.map(|model| model.0) };
        let mode = Mode {
            real: true,
            undef: model.is_none_or(|model| model.1),
            thorough: true,
            bound: self.options.bound,
            ..Mode::default()
        };
        let witness =
            self.compare(mode, Some(sampler), |runs, comparison| self.witness(runs[0].world, sampler, comparison))??;
        self.compare(Mode { trace: true, ..mode }, Some(sampler), |runs, comparison| {
            let value = |term: Term| {
                let chosen = |it, old: Term, args: &[Term]| {
                    runs[0].world.answer(it, old.width(), args).or(Some(witness.choice(sampler, it, old.width())))
                };
                term.substitute(chosen).ones()
            };
            Report { runs, value }.write(comparison)
        })
    }

    /// Choices of AFTER that no choices of BEFORE can match.
    fn witness(&self, world: &World, sampler: Sampler, comparison: &Comparison) -> Option<Witness> {
        let refuted = comparison.refuted();
        if refuted == Term::FALSE || comparison.too_large {
            return None;
        }
        let choices = |term: Term, kind| {
            let parts = term::parts(&[term], |_| true).into_iter();
            parts.filter(|part| part.as_variable().is_some_and(|it| Ask::of(it) == kind)).collect::<Vec<_>>()
        };
        let assign = |term: Term, choice: &dyn Fn(Variable, Term) -> Option<Term>| {
            term.substitute(|it, old, args| world.answer(it, old.width(), args).or_else(|| choice(it, old)))
        };
        let fails_always = |witness: &Witness| {
            let pick = |it, old: Term| witness.choice(sampler, it, old.width());
            let rest = assign(refuted, &|it, old| (Ask::of(it) == Ask::AfterChoice).then(|| pick(it, old)));
            if assign(rest, &|it, old| Some(pick(it, old))) != Term::TRUE {
                return false;
            }
            let open = choices(rest, Ask::BeforeChoice);
            let bits: u32 = open.iter().map(|choice| choice.width()).sum();
            if bits > MAX_CHOICE_BITS {
                let solver = self.options.solver.filter(|_| sampler.model.is_some());
                return solver.is_some_and(|solver| matches!(solver.solve(!rest, |_| false), Answer::Impossible));
            }
            (0..1u128 << bits).all(|values| {
                let shift = |old| open.iter().take_while(|&&it| it != old).map(|it| it.width()).sum::<u32>();
                term::scope(|| assign(rest, &|_, old| Some(old.like(values >> shift(old)))) == Term::TRUE)
            })
        };
        let rounds = if choices(refuted, Ask::AfterChoice).is_empty() { 1 } else { 3 };
        (0..rounds).map(Witness).find(fails_always)
    }

    /// The error says why the question is too hard at this bound.
    fn decide(&self, solver: &Solver, bound: u32) -> Result<Verdict, String> {
        let [before, after] = self.programs;
        let has_more = [before, after].iter().any(|program| {
            program.sites.values().any(|site| site.kind == Kind::Library)
                || program.notes.iter().any(|it| it.access.is_some())
        });
        let has_undef = before.header.params.iter().any(|promise| !promise.noundef);
        let mut reason = String::new();
        for thorough in [false, true].into_iter().take(1 + usize::from(has_more)) {
            // Arguments that are undef make the question much harder, so most failures are found without them.
            let mut mode = Mode { thorough, bound, ..Mode::default() };
            let mut proof = self.prove(solver, mode);
            if has_undef && matches!(proof, Proof::Done { .. }) {
                mode.undef = true;
                proof = self.prove(solver, mode);
            }
            match proof {
                Proof::Done { bounded } => return Ok(Verdict::Holds { bounded }),
                Proof::Stuck(why) if mode.undef => {
                    reason = format!("it holds unless an argument is undef, for which {why}")
                }
                Proof::Stuck(why) => return Err(why),
                Proof::Fails(why) => reason = why,
            }
            if thorough == has_more
                && let Some(counterexample) = self.refute(solver, mode)
            {
                return Ok(Verdict::Refuted(counterexample));
            }
        }
        Ok(Verdict::Undecided(reason))
    }

    fn prove(&self, solver: &Solver, mode: Mode) -> Proof {
        let attempt = |mirror, frugal| {
            let judge = |runs: [&Machine; 2], comparison: &Comparison| {
                (proof(solver, runs[0], comparison), !runs[0].ledger.borrow().choices.is_empty())
            };
            self.compare(Mode { mirror, frugal, ..mode }, None, judge).unwrap_or((Proof::Stuck(String::new()), false))
        };
        match attempt(true, false) {
            (Proof::Fails(_), true) => match attempt(true, true).0 {
                done @ Proof::Done { .. } => done,
                _ => attempt(false, false).0,
            },
            (proof, _) => proof,
        }
    }

    /// Asks the solver for an input, and believes it only if the interpreter agrees.
    fn refute(&self, solver: &Solver, mode: Mode) -> Option<String> {
        for mirror in [true, false] {
            let mode = Mode { real: true, mirror, thorough: true, ..mode };
            let (answer, chooses) = self.compare(mode, None, |runs, comparison| {
                let answer = (!comparison.too_large).then(|| solver.solve(comparison.refuted(), is_before_choice));
                (answer, !runs[0].ledger.borrow().choices.is_empty())
            })?;
            let Answer::Satisfied(model) = answer? else { return None };
            let counterexample = self.trial(0, Some((&model, mode.undef)));
            if counterexample.is_some() || !chooses {
                return counterexample;
            }
        }
        None
    }
}

fn proof(solver: &Solver, before: &Machine, comparison: &Comparison) -> Proof {
    if comparison.too_large {
        return Proof::Stuck("the functions are too large".into());
    }
    match solver.solve(comparison.unproved(), is_before_choice) {
        Answer::Impossible => {
            let possible = |when: Term| !matches!(solver.solve(when, |_| false), Answer::Impossible);
            let defined = !Term::any(before.ledger.borrow().undefined.iter().map(|fault| fault.when));
            let bounded = possible(before.end.cut & defined & before.world.assumed());
            if bounded && !possible(comparison.binding) {
                return Proof::Stuck("BEFORE never ends within the loop bound".into());
            }
            Proof::Done { bounded: bounded.then_some(before.world.mode.bound) }
        }
        Answer::Satisfied(model) => {
            let mut reasons: Vec<_> = comparison.gaps.iter().chain(&comparison.doubts).collect();
            let mut whens: Vec<Term> = reasons.iter().map(|reason| reason.0).collect();
            let value = |it, old: Term, args: &[Term]| model.get(it, old.width(), args).or(Some(old.like(0u8)));
            term::substitute(&mut whens, |_| true, value);
            let mut holds = whens.into_iter();
            reasons.retain(|_| holds.next() == Some(Term::TRUE));
            Proof::Fails(match reasons.first() {
                Some((_, what)) => format!("it depends on {what}, which is not modelled"),
                None => "the solver found no proof, and no counterexample that the interpreter confirms".into(),
            })
        }
        Answer::Unknown(why) => Proof::Stuck(why),
    }
}

/// A way to make all choices; BEFORE makes the same ones as AFTER.
#[derive(Clone, Copy)]
struct Witness(u64);

impl Witness {
    fn choice(self, sampler: Sampler, variable: Variable, width: u32) -> Term {
        let theirs = Variable { kind: Ask::AfterChoice as u8, ..variable };
        let found = sampler.model.filter(|_| self.0 == 0).and_then(|model| model.get(theirs, width, &[]));
        found.unwrap_or_else(|| sampler.choice(variable, width, self.0))
    }
}
