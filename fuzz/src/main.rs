//! Differential tests and fuzzers for phisat; see `docs/fuzzing.md`.

mod campaign;
mod case;
mod csmith;
mod fault;
mod generate;
mod generated;
mod native;
mod reader;
mod rules;
mod settings;
mod sexp;
mod shrink;
mod tools;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Differential tests and fuzzers for phisat. Exits with 1 if a case fails.
#[derive(Parser)]
#[command(after_help = "Example:\n  cargo run --profile quick -p phisat-fuzz -- generated --count 100000")]
enum Command {
    Generated(generated::Arguments),
    Csmith(csmith::Arguments),
    Reader(reader::Arguments),
    Rules(rules::Arguments),
}

fn main() -> ExitCode {
    env_logger::init();
    fault::hush_panics();
    let tally = match Command::parse() {
        Command::Generated(arguments) => generated::run(&arguments),
        Command::Csmith(arguments) => csmith::run(&arguments),
        Command::Reader(arguments) => reader::run(&arguments),
        Command::Rules(arguments) => rules::run(&arguments),
    };
    match tally {
        Ok(tally) => ExitCode::from(u8::from(!tally.findings.is_empty())),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
