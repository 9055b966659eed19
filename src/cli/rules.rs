//! `phisat rules`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use phisat::{Example, ExampleError, Rules};
use rayon::prelude::*;

use super::settings::RuleChoice;
use super::{Failure, files, tell};

/// Copy out, list and test rules
#[derive(Args)]
#[command(after_help = "Example:\n  phisat rules init my-rules && phisat rules test my-rules")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Copy the shipped rules and their guide into a folder, to edit them
    #[command(after_help = "Example:\n  phisat rules init my-rules && phisat opt app.ll --rules my-rules")]
    Init {
        /// It is created if need be; no file in it is overwritten
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Show each rule with its place and its description, in the order they are tried
    #[command(after_help = "Example:\n  phisat rules list | grep thread")]
    List {
        /// List just the rules in this folder
        #[arg(value_name = "DIR", conflicts_with = "rules")]
        folder: Option<PathBuf>,
        #[command(flatten)]
        choice: RuleChoice,
    },
    /// Run the examples that stand beside rules
    #[command(after_help = "Exits with 1 if an example fails.\n\nExample:\n  phisat rules test my-rules")]
    Test {
        /// Run just the examples in this folder, with its rules added to the others
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
        /// Run just the examples of this rule; may be repeated
        #[arg(long, value_name = "RULE")]
        only: Vec<String>,
        #[command(flatten)]
        choice: RuleChoice,
    },
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    match &arguments.action {
        Action::Init { folder } => init(folder)?,
        Action::List { folder, choice } => list(&choice.or_only(folder.as_deref()).read()?)?,
        Action::Test { folder, only, choice } => return test(folder.as_deref(), only, choice.clone()),
    }
    Ok(ExitCode::SUCCESS)
}

fn init(folder: &Path) -> Result<(), Failure> {
    let shipped = Rules::shipped_files().into_iter().chain([(Path::new("README.md"), Rules::guide())]);
    let copies: Vec<(PathBuf, &str)> = shipped.map(|(name, text)| (folder.join(name), text)).collect();
    let differs =
        |(path, text): &&(PathBuf, &str)| path.exists() && !fs::read(path).is_ok_and(|old| old == text.as_bytes());
    if let Some((path, _)) = copies.iter().find(differs) {
        return Err(Failure::Message(format!("{} is there already, and differs; nothing is written", path.display())));
    }
    fs::create_dir_all(folder)
        .map_err(|cause| Failure::Message(format!("cannot create {}: {cause}", folder.display())))?;
    copies.iter().try_for_each(|(path, text)| files::write(path, |out| out.write_all(text.as_bytes())))?;
    tell(format_args!("{}: {} rule files, and README.md to explain them", folder.display(), copies.len() - 1));
    Ok(())
}

fn list(rules: &Rules) -> Result<(), Failure> {
    files::write(Path::new("-"), |out| {
        let mut table = tabwriter::TabWriter::new(out);
        for rule in rules.list() {
            writeln!(table, "{}\t{}:{}\t{}", rule.name, rule.file.display(), rule.line, rule.description)?;
        }
        table.flush()
    })
}

fn test(folder: Option<&Path>, only: &[String], mut choice: RuleChoice) -> Result<ExitCode, Failure> {
    choice.add_rules.extend(folder.map(Path::to_owned));
    let rules = choice.load()?;
    only.iter().try_for_each(|name| rules.named(name).map(drop))?;
    let is_asked = |rule: &str, file: &Path| {
        folder.is_none_or(|folder| file.starts_with(folder))
            && (only.is_empty() || only.iter().any(|name| name == rule))
    };
    let examples: Vec<&Example> = rules.examples().iter().filter(|it| is_asked(it.rule(), it.file())).collect();
    let results: Vec<_> = examples.par_iter().map(|example| example.run(&rules)).collect();
    let asked = rules.list().iter().filter(|rule| is_asked(&rule.name, &rule.file)).map(|rule| &*rule.name);
    let bare: Vec<&str> = asked.filter(|&name| examples.iter().all(|example| example.rule() != name)).collect();
    let failed = results.iter().filter(|result| result.is_err()).count();
    files::write(Path::new("-"), |out| {
        for (example, result) in examples.iter().zip(&results) {
            let (file, line, rule) = (example.file().display(), example.line(), example.rule());
            match result {
                Ok(()) => {}
                Err(ExampleError::Malformed(diagnostic)) => writeln!(out, "{diagnostic}\n")?,
                Err(error) => {
                    let reason = error.to_string().trim_end().replace('\n', "\n  ");
                    writeln!(out, "{file}:{line}: the example of `{rule}` fails: {reason}\n")?;
                }
            }
        }
        write!(out, "{} passed, {failed} failed", examples.len() - failed)?;
        match bare.len() {
            0 => writeln!(out),
            1..=8 => writeln!(out, "; no example for {}", bare.join(", ")),
            count => writeln!(out, "; no example for {count} rules"),
        }
    })?;
    Ok(if failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
