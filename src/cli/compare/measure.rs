//! The bytes that `llc` makes of a module, beside those that the size model predicts.

use std::fmt;

use phisat::ir::Function;
use phisat::llvm::{Module, Printed};
use phisat::{Cost, Optimizer};
use rayon::prelude::*;
use serde::Serialize;

use super::Failure;
use crate::cli::llc::Llc;

/// The predictions cover the functions compared; the real bytes, all code and constants of the module.
#[derive(Serialize)]
pub struct Bytes {
    predicted_before: i64,
    predicted_after: i64,
    real_before: i64,
    real_after: i64,
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (predicted, real) = (self.predicted_after - self.predicted_before, self.real_after - self.real_before);
        write!(f, "{} ({predicted:+})\t{} ({real:+})", self.predicted_after, self.real_after)
    }
}

pub struct Compiler<'m, 'text> {
    llc: Llc,
    module: &'m Module<'text>,
    before: i64,
}

impl<'m, 'text> Compiler<'m, 'text> {
    pub fn new(module: &'m Module<'text>) -> Result<Self, Failure> {
        let compiler = Compiler { llc: Llc::find(), module, before: 0 };
        Ok(Compiler { before: compiler.bytes(&[])?, ..compiler })
    }

    fn bytes(&self, replacements: &[Option<Printed>]) -> Result<i64, Failure> {
        let bytes = self.llc.bytes(&self.module.to_text(replacements));
        Ok(bytes.map_err(|cause| Failure::Message(cause.to_string()))? as i64)
    }

    /// Optimizes the functions at some indices of the module, and compiles the result.
    pub fn measure(&self, optimizer: &Optimizer, indices: &[usize], functions: &[Function]) -> Result<Bytes, Failure> {
        let optimize = |func: &Function| {
            optimizer.optimize(func).map_err(|cause| Failure::Message(format!("@{}: {cause}", func.name)))
        };
        let results = functions.par_iter().map(optimize).collect::<Result<Vec<_>, _>>()?;
        let mut replacements: Vec<_> = self.module.definitions().map(|_| None).collect();
        for (&index, (func, _)) in indices.iter().zip(&results).filter(|(_, result)| result.1.changed) {
            replacements[index] = Some(self.module.print_function(index, func));
        }
        Ok(Bytes {
            predicted_before: functions.iter().map(|func| Cost::Size.of(func)).sum::<i64>() / 1000,
            predicted_after: results.iter().map(|result| Cost::Size.of(&result.0)).sum::<i64>() / 1000,
            real_before: self.before,
            real_after: self.bytes(&replacements)?,
        })
    }
}
