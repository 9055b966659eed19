//! `phisat cc` and `phisat c++`
//!
//! Clang's driver lists the jobs for a command line. If none optimizes code, clang takes over.
//! Otherwise the jobs run from here, with phisat in the middle of each that does.

mod driver;
mod job;
mod split;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, thread};

use clap::{ArgAction, Args, Command, FromArgMatches};
use signal_hook::consts::{SIGINT, SIGPIPE, SIGTERM};
use signal_hook::iterator::Signals;

use self::driver::Driver;
use self::job::Job;
use self::split::Split;
use super::{Failure, bitcode, opt, tell};

const HELP: &str = "\
Environment:
  PHISAT_CLANG  The compiler [default: clang, or else the newest clang-N on PATH]
  PHISAT_FLAGS  Options of `phisat opt` [default: --cost size under -Os and -Oz]

Example:
  CC=\"phisat cc\" CXX=\"phisat c++\" make
  PHISAT_FLAGS=--validate phisat cc -O2 -c app.c";

#[derive(Args)]
#[command(after_help = HELP, disable_help_flag = true)]
pub struct Arguments {
    /// Anything that clang takes
    #[arg(value_name = "ARGUMENT", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
    /// Print help; -help prints clang's
    #[arg(long, action = ArgAction::Help)]
    help: (),
}

/// Runs clang's driver for C, or in the given `--driver-mode`.
pub fn run(arguments: &Arguments, mode: Option<&'static str>) -> Result<ExitCode, Failure> {
    let driver = Driver::find(mode, &arguments.words)?;
    let scratch = tempfile::tempdir().map_err(|cause| Failure::Message(format!("cannot make a folder: {cause}")))?;
    let plan = driver.plan(scratch.path())?;
    let module = |index| scratch.path().join(format!("{index}.ll"));
    let splits: Vec<_> = plan.jobs.iter().enumerate().map(|(index, job)| Split::new(job, &module(index))).collect();
    if splits.iter().all(Option::is_none) {
        drop(scratch);
        return Err(driver.does_not_start(driver.command(&[]).exec()));
    }
    remove_on_signal(scratch.path()).map_err(|cause| Failure::Message(format!("cannot catch signals: {cause}")))?;
    driver.write_database()?;
    // The rules are read while clang starts.
    thread::spawn(phisat::Rules::shipped);

    let runner = Runner { scratch: scratch.path(), is_verbose: plan.jobs.iter().any(|job| job.has("-v")) };
    let is_shown = |line: &&Vec<u8>| runner.is_verbose || driver::is_diagnostic(line, &["warning: ", "note: "]);
    plan.remarks.iter().filter(is_shown).for_each(|line| show(line));

    // As in clang, an error in one source does not stop the others, and leaves no old output behind.
    let (mut exit, mut missing) = (ExitCode::SUCCESS, HashSet::<&OsStr>::new());
    for (index, (job, split)) in plan.jobs.iter().zip(&splits).enumerate() {
        let output = job.value("-o").filter(|&output| output != "-");
        if job.words.iter().any(|word| missing.contains(word.as_os_str())) {
            missing.extend(output);
            continue;
        }
        let ended = split.as_ref().map_or_else(|| runner.run(job, None), |split| runner.compile(split, &module(index)));
        if !matches!(ended, Ok(ExitCode::SUCCESS)) {
            missing.extend(output);
            output
                .into_iter()
                .filter(|output| Path::new(output).is_file())
                .for_each(|file| drop(fs::remove_file(file)));
        }
        exit = [exit, ended?].into_iter().find(|&code| code != ExitCode::SUCCESS).unwrap_or(exit);
    }
    Ok(exit)
}

struct Runner<'a> {
    scratch: &'a Path,
    is_verbose: bool,
}

impl Runner<'_> {
    fn compile(&self, split: &Split, module: &Path) -> Result<ExitCode, Failure> {
        let options = options(split, module)?;
        let code = self.run(&split.first, None)?;
        // An action such as `-Xclang -ast-dump` ends the job before there is any IR.
        if code != ExitCode::SUCCESS || !module.exists() {
            return Ok(code);
        }
        if split.first.has("-flto=") {
            let dropped = fs::read(module).and_then(|text| fs::write(module, bitcode::without_summary(text)));
            dropped.map_err(|cause| Failure::Message(format!("cannot rewrite {}: {cause}", module.display())))?;
        }
        let code = opt::run_named(&options, format!("IR of {}", split.source.display()))?;
        match &split.second {
            Some(second) if code == ExitCode::SUCCESS => self.run(second, Some(&split.result)),
            _ => Ok(code),
        }
    }

    fn run(&self, job: &Job, input: Option<&Path>) -> Result<ExitCode, Failure> {
        if self.is_verbose {
            show(&job.listing());
        }
        let program = job.program.display();
        let status =
            job.run(input, self.scratch).map_err(|cause| Failure::Message(format!("cannot run {program}: {cause}")))?;
        let is_explained = match status.signal() {
            Some(signal) => [SIGINT, SIGPIPE, SIGTERM].contains(&signal),
            None => status.success() || job.is_clang(),
        };
        if !is_explained {
            tell(format_args!("error: {program} failed ({status}); -v shows its command"));
        }
        Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
    }
}

/// The command line of `phisat opt` for one source, with the user's PHISAT_FLAGS.
fn options(split: &Split, module: &Path) -> Result<opt::Arguments, Failure> {
    let bad = |cause: &str| Failure::Message(format!("in PHISAT_FLAGS: {}", cause.trim_start_matches("error: ")));
    let flags = env::var_os("PHISAT_FLAGS").unwrap_or_default();
    let flags = shlex::split(flags.to_str().ok_or_else(|| bad("it is not UTF-8"))?);
    let flags = flags.ok_or_else(|| bad("a quote is not closed"))?.into_iter().map(OsString::from);
    let mut output = OsString::from("--output=");
    output.push(&split.result);
    let command = opt::Arguments::augment_args(Command::new("phisat opt").no_binary_name(true))
        .mut_arg("cost", |cost| cost.default_value(split.cost))
        .mut_arg("quiet", |quiet| quiet.default_value("true"));
    let matches = command.try_get_matches_from([module.into(), output].into_iter().chain(flags));
    matches.and_then(|matches| opt::Arguments::from_arg_matches(&matches)).map_err(|error| bad(&error.to_string()))
}

fn show(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}

fn remove_on_signal(folder: &Path) -> io::Result<()> {
    let (mut signals, folder) = (Signals::new([SIGINT, SIGTERM])?, folder.to_owned());
    thread::spawn(move || {
        for signal in &mut signals {
            let _ = fs::remove_dir_all(&folder);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}
