//! A quick run of each fuzzer, and checks that they find what is wrong.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

struct Run {
    code: Option<i32>,
    output: String,
    faults: TempDir,
}

impl Run {
    fn new(words: &str, paths: &[impl AsRef<Path>]) -> Run {
        let faults = TempDir::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_phisat-fuzz"));
        command.args(words.split(' ')).args(paths.iter().map(AsRef::as_ref)).arg("--out").arg(faults.path());
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Run { code: output.status.code(), output: text, faults }
    }

    fn clean(words: &str, paths: &[&Path]) -> Run {
        let run = Run::new(words, paths);
        assert_eq!(run.code, Some(0), "`phisat-fuzz {words}`:\n{}\n{}", run.output, run.saved().concat());
        run
    }

    /// A run with one rule and no other.
    fn with_rule(words: &str, rule: &str) -> Run {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("wrong.rules"), rule).unwrap();
        Run::new(&format!("generated --threads 1 --max-faults 1 {words} --rules"), &[folder.path()])
    }

    /// The number that the summary gives for something.
    fn count(&self, what: &str) -> u64 {
        let number = |line: &str| line.strip_suffix(what)?.trim().parse().ok();
        self.output.lines().find_map(number).unwrap_or_else(|| panic!("no count of {what}:\n{}", self.output))
    }

    fn saved(&self) -> Vec<String> {
        let read = |entry: fs::DirEntry| String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        fs::read_dir(self.faults.path()).unwrap().flatten().map(read).collect()
    }
}

#[test]
fn generated_functions_stay_correct() {
    let run = Run::clean("generated --count 1500", &[]);
    assert!(run.count("rewrites") > 5000);
    assert!(2 * run.count("sampled runs free of undefined behaviour") > run.count("sampled runs"));
}

#[test]
fn llvm_agrees() {
    assert!(Run::clean("generated --seed 2048 --count 256 --llvm", &[]).count("runs compared by lli") > 200);
}

#[test]
fn z3_agrees() {
    assert!(Run::clean("generated --seed 4096 --count 12 --z3", &[]).count("proved by z3") > 0);
}

#[test]
fn old_faults_stay_away_under_any_settings() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases/regressions");
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let files: Vec<&Path> = files.iter().map(AsRef::as_ref).collect();
    assert!(Run::clean(&format!("generated --count {}", 64 * files.len()), &files).count("rewrites") > 0);
}

#[test]
fn csmith_programs_keep_their_checksums() {
    assert!(Run::clean("csmith --count 18", &[]).count("checksums compared") > 12);
}

#[test]
fn mutated_modules_do_no_harm() {
    assert!(Run::clean("reader --count 3000", &[]).count("accepted") > 100);
}

#[test]
fn mutated_rules_do_no_harm() {
    assert!(Run::clean("rules --count 300 --pool 200", &[]).count("runs in which the mutant fired") > 20);
}

#[test]
fn a_wrong_rule_is_found_named_and_shrunk() {
    let run = Run::with_rule("--count 2000", "(rule thaw (freeze ?x) => ?x)");
    assert_eq!(run.code, Some(1), "{}", run.output);
    let saved = &run.saved()[0];
    assert!(saved.starts_with("; what: refuted") && saved.contains("; rules: thaw\n"), "{saved}");
    assert!(phisat::llvm::parse_function(saved).unwrap().instruction_count() <= 5, "{saved}");
}

#[test]
fn lli_finds_a_wrong_rule_without_the_validator() {
    let run = Run::with_rule("--seed 0 --count 128 --trials 0 --llvm", "(rule forget (umin ?x _) => (not ?x))");
    assert!(run.output.contains("lli prints another checksum [forget]"), "{}", run.output);
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let counts =
        |threads| Run::clean(&format!("generated --seed 100 --count 200 --threads {threads}"), &[]).count("rewrites");
    assert_eq!(counts(1), counts(2));
}
