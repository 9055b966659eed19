//! The command line: one file for each subcommand, and what they share.

mod bitcode;
#[cfg(unix)]
mod cc;
mod compare;
mod explain;
mod files;
mod llc;
mod opt;
mod prove;
mod report;
mod rules;
mod settings;
mod stats;
mod tools;
mod verify;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An equality-saturation optimizer for LLVM IR.
#[derive(Parser)]
#[command(
    version,
    after_help = "Set RUST_LOG=phisat=debug for a line on each function, or =trace for each rule applied."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Opt(opt::Arguments),
    /// Stand in for clang, and optimize each source on its way to the code generator
    #[cfg(unix)]
    Cc(cc::Arguments),
    /// Stand in for clang++ likewise
    #[cfg(unix)]
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    Compare(compare::Arguments),
    Report(report::Arguments),
    Explain(explain::Arguments),
    Rules(rules::Arguments),
    Prove(prove::Arguments),
    Verify(verify::Arguments),
}

/// Bad usage or input, which ends the command with exit code 2.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("error: {0}")]
    Message(String),
    #[error(transparent)]
    Located(#[from] phisat::Diagnostic),
}

impl From<phisat::RuleError> for Failure {
    fn from(error: phisat::RuleError) -> Failure {
        match error {
            phisat::RuleError::Malformed(diagnostic) => Failure::Located(diagnostic),
            other => Failure::Message(other.to_string()),
        }
    }
}

/// Writes a line to standard error, unless that is closed.
fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{}", line.to_string().trim_end());
}

pub fn main() -> ExitCode {
    env_logger::init();
    let result = match Arguments::parse().command {
        #[cfg(unix)]
        Command::Cc(arguments) => cc::run(&arguments, None),
        #[cfg(unix)]
        Command::Cxx(arguments) => cc::run(&arguments, Some("--driver-mode=g++")),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Prove(arguments) => prove::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Rules(arguments) => rules::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
    };
    result.unwrap_or_else(|failure| {
        tell(failure);
        ExitCode::from(2)
    })
}
