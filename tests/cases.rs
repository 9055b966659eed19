//! Runs each `tests/cases/TOPIC/NAME.ll`. `tests/cases/README.md` explains the headers.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Failed, Trial};
use phisat::check::{Context, Solver, ValidateOptions, Verdict, validate};
use phisat::ir::{Cfg, Function};
use phisat::llvm::Module;
use phisat::{RuleInfo, Rules};

type Result<T = ()> = std::result::Result<T, Failed>;

/// A counterexample takes far less work than a proof, which is not asked for.
static SOLVER: LazyLock<Solver> =
    LazyLock::new(|| Solver { limit: 100_000, ..Solver::find().expect("the cases need z3 on PATH") });

fn main() -> ExitCode {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut paths: Vec<PathBuf> = entries(root.clone()).flat_map(entries).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    assert!(!paths.is_empty(), "there are no cases in {}", root.display());
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        Trial::test(name, move || Case::read(&path)?.check())
    };
    libtest_mimic::run(&Arguments::from_args(), paths.into_iter().map(trial).collect()).exit_code()
}

#[derive(Default)]
struct Case {
    text: String,
    flags: Vec<String>,
    needs: Vec<String>,
    /// The text of a trap that forbids the rewrite.
    because: Option<String>,
    /// The version of the LLVM that has to accept the output.
    llvm: String,
    /// The `count`, `has` and `lacks` headers.
    expectations: Vec<(String, String)>,
}

impl Case {
    fn read(path: &Path) -> Result<Case> {
        let text = fs::read_to_string(path)?;
        let mut case = Case { text: text.clone(), llvm: "22".into(), ..Case::default() };
        for line in text.lines().map_while(|line| line.strip_prefix("; ")) {
            let (key, value) = line.split_once(": ").unwrap_or((line, ""));
            let words = value.split_whitespace().map(String::from);
            match key {
                "what" => {}
                "flags" => case.flags.extend(words),
                "needs" => case.needs.extend(words),
                "because" => case.because = Some(value.into()),
                "llvm" => case.llvm = value.into(),
                "count" => case.expectations.extend(words.map(|bound| (key.into(), bound))),
                "has" | "lacks" => case.expectations.push((key.into(), value.into())),
                _ => return Err(format!("unknown header `{key}`").into()),
            }
        }
        let is_regression = path.parent().is_some_and(|folder| folder.ends_with("regressions"));
        require(is_regression || !case.expectations.is_empty(), "the case expects nothing")?;
        Ok(case)
    }

    fn check(&self) -> Result {
        let own = self.optimize(&self.text, &[])?;
        let mut outputs = vec![own.clone()];
        for cost in ["speed", "size", "count"] {
            outputs.push(self.optimize(&self.text, &["--cost", cost])?);
        }
        outputs.sort();
        outputs.dedup();
        for output in &outputs {
            self.check_is_correct(output).map_err(|failed| format!("{}\n{output}", failed.message().unwrap()))?;
        }
        if let Some((key, value)) = self.unmet(&own) {
            return Err(format!("`{key}: {value}` is not met by\n{own}").into());
        }
        if let Some(reason) = &self.because {
            let tempted = self.optimize(&self.text.replace(reason, ""), &[])?;
            require(self.unmet(&tempted).is_some(), format!("it passes without `{reason}`"))?;
        }
        self.check_needs()?;
        self.check_debug_information_changes_nothing()
    }

    /// Runs phisat with the case's flags, less an option that `extra` gives anew.
    fn optimize(&self, text: &str, extra: &[&str]) -> Result<String> {
        let mut flags = self.flags.clone();
        if let Some(at) = flags.iter().position(|flag| Some(&flag.as_str()) == extra.first()) {
            flags.drain(at..at + 2);
        }
        let mut phisat = Command::new(env!("CARGO_BIN_EXE_phisat"));
        let (output, messages) =
            run(phisat.args(["opt", "-", "--strict", "--threads=1"]).args(flags).args(extra), text)?;
        require(!messages.contains("budget"), messages)?;
        Ok(output)
    }

    fn llvm(&self, passes: &str, text: &str) -> Result<String> {
        let (output, warnings) = run(Command::new(format!("opt-{}", self.llvm)).args(["-S", passes]), text)?;
        // Of broken debug information, `opt` only warns.
        require(warnings.is_empty(), warnings)?;
        Ok(output)
    }

    fn check_is_correct(&self, output: &str) -> Result {
        self.llvm("-passes=verify", output)?;
        let contexts = [&Context::new(&self.text), &Context::new(output)];
        let options =
            ValidateOptions { modules: Some(contexts), solver: Some(&SOLVER), bound: 2, ..Default::default() };
        let (old, new) = (Module::parse(self.text.as_bytes())?, Module::parse(output.as_bytes())?);
        for index in 0..old.definitions().len() {
            let (before, after) = (old.function(index)?, new.function(index)?);
            require(is_reducible(&after) || !is_reducible(&before), "a loop has become irreducible")?;
            if before.to_string() != after.to_string() {
                let verdict = validate(&before, &after, &options);
                require(!matches!(verdict, Verdict::Refuted(_)), verdict)?;
            }
        }
        Ok(())
    }

