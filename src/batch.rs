//! Whole modules, a function a thread.

use std::cmp::Reverse;
use std::io;

use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::llvm::{Module, Printed};
use crate::{Diagnostic, Error, Optimizer, Report};

/// What became of one function of a module.
#[derive(Debug)]
pub struct Outcome {
    /// Its name, without the `@`.
    pub name: String,
    /// How it went. After an error, the function stays as it was.
    pub report: Result<Report, Error>,
}

/// A module with its cheaper functions, ready to be written.
pub struct Optimized<'m, 'text> {
    pub(crate) module: &'m Module<'text>,
    pub(crate) replacements: Vec<Option<Printed>>,
    /// What became of each function, in the order of the text.
    pub outcomes: Vec<Outcome>,
}

impl Optimized<'_, '_> {
    /// Writes the module. Whatever has not become cheaper is copied byte for byte.
    pub fn write(&self, out: &mut impl io::Write) -> io::Result<()> {
        self.module.write(&self.replacements, out)
    }

    /// Leaves the function at `index` of the outcomes as it was, for this reason.
    pub fn take_back(&mut self, index: usize, reason: Error) {
        (self.replacements[index], self.outcomes[index].report) = (None, Err(reason));
    }
}

impl Optimizer {
    /// Optimizes every function of a module on rayon's current thread pool. The result is the same
    /// for any number of threads. `progress` hears the length in bytes of each function that is done.
    ///
    /// It fails, with the first cause, if the body of a function is malformed.
    pub fn optimize_module<'m, 'text>(
        &self,
        module: &'m Module<'text>,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Optimized<'m, 'text>, Diagnostic> {
        let mut order: Vec<(usize, usize)> =
            module.definitions().map(|definition| definition.bytes).enumerate().collect();
        // The longest go first, so that no thread is left with one at the end.
        order.sort_by_key(|&(_, length)| Reverse(length));
        let work = |(index, length)| {
            let done = self.optimize_definition(module, index);
            progress(length);
            (index, done)
        };
        let mut done: Vec<_> = order.into_iter().par_bridge().map(work).collect();
        done.sort_unstable_by_key(|done| done.0);
        let (outcomes, replacements) = done.into_iter().map(|done| done.1).collect::<Result<_, _>>()?;
        Ok(Optimized { module, replacements, outcomes })
    }

    fn optimize_definition(&self, module: &Module, index: usize) -> Result<(Outcome, Option<Printed>), Diagnostic> {
        let func = module.function(index)?;
        let name = func.name.to_string();
        let (report, printed) = match self.improve(func) {
            Ok((better, report)) => {
                log::debug!(
                    "@{name}: cost {} -> {} in {} rounds, {}",
                    report.cost_before,
                    report.cost_after,
                    report.rounds,
                    report.stop
                );
                (Ok(report), better.map(|func| module.print_function(index, &func)))
            }
            Err(error) => (Err(error), None),
        };
        Ok((Outcome { name, report }, printed))
    }
}
