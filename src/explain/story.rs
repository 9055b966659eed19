//! How a function came to its result, step by step.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use super::diff::Diff;
use super::{Inquiry, Item, Names, Site, Watch};
use crate::ir::{self, Function, Value};
use crate::rewrite::RuleId;
use crate::{Error, Optimizer, Options, Report, Rules, Stop};

/// A step shows this many firings.
const MAX_LINKS: usize = 12;

/// A firing in words.
#[derive(Clone, Debug)]
pub struct Link {
    pub rule: RuleId,
    pub site: Site,
    /// What it made of its subject, where that is short.
    pub result: Option<String>,
    /// Each guard as it held, with what it rests on.
    pub facts: Vec<(String, Vec<String>)>,
}

/// One change to the function.
#[derive(Debug, Default)]
pub struct Step {
    pub summary: String,
    /// What it changes, its own subject first.
    pub items: Vec<Item>,
    /// The instructions that it adds.
    pub made: Vec<Value>,
    pub chain: Vec<Link>,
}

/// A watched run. If it changes nothing, its report and steps tell what it would have, at any cost.
pub struct Run {
    pub result: Option<Function>,
    pub report: Report,
    pub watch: Watch,
}

impl Run {
    pub fn new(options: &Options, rules: Rules, func: &Function) -> Result<Run, Error> {
        let run = Run::watch(Options { rules: rules.clone(), ..options.clone() }, func, None)?;
        match run.result {
            Some(_) => Ok(run),
            None => Ok(Run { result: None, ..Run::at_any_cost(options, rules, func, None)? }),
        }
    }

    pub fn at_any_cost(
        options: &Options,
        rules: Rules,
        func: &Function,
        inquiry: Option<Inquiry>,
    ) -> Result<Run, Error> {
        Run::watch(Options { rules, keep_losses: true, ..options.clone() }, func, inquiry)
    }

    fn watch(options: Options, func: &Function, inquiry: Option<Inquiry>) -> Result<Run, Error> {
        ir::verify(func).map_err(Error::InvalidInput)?;
        let mut watch = Watch::new(&options.rules);
        (watch.names, watch.inquiry) = (Some(Names::new(func)), inquiry);
        let watcher = watch.share();
        let (result, report) = Optimizer::new(options).improve_watched(func.clone(), Some(Rc::clone(&watcher)))?;
        Ok(Run { result, report, watch: RefCell::take(&watcher) })
    }

    pub fn gains(&self) -> bool {
        self.result.is_some()
    }

    /// Why the function stays as it is, if it does.
    pub fn stays(&self) -> Option<String> {
        let Report { cost_before, cost_after, ref stop, .. } = self.report;
        Some(match stop {
            _ if self.gains() => return None,
            Stop::Skipped => "it is marked `optnone` or the like, or there are no rules".to_owned(),
            _ if self.watch.steps.is_empty() => format!("nothing was found that costs less than {cost_before}"),
            _ if cost_after < cost_before => {
                format!("the gain from {cost_before} to {cost_after} is within the cost model's noise or margin")
            }
            _ => format!("it costs {cost_before}, and with all changes {cost_after}"),
        })
    }
}

/// The change to a function as a diff, with the rules and the facts behind each part. It prints as text for people.
pub struct Explanation {
    name: String,
    rules: Rules,
    run: Run,
    diff: Option<Diff>,
}

impl Optimizer {
    /// Optimizes a function, and tells how the result came about.
    ///
    /// ```
    /// let module = phisat::llvm::Module::parse(b"define i8 @f(i8 %0) { %7 = add i8 %0, 0  ret i8 %7 }")?;
    /// let explanation = phisat::Optimizer::default().explain(&module.function_with_numbers(0)?)?;
    /// assert!(explanation.to_string().contains("%7 becomes %0"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(&self, func: &Function) -> Result<Explanation, Error> {
        let rules = self.options.rules.clone();
        let mut run = Run::new(&self.options, rules.clone(), func)?;
        let diff = run.result.clone().zip(run.watch.names.as_mut());
        let diff = diff.map(|(result, names)| Diff::new(func.clone(), result, names, &run.watch.steps));
        Ok(Explanation { name: func.name.to_string(), rules, run, diff })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, report, steps) = (&self.name, &self.run.report, &self.run.watch.steps);
        let Some(diff) = &self.diff else {
            write!(f, "@{name} stays as it is: {}", self.run.stays().unwrap_or_default())?;
            return if matches!(report.stop, Stop::Budget { .. }) {
                writeln!(f, " ({})", report.stop)
            } else {
                writeln!(f)
            };
        };
        let Report { cost_before, cost_after, instructions_before, instructions_after, rounds, stop, .. } = report;
        write!(
            f,
            "@{name}: cost {cost_before} -> {cost_after}, instructions {instructions_before} -> {instructions_after}"
        )?;
        writeln!(f, "; {stop} after {rounds} round{}", if *rounds == 1 { "" } else { "s" })?;
        let mut is_told = vec![false; steps.len()];
        for hunk in &diff.hunks {
            write!(f, "\n{}", hunk.text)?;
            for &index in hunk.steps.iter().filter(|&&index| !std::mem::replace(&mut is_told[index], true)) {
                write!(f, "\n[{}] {}", index + 1, steps[index].display(&self.rules))?;
            }
        }
        if is_told.contains(&false) {
            writeln!(f, "\nThese steps have left no line of their own:")?;
        }
        let mut rest = steps.iter().enumerate().filter(|(index, _)| !is_told[*index]);
        rest.try_for_each(|(index, step)| write!(f, "\n[{}] {}", index + 1, step.display(&self.rules)))
    }
}

impl Step {
    pub fn display(&self, rules: &Rules) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            writeln!(f, "{}", self.summary)?;
            for Link { rule, site, result, facts } in self.chain.iter().take(MAX_LINKS) {
                let info = rules.info(*rule);
                write!(f, "    {} ({}:{}) at {}", info.name, info.file.display(), info.line, site.text)?;
                result.iter().try_for_each(|result| write!(f, " gives {result}"))?;
                writeln!(f)?;
                for (guard, grounds) in facts {
                    writeln!(f, "      since {guard}")?;
                    grounds.iter().try_for_each(|ground| writeln!(f, "        {ground}"))?;
                }
            }
            match self.chain.len().saturating_sub(MAX_LINKS) {
                0 => Ok(()),
                more => writeln!(f, "    and {more} more"),
            }
        })
    }
}
