//! Cuts a compile job in two, where LLVM's optimizer ends and its code generator starts.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::job::Job;

/// What a job that runs the optimizer can write: an object, assembly, bitcode or IR as text.
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];

/// Options that have done their work in the first half. The second would add their part to the module
/// again, or overwrite their file.
const FIRST_HALF_ONLY: &[&str] = &[
    "-v",
    "-discard-value-names",
    "-mlink-bitcode-file ",
    "-mlink-builtin-bitcode ",
    "-fembed-bitcode=",
    "-fembed-offload-object=",
    "-fthinlto-index=",
    "-serialize-diagnostic-file ",
    "-opt-record-file ",
    "-ftime-trace",
    "-ftime-trace=",
    "-stats-file=",
];

/// All that it takes to write a module for link-time optimization.
const LTO_WRITER: &[&str] = &[
    "-cc1",
    "-triple ",
    "-target-cpu ",
    "-target-feature ",
    "-target-abi ",
    "-emit-llvm",
    "-emit-llvm-bc",
    "-flto=",
    "-funified-lto",
    "-fthin-link-bitcode=",
    "-o ",
];

/// A compile job with room for phisat.
pub struct Split {
    /// The source file's name.
    pub source: PathBuf,
    /// The cost model that goes with the `-O` level.
    pub cost: &'static str,
    /// The front end and LLVM's optimizer, which write IR as text.
    pub first: Job,
    /// Where phisat's result goes.
    pub result: PathBuf,
    /// Makes the output from phisat's result, on standard input, unless that is the output.
    pub second: Option<Job>,
}

impl Split {
    /// Splits a job if it optimizes code. Its first half writes to `module`.
    pub fn new(job: &Job, module: &Path) -> Option<Split> {
        let is_action = |word: &OsString| ACTIONS.iter().any(|action| word == action);
        let action = job.words.iter().rfind(|word| is_action(word))?;
        if job.words[0] != "-cc1" || job.has("-disable-llvm-passes") || job.has("-disable-llvm-optzns") {
            return None;
        }
        if needs_source(job) {
            return None;
        }
        let cost = match job.options().rev().find_map(|(_, word)| word.as_bytes().strip_prefix(b"-O"))? {
            b"0" => return None,
            b"s" | b"z" => "size",
            _ => "speed",
        };
        let (output, source) = (job.value("-o")?, job.words.get(job.after("-x")? + 1)?);

        let mut first = job.clone();
        first.words.iter_mut().filter(|word| is_action(word)).for_each(|word| *word = "-emit-llvm".into());
        first.set("-o", module);

        let writes_ir = action == "-emit-llvm" || action == "-emit-llvm-bc";
        let second = match writes_ir {
            true if job.has("-flto=") => Some(lto_writer(job)),
            true if action == "-emit-llvm" => None,
            _ => Some(code_generator(job)?),
        };
        if !writes_ir {
            // The order of a value's uses sways the code generator, and text has to spell it out.
            first.words.push("-emit-llvm-uselists".into());
        }
        let result = if second.is_some() { module.with_extension("out") } else { output.into() };
        Some(Split { source: source.into(), cost, first, result, second })
    }
}

/// Whether the job has a setting that clang's code generator heeds for a source file and ignores for IR.
fn needs_source(job: &Job) -> bool {
    let version = || Path::new(job.value("-resource-dir")?).file_name()?.to_str()?.split('.').next()?.parse().ok();
    // Where `seh` is allowed, it is the default.
    let picks_exceptions = job.has("-exception-model=") && !job.has("-exception-model=seh");
    job.value("-mthread-model").is_some_and(|model| model == "single") || picks_exceptions && version() < Some(22u32)
}

/// The job itself, at its own level, without the optimizer.
fn code_generator(job: &Job) -> Option<Job> {
    let mut second = Job { program: job.program.clone(), words: job.partition(FIRST_HALF_ONLY).1 };
    let language = second.after("-x")?;
    second.words.splice(language..language + 2, ["ir", "-"].map(OsString::from));
    // The first half has remarked on the options already.
    second.words.extend(["-disable-llvm-passes", "-Wno-unknown-warning-option"].map(OsString::from));
    Some(second)
}

/// `-disable-llvm-passes` would lose the module's summary, so this runs at `-O0`, without
/// the options that would instrument the code a second time.
fn lto_writer(job: &Job) -> Job {
    let mut words = job.partition(LTO_WRITER).0;
    words.extend(["-x", "ir", "-"].map(OsString::from));
    Job { program: job.program.clone(), words }
}