    /// The first expectation that an output does not meet.
    fn unmet(&self, output: &str) -> Option<&(String, String)> {
        let code = output.lines().filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n");
        let has = |parts: &str| parts.split(" ... ").try_fold(&code[..], |rest, part| Some(rest.split_once(part)?.1));
        self.expectations.iter().find(|(key, value)| match key.as_str() {
            "count" => !is_within(value, &opcodes(output)),
            _ => has(value).is_some() != (key == "has"),
        })
    }

    /// Without the rules that it names the case fails, and without any rules nothing happens.
    fn check_needs(&self) -> Result {
        if self.needs.is_empty() {
            return Ok(());
        }
        let folder = tempfile::tempdir()?;
        let optimize = || self.optimize(&self.text, &["--rules", folder.path().to_str().unwrap()]);
        require(optimize()? == self.text, "it changes without any rules")?;
        let shipped = Rules::shipped();
        let is_named = |rule: &RuleInfo, name: &String| rule.name == *name || rule.file.with_extension("") == **name;
        for name in &self.needs {
            require(shipped.list().iter().any(|rule| is_named(rule, name)), format!("no rule or file is `{name}`"))?;
        }
        let needed = shipped.filter(|rule| self.needs.iter().any(|name| is_named(rule, name)));
        for (file, text) in Rules::shipped_files() {
            let rest = needed.list().iter().fold(text.to_owned(), |text, rule| text.replace(&rule.text, ""));
            fs::write(folder.path().join(file), rest)?;
        }
        require(self.unmet(&optimize()?).is_some(), format!("it passes without {}", self.needs.join(", ")))
    }

    /// LLVM gives each value a debug record, and the code has to come out as it does without those.
    fn check_debug_information_changes_nothing(&self) -> Result {
        if self.text.contains("!dbg") {
            return Ok(());
        }
        let described = self.llvm("-passes=debugify", &self.text)?;
        let plain: String = described.split_inclusive('\n').filter(|line| !is_debug_record(line)).collect();
        let (described, plain) = (self.optimize(&described, &[])?, self.optimize(&plain, &[])?);
        self.llvm("-passes=verify", &described)?;
        require(instructions(&described) == instructions(&plain), format!("records turn\n{plain}\ninto\n{described}"))
    }
}

fn require(holds: bool, complaint: impl std::fmt::Display) -> Result {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

/// The standard output and standard error of a command that succeeds on this input.
fn run(command: &mut Command, input: &str) -> Result<(String, String)> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    let done = command.stdin(file).output().map_err(|cause| format!("cannot run {command:?}: {cause}"))?;
    let (output, messages) = (String::from_utf8(done.stdout)?, String::from_utf8(done.stderr)?);
    require(done.status.success(), format!("{command:?}: {}\n{messages}", done.status))?;
    Ok((output, messages))
}

fn is_reducible(func: &Function) -> bool {
    Cfg::new(func).is_reducible(func)
}

fn is_debug_record(line: &str) -> bool {
    line.contains("#dbg_") || line.contains("call void @llvm.dbg.")
}

/// The indented lines of a module, which are those of its instructions, less their metadata.
fn instructions(module: &str) -> Vec<&str> {
    let lines = module.lines().filter(|line| line.starts_with(' ') && !is_debug_record(line));
    lines.map(|line| line.split(", !").next().unwrap()).collect()
}

/// The opcode of each instruction, with `jump` for a `br` without a condition.
fn opcodes(module: &str) -> Vec<&str> {
    let mut opcodes = Vec::new();
    for line in instructions(module).into_iter().filter(|line| !line.starts_with("   ") && line.trim() != "]") {
        let words: Vec<&str> = line.split_whitespace().collect();
        opcodes.push(match if words.get(1) == Some(&"=") { &words[2..] } else { &words[..] } {
            ["br", "label", ..] => "jump",
            [_, "call", ..] => "call",
            rest => rest[0],
        });
    }
    opcodes
}

/// Whether opcodes keep a bound such as `phi=1`, `br<=2` or `total>=3`.
fn is_within(bound: &str, opcodes: &[&str]) -> bool {
    let (left, limit) = bound.split_once('=').expect("a count looks like `phi=1`");
    let (name, limit) = (left.trim_end_matches(['<', '>']), limit.parse().expect("a count ends in a number"));
    let count = opcodes.iter().filter(|&&opcode| name == "total" || name == opcode).count();
    match &left[name.len()..] {
        "<" => count <= limit,
        ">" => count >= limit,
        _ => count == limit,
    }
}
