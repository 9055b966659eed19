//! The bytes that `llc` makes of a module, beside those that the size model predicts.

use std::ffi::OsString;
use std::fmt;
use std::io::{Seek, Write};
use std::process::Command;

use object::{Object, ObjectSection, SectionKind};
use phisat::ir::Function;
use phisat::llvm::Module;
use phisat::{Cost, Optimizer};
use rayon::prelude::*;
use serde::Serialize;

use super::Failure;

const NEWEST_LLVM: u32 = 22;
const OLDEST_LLVM: u32 = 14;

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
    llc: OsString,
    module: &'m Module<'text>,
    before: i64,
}

impl<'m, 'text> Compiler<'m, 'text> {
    pub fn new(module: &'m Module<'text>, text: &[u8]) -> Result<Self, Failure> {
        // A newer llc reads what an older LLVM wrote, but not the other way round.
        let mut versions = (OLDEST_LLVM..=NEWEST_LLVM).rev().map(|version| OsString::from(format!("llc-{version}")));
        let newest = || versions.find(|name| Command::new(name).arg("--version").output().is_ok());
        let mut compiler =
            Compiler { llc: std::env::var_os("PHISAT_LLC").or_else(newest).unwrap_or("llc".into()), module, before: 0 };
        compiler.before =
            compiler.bytes(|file| file.write_all(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)))?;
        Ok(compiler)
    }

    fn bytes(&self, write: impl FnOnce(&mut std::fs::File) -> std::io::Result<()>) -> Result<i64, Failure> {
        let fail =
            |cause: &dyn fmt::Display| Failure::Message(format!("cannot measure with {}: {cause}", self.llc.display()));
        let run = || {
            let mut file = tempfile::tempfile()?;
            write(&mut file)?;
            file.rewind()?;
            Command::new(&self.llc)
                .args(["-O2", "-relocation-model=pic", "-filetype=obj", "-o", "-"])
                .stdin(file)
                .output()
        };
        let output = run().map_err(|cause| fail(&cause))?;
        if !output.status.success() {
            return Err(fail(&String::from_utf8_lossy(&output.stderr)));
        }
        let object = object::File::parse(&*output.stdout).map_err(|cause| fail(&cause))?;
        let counts = |section: &object::Section| {
            let is_constant = matches!(
                section.kind(),
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyString | SectionKind::ReadOnlyDataWithRel
            );
            let name = section.name().unwrap_or_default();
            section.kind() == SectionKind::Text
                || is_constant && !name.contains("eh_frame") && !name.contains("except")
                || name.starts_with(".data.rel.ro")
        };
        Ok(object.sections().filter(counts).map(|section| section.size() as i64).sum())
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
            real_after: self.bytes(|file| self.module.write(&replacements, &mut std::io::BufWriter::new(file)))?,
        })
    }
}
