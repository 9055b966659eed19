//! Running csmith and LLVM's tools.

use std::path::Path;
use std::process::{Command, Output};
use std::{fs, io};

use tempfile::TempDir;

/// The limit on a tool, in CPU time so that it does not depend on how busy the machine is.
const CPU_SECONDS: &str = "10";

/// A folder in which tools run.
pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> io::Result<Bench> {
        TempDir::with_prefix("phisat-fuzz-").map(Bench)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        fs::write(self.path().join(name), text)
    }

    /// The output of a command whose words spaces separate, or why it failed. It is an error if it cannot start.
    pub fn attempt(&self, command: &str) -> io::Result<Result<String, String>> {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -c 0; ulimit -t \"$0\"; exec \"$@\"", CPU_SECONDS]);
        // Symbolizing the stack of a crash takes longer than the run.
        shell.args(command.split_whitespace()).env("LLVM_DISABLE_SYMBOLIZATION", "1").current_dir(self.path());
        let Output { status, stdout, stderr } = shell.output()?;
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let why =
            || format!("`{command}` ended with {status}\n{}", stderr.lines().take(8).collect::<Vec<_>>().join("\n"));
        match status.code() {
            Some(126 | 127) => Err(io::Error::other(why())),
            // LLVM only warns of broken debug info.
            Some(0) if !stderr.contains("invalid debug info") => Ok(Ok(stdout)),
            _ => Ok(Err(why())),
        }
    }

    /// The output of a command that has to succeed.
    pub fn run(&self, command: &str) -> io::Result<String> {
        self.attempt(command)?.map_err(io::Error::other)
    }

    /// What a module prints when it is run with these `NAME=VALUE` in its environment. `lli` verifies it first.
    pub fn execute(&self, module: &str, variables: &str) -> io::Result<Result<String, String>> {
        self.write("run.ll", module)?;
        self.attempt(&format!("env {variables} lli-22 -O0 --jit-kind=mcjit --relocation-model=pic run.ll"))
    }
}
