//! LLVM's code generator, as the judge of size and of speed.

mod bytes;
mod steps;

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use phisat::{Cost, Judge, JudgeError};

use super::tools;

/// The judge of what a cost model prices.
pub fn judge(cost: &Cost, triple: &str) -> Box<dyn Judge> {
    if cost.prices_time() { Box::new(steps::Steps::new(triple)) } else { Box::new(bytes::Bytes(Llc::find())) }
}

/// The program's name or path.
pub struct Llc(PathBuf);

impl Llc {
    pub fn find() -> Llc {
        // A newer llc reads what an older LLVM wrote, but not the other way round.
        Llc(tools::chosen("PHISAT_LLC").or_else(|| tools::newest("llc")).unwrap_or("llc".into()))
    }

    /// What it makes of a module.
    fn run(&self, text: &[u8], options: &[&str]) -> Result<Vec<u8>, JudgeError> {
        let run = || -> Result<Vec<u8>, JudgeError> {
            let mut file = tempfile::tempfile()?;
            file.write_all(text)?;
            file.rewind()?;
            let usual = ["-O2", "-relocation-model=pic", "-o", "-"];
            let output = Command::new(&self.0).args(usual).args(options).stdin(file).output()?;
            if !output.status.success() {
                return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
            }
            Ok(output.stdout)
        };
        run().map_err(|cause| {
            let help = "PHISAT_LLC names another llc; it must be as new as the LLVM that wrote the input";
            format!("cannot measure with {}: {}\n{help}", self.0.display(), cause.to_string().trim_end()).into()
        })
    }
}
