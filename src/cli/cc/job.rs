//! One program that clang's driver would run.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

const TAKE_DASHED_VALUES: [&str; 2] = ["-target-feature", "-mllvm"];

#[derive(Clone)]
pub struct Job {
    pub program: OsString,
    pub words: Vec<OsString>,
}

impl Job {
    /// Whether this is clang's compiler or assembler, and not a linker or another tool.
    pub fn is_clang(&self) -> bool {
        self.words.first().is_some_and(|word| word == "-cc1" || word == "-cc1as")
    }

    /// The words and their positions, less the values that look like options: RISC-V has a feature `-v`.
    pub fn options(&self) -> impl DoubleEndedIterator<Item = (usize, &OsString)> {
        let is_value = |position: usize| {
            position > 0 && TAKE_DASHED_VALUES.iter().any(|option| self.words[position - 1] == *option)
        };
        self.words.iter().enumerate().filter(move |&(position, _)| !is_value(position))
    }

    /// Whether the job has an option, spelled as for [`Job::partition`].
    pub fn has(&self, option: &str) -> bool {
        self.options().any(|(_, word)| is_option(word, option))
    }

    /// The position of the word after the last `option`.
    pub fn after(&self, option: &str) -> Option<usize> {
        Some(self.options().rfind(|(_, word)| *word == option)?.0 + 1).filter(|&next| next < self.words.len())
    }

    pub fn value(&self, option: &str) -> Option<&OsStr> {
        Some(&self.words[self.after(option)?])
    }

    /// Changes the value of an option, if the job has it.
    pub fn set(&mut self, option: &str, value: impl Into<OsString>) {
        if let Some(position) = self.after(option) {
            self.words[position] = value.into();
        }
    }

    /// Splits the words into those of these options and the others. In the list, `-a ` takes the next
    /// word along, and `-a=` stands for any word that starts so.
    pub fn partition(&self, options: &[&str]) -> (Vec<OsString>, Vec<OsString>) {
        let mut is_listed = vec![false; self.words.len() + 1];
        for (position, word) in self.options() {
            if let Some(option) = options.iter().find(|option| is_option(word, option)) {
                is_listed[position] = true;
                is_listed[position + 1] = option.ends_with(' ');
            }
        }
        let mut is_listed = is_listed.into_iter();
        self.words.iter().cloned().partition(|_| is_listed.next() == Some(true))
    }

    /// The command as the driver lists it.
    pub fn listing(&self) -> Vec<u8> {
        [quote(std::slice::from_ref(&self.program)), quote(&self.words), b"\n".to_vec()].concat()
    }

    /// Runs the job. Words that are too many for the system go through a response file in `scratch`.
    pub fn run(&self, input: Option<&Path>, scratch: &Path) -> io::Result<ExitStatus> {
        let run = |words: &[OsString]| {
            let mut command = Command::new(&self.program);
            if let Some(input) = input {
                command.stdin(File::open(input)?);
            }
            command.args(words).status()
        };
        match run(&self.words) {
            Err(cause) if cause.kind() == ErrorKind::ArgumentListTooLong => {
                let (file, mut word) = (scratch.join("words"), OsString::from("@"));
                fs::write(&file, quote(&self.words))?;
                word.push(file);
                run(&[word])
            }
            status => status,
        }
    }
}

fn is_option(word: &OsStr, option: &str) -> bool {
    if option.ends_with('=') { word.as_bytes().starts_with(option.as_bytes()) } else { word == option.trim_end() }
}

fn quote(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.extend(b" \"");
        for &byte in word.as_bytes() {
            text.extend(b"\"\\$".contains(&byte).then_some(b'\\'));
            text.push(byte);
        }
        text.push(b'"');
    }
    text
}
