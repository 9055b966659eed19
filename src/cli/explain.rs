//! `phisat explain`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::styling::{AnsiColor, Style};
use phisat::llvm::Module;
use phisat::{Optimizer, suggestion};

use super::settings::Settings;
use super::{Failure, files, tell};

/// Show how a function changes and by which rules, or why a rule does not apply
#[derive(Args)]
#[command(after_help = "Examples:\n  phisat explain app.ll --function main\n  \
    phisat explain app.ll --function main --rule thread-branch")]
pub struct Arguments {
    /// LLVM IR, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The function; may be left out if there is only one
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Tell where this rule shows in the result, and why it does not elsewhere
    #[arg(long, value_name = "RULE")]
    rule: Option<String>,
    /// With --rule, look only at the places that mention this value or block
    #[arg(long, value_name = "NAME", requires = "rule")]
    at: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let (name, options) = (files::name(&arguments.input), arguments.settings.options_for("explain")?);
    let rule = arguments.rule.as_ref().map(|name| options.rules.named(name).cloned()).transpose()?;
    let text = files::read(&arguments.input)?;
    let module = Module::parse(&text).map_err(|diagnostic| diagnostic.in_file(&name))?;
    let index =
        find(&module, arguments.function.as_deref()).map_err(|why| Failure::Message(format!("{name} {why}")))?;
    let func = module.function_with_numbers(index).map_err(|diagnostic| diagnostic.in_file(&name))?;
    let optimizer = Optimizer::new(options);
    let explained = arguments.settings.threads.pool()?.install(|| match &rule {
        Some(rule) => optimizer.explain_rule(&func, rule, arguments.at.as_deref()).map(|it| it.to_string()),
        None => optimizer.explain(&func).map(|it| it.to_string()),
    });
    match explained {
        Ok(text) => print(&text).map_err(|cause| Failure::Message(format!("cannot write <stdout>: {cause}")))?,
        Err(error) => {
            tell(format_args!("error: @{}: {error}", func.name));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn find(module: &Module, function: Option<&str>) -> Result<usize, String> {
    let names = || module.definitions().map(|definition| definition.name);
    let some = |names: &mut dyn Iterator<Item = &str>| names.take(8).collect::<Vec<_>>().join(", ");
    match (function, names().len()) {
        (_, 0) => Err("defines no functions".to_owned()),
        (None, 1) => Ok(0),
        (None, count) => {
            Err(format!("defines {count} functions; name one with --function, such as: {}", some(&mut names())))
        }
        (Some(name), _) => module.position(name).ok_or_else(|| {
            // A mangled name holds the one that was written.
            let containing = some(&mut names().filter(|other| other.contains(name)));
            let help = suggestion(name, names()).unwrap_or_else(|| match containing.is_empty() {
                true => format!("some that it has: {}", some(&mut names())),
                false => format!("these contain it: {containing}"),
            });
            format!("defines no function named `{name}`; {help}")
        }),
    }
}

/// Writes to standard output, in colour if that is a terminal.
fn print(text: &str) -> std::io::Result<()> {
    let mut painted = String::new();
    for line in text.lines() {
        let style = match line.as_bytes().first() {
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            Some(b'[' | b'A') => Style::new().bold(),
            _ => Style::new(),
        };
        // A quoted name may hold anything.
        painted += &format!("{style}{}{style:#}\n", line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}"));
    }
    anstream::stdout().write_all(painted.as_bytes())
}
