//! The examples that stand beside rules. Loading a rule file only notes where they are.

mod listing;
mod terms;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{Context, ValidateOptions, Verdict, validate};
use crate::ir::Function;
use crate::rewrite::sexp::{self, Complaint, QUOTE, Sexp};
use crate::{Cost, Diagnostic, Optimizer, Options, Rules};

const USAGE: &str = "write `(example RULE TERM => TERM)`, or RULE and then a diff of LLVM IR between backticks";
/// The machine of an example that names none.
const TARGET: &str = r#"target datalayout = "e-i64:64-n8:16:32:64" target triple = "x86_64-unknown-linux-gnu" "#;

/// An input on which a rule has to fire, with its result.
///
/// ```
/// let text = "(rule sub-self (sub ?x ?x) = 0)  (example sub-self (sub ?x ?x) => 0)";
/// let rules = phisat::Rules::parse([("mine.rules", text)])?;
/// assert!(rules.examples()[0].run(&rules).is_ok());
/// # Ok::<(), phisat::RuleError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Example {
    /// Its file, with the text of that.
    source: Arc<(PathBuf, String)>,
    line: usize,
    span: Range<usize>,
    /// Where it names its rule.
    rule: Range<usize>,
}

/// Why an [`Example`] does not pass.
#[derive(Debug, thiserror::Error)]
pub enum ExampleError {
    /// It cannot be read.
    #[error(transparent)]
    Malformed(#[from] Diagnostic),
    /// Its rule had no part in the result, for this reason.
    #[error("{0}")]
    NotFired(String),
    /// The result is this, which is not what it states.
    #[error("the result is not the stated one, but\n{0}")]
    Differs(String),
    /// The result is invalid, or the validator's interpreter refutes it.
    #[error(transparent)]
    Wrong(#[from] crate::Error),
}

/// An example being run.
struct Trial<'e> {
    example: &'e Example,
    optimizer: Optimizer,
}

impl Example {
    pub(crate) fn declare(source: &Arc<(PathBuf, String)>, line: usize, item: &Sexp) -> Result<Example, Complaint> {
        let rule = item.items.get(1).filter(|name| !name.is_list() && !name.atom.starts_with(QUOTE));
        let rule =
            rule.ok_or_else(|| Complaint::new(&item.span, "an example starts with the name of its rule", USAGE))?;
        Ok(Example { source: source.clone(), line, span: item.span.clone(), rule: rule.span.clone() })
    }

    /// The name of its rule.
    pub fn rule(&self) -> &str {
        &self.source.1[self.rule.clone()]
    }

    /// The file that holds it.
    pub fn file(&self) -> &Path {
        &self.source.0
    }

    /// Its first line, counting from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Optimizes its input with these rules. Its own rule has to take part, the result has to be the stated one,
    /// and the validator's interpreter must not refute it.
    pub fn run(&self, rules: &Rules) -> Result<(), ExampleError> {
        let items = sexp::read(&self.source.1[self.span.clone()], None).map_err(|complaint| self.locate(complaint))?;
        let parts = &items[0].items;
        if rules.id(self.rule()).is_none() {
            let message = format!("there is no rule named `{}`", self.rule());
            let complaint = Complaint::new(&parts[1].span, message, "remove the example with its rule");
            return Err(self
                .locate(complaint.suggest(self.rule(), rules.list().iter().map(|rule| &*rule.name)))
                .into());
        }
        let (body, clauses) = parts[2..].split_at(parts[2..].iter().take_while(|it| !it.atom.starts_with(':')).count());
        let options = self.options(rules, clauses).map_err(|complaint| self.locate(complaint))?;
        let trial = Trial { example: self, optimizer: Optimizer::new(options) };
        match body {
            [diff] if diff.atom.starts_with(QUOTE) => trial.run_listing(diff),
            [input, arrow, result] if arrow.atom == "=>" => trial.run_terms(input, result),
            _ => Err(self.locate(Complaint::new(&items[0].span, "expected an input and its result", USAGE)).into()),
        }
    }

    fn options(&self, rules: &Rules, clauses: &[Sexp]) -> Result<Options, Complaint> {
        let mut options = Options { cost: Cost::Count, stats: true, ..Options::with_rules(rules.clone()) };
        for clause in clauses.chunk_by(|_, next| !next.atom.starts_with(':')) {
            match clause.iter().map(|part| part.atom).collect::<Vec<_>>()[..] {
                [":cost", "count"] => options.cost = Cost::Count,
                [":cost", "size"] => options.cost = Cost::Size,
                [":cost", "speed"] => options.cost = Cost::Speed,
                // A set need not have the rules that would stand in the way.
                [":without", ref names @ ..] if !names.is_empty() => {
                    options.rules =
                        options.rules.filter(|rule| rule.name == self.rule() || !names.contains(&&*rule.name));
                }
                _ => {
                    let help = "write `:cost size`, `:cost speed` or `:without RULE …`";
                    return Err(Complaint::new(&clause[0].span, "this does not belong here", help));
                }
            }
        }
        Ok(options)
    }

    /// Places a complaint about a stretch of the example in its file.
    fn locate(&self, complaint: Complaint) -> Diagnostic {
        let span = self.span.start + complaint.span.start..self.span.start + complaint.span.end;
        Complaint { span, ..complaint }.locate(self.file(), &self.source.1)
    }
}

impl Trial<'_> {
    /// The result of a function in which the example's rule has a part.
    fn optimize(&self, func: &Function) -> Result<Function, ExampleError> {
        let (result, report) = self.optimizer.optimize(func)?;
        let id = self.optimizer.options.rules.id(self.example.rule());
        if id.is_some_and(|id| report.stats[id.0 as usize].reached > 0) {
            return Ok(result);
        }
        let rule = self.optimizer.options.rules.named(self.example.rule()).expect("it was looked up");
        Err(ExampleError::NotFired(self.optimizer.explain_rule(func, rule, None)?.to_string()))
    }
}

fn interpret(before: &Function, after: &Function, modules: Option<[&Context; 2]>) -> Result<(), ExampleError> {
    match validate(before, after, &ValidateOptions { modules, ..ValidateOptions::default() }) {
        Verdict::Refuted(counterexample) => Err(crate::Error::Refuted(counterexample).into()),
        Verdict::Holds { .. } | Verdict::Undecided(_) => Ok(()),
    }
}
