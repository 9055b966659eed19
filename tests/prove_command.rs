//! `phisat prove`, and the quick check behind `--rules`, as a user runs them.
#![cfg(feature = "cli")]

use std::fs;
use std::process::Command;

const RIGHT: &str = "(rule twice (add ?x ?x) = (shl ?x 1))\n";
const WRONG: &str = "\n;; Twice is not always the same.\n(rule double (mul ?x 2) => (add ?x ?x))\n";
const BEYOND: &str = "(rule skip (load ?m ?q) => (load (last-write ?m) ?q))\n";

/// The exit code, output and errors of a command in a folder with `my.rules` and `in.ll`.
fn run(rules: &str, has_z3: bool, arguments: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my.rules"), rules).unwrap();
    fs::write(folder.path().join("in.ll"), "define void @f() {\n  ret void\n}\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_phisat"));
    if !has_z3 {
        command.env("PATH", folder.path());
    }
    let output = command.current_dir(&folder).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn it_says_what_it_did() {
    let (code, output, _) = run(RIGHT, true, "prove my.rules -v");
    assert_eq!(code, 0);
    assert!(
        output.starts_with("my.rules:1: rule `twice` is proved at i1, i8, i16, i32, i64, i128\nProved with z3"),
        "{output}"
    );
    for (has_z3, arguments) in [(false, "prove my.rules -v"), (true, "prove my.rules -v --quick")] {
        let (code, output, _) = run(RIGHT, has_z3, arguments);
        assert_eq!((code, output.contains("z3 is not on PATH")), (0, !has_z3));
        assert!(output.contains("checked exhaustively at i1, i2, i3, i4") && !output.contains("roved"), "{output}");
    }
}

#[test]
fn a_wrong_rule_gets_the_counterexample_in_the_manual() {
    let (code, output, _) = run(WRONG, true, "prove my.rules");
    assert_eq!(code, 1);
    assert!(output.starts_with("my.rules:3: rule `double` is wrong\n"), "{output}");
    assert!(include_str!("../docs/prove.md").contains(&output), "{output}");
}

#[test]
fn a_rule_out_of_reach_is_not_counted_as_proved() {
    let (code, output, _) = run(BEYOND, true, "prove .");
    assert_eq!(code, 0);
    assert!(output.contains("rule `skip` is out of the prover's reach") && output.contains("\n0 proved"), "{output}");
}

#[test]
fn only_picks_rules() {
    let both = format!("{RIGHT}{WRONG}");
    let codes = ["twice", "double", "my", "twice --only double", "nothing"];
    assert_eq!(codes.map(|name| run(&both, false, &format!("prove my.rules --only {name}")).0), [0, 1, 1, 1, 2]);
}

#[test]
fn no_rules_are_no_proof() {
    assert_eq!(
        [run("", false, "prove .").0, run("(rule", false, "prove .").0, run("", false, "prove missing").0],
        [2; 3]
    );
}

#[test]
fn changed_rules_are_checked_before_use() {
    let (code, output, errors) = run(WRONG, false, "opt in.ll --rules my.rules");
    assert_eq!((code, &*output), (2, ""));
    assert!(errors.starts_with("error: my.rules:3: rule `double` is wrong"), "{errors}");
    assert_eq!(run(WRONG, false, "opt in.ll --rules my.rules --without double").0, 0);

    let (code, _, errors) = run(BEYOND, false, "opt in.ll --rules my.rules");
    assert!(code == 0 && errors.starts_with("warning: my.rules:1: rule `skip` is out of"), "{errors}");

    let shipped: String = phisat::Rules::shipped_files().iter().map(|file| file.1.replace('\n', "\r\n")).collect();
    let (code, _, errors) = run(&(shipped + RIGHT), false, "opt in.ll --rules my.rules");
    assert!(code == 0 && !errors.contains("warning"), "{errors}");
}
