//! Clang's driver, which alone knows what a command line means. With `-###` it lists its jobs and runs none.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use memchr::memmem;

use super::job::Job;
use crate::cli::{Failure, tools};

/// Clang, and the user's command line.
pub struct Driver<'a> {
    program: PathBuf,
    mode: Option<&'static str>,
    words: &'a [OsString],
}

/// What the driver would do.
#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// The lines that are not jobs: a banner, and the driver's own diagnostics.
    pub remarks: Vec<Vec<u8>>,
}

impl<'a> Driver<'a> {
    pub fn find(mode: Option<&'static str>, words: &'a [OsString]) -> Result<Driver<'a>, Failure> {
        let program =
            tools::chosen("PHISAT_CLANG").or_else(|| tools::plain("clang")).or_else(|| tools::newest("clang"));
        let missing = || Failure::Message("there is no clang on PATH; install one, or name one in PHISAT_CLANG".into());
        Ok(Driver { program: program.ok_or_else(missing)?, mode, words })
    }

    /// The user's command, after some options of ours.
    pub fn command(&self, options: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.mode).args(options).args(self.words);
        command
    }

    pub fn does_not_start(&self, cause: io::Error) -> Failure {
        Failure::Message(format!("cannot run {}: {cause}; PHISAT_CLANG picks the compiler", self.program.display()))
    }

    /// The jobs, with the files between them in `scratch`. There are none if the driver has an error to report.
    pub fn plan(&self, scratch: &Path) -> Result<Plan, Failure> {
        if self.words.iter().any(|word| word == "-###") {
            return Ok(Plan::default());
        }
        // The driver is about to see a pipe where the user may have a terminal.
        let has_colors = console::Term::stderr().features().colors_supported();
        let options: &[&str] = if has_colors { &["-###", "-fcolor-diagnostics"] } else { &["-###"] };
        let listed = self.command(options).env("TMPDIR", scratch).stdin(Stdio::null()).output();
        let listed = listed.map_err(|cause| self.does_not_start(cause))?;
        let mut plan = Plan::parse(&listed.stderr);
        if plan.remarks.iter().any(|line| line.starts_with(b"COLLECT_GCC=")) {
            return Err(Failure::Message(format!("{} is GCC; name a clang in PHISAT_CLANG", self.program.display())));
        }
        // Clang 14 exits with 0 after an error.
        if !listed.status.success() || plan.remarks.iter().any(|line| is_diagnostic(line, &["error: "])) {
            return Ok(Plan::default());
        }
        plan.jobs.iter_mut().for_each(|job| unrecord(job, &format!(" {}", options.join(" "))));
        Ok(plan)
    }

    /// Writes the compilation database of `-MJ`, which the driver does only in a real run.
    pub fn write_database(&self) -> Result<(), Failure> {
        if self.words.iter().any(|word| word.as_bytes().starts_with(b"-MJ")) {
            self.command(&[]).output().map_err(|cause| self.does_not_start(cause))?;
        }
        Ok(())
    }
}

impl Plan {
    /// A job is a line of words, each after a space and in quotes. A word may hold line breaks.
    fn parse(mut listing: &[u8]) -> Plan {
        let mut plan = Plan::default();
        while !listing.is_empty() {
            let mut words = std::iter::from_fn(|| quoted_word(&mut listing));
            let job = words.next().map(|program| Job { program, words: words.collect() });
            let (line, rest) = listing.split_at(memchr::memchr(b'\n', listing).map_or(listing.len(), |end| end + 1));
            match job {
                Some(job) => plan.jobs.push(job),
                None if line == b" (in-process)\n" => {}
                None => plan.remarks.push(line.to_vec()),
            }
            listing = rest;
        }
        plan
    }
}

pub fn is_diagnostic(line: &[u8], levels: &[&str]) -> bool {
    levels.iter().any(|level| memmem::find(line, level.as_bytes()).is_some())
}

fn quoted_word(text: &mut &[u8]) -> Option<OsString> {
    let (mut bytes, mut word) = (text.strip_prefix(b" \"")?.iter(), Vec::new());
    loop {
        match *bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
    *text = bytes.as_slice();
    Some(OsString::from_vec(word))
}

/// Takes our options out of the command line that `-frecord-command-line` and `-grecord-command-line` store.
fn unrecord(job: &mut Job, options: &str) {
    for option in ["-record-command-line", "-dwarf-debug-flags"] {
        if let Some(line) = job.value(option).map(OsStr::as_bytes)
            && let Some(start) = memmem::find(line, options.as_bytes())
        {
            job.set(option, OsString::from_vec([&line[..start], &line[start + options.len()..]].concat()));
        }
    }
}
