//! `phisat verify` and `phisat opt --validate` as a user runs them.

#![cfg(feature = "cli")]

use std::path::Path;
use std::process::Command;

/// The exit code and all output of the command, run in a folder with these files.
fn phisat(files: &[(&str, &str)], arguments: &[&str], path: Option<&Path>) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_phisat"));
    let output = command.args(arguments).envs(path.map(|path| ("PATH", path))).current_dir(&folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn function(name: &str, operation: &str) -> String {
    format!("define i8 @{name}(i8 noundef %x) {{\n  %r = {operation}\n  ret i8 %r\n}}\n")
}

#[test]
fn the_exit_code_is_the_worst_verdict() {
    let before = function("f", "mul i8 %x, 2") + &function("g", "add i8 %x, 1");
    let same = function("g", "add i8 %x, 1");
    for (after, code, line) in [
        (function("f", "shl i8 %x, 1") + &same, 0, "1 unchanged, 1 proved,"),
        (function("f", "shl i8 %x, 2") + &same, 1, "@f: refuted: AFTER returns i8 "),
        (function("f", "shl i8 %x, 1"), 3, "@g: undecided: b.ll does not define it"),
        (function("f", "shl i8 %y, 1") + &same, 2, "b.ll:2:"),
    ] {
        let (found, output) = phisat(&[("a.ll", &before), ("b.ll", &after)], &["verify", "a.ll", "b.ll"], None);
        assert!(found == code && output.contains(line), "{found}: {output}");
    }
}

#[test]
fn the_same_body_in_other_surroundings_is_checked() {
    let module = |value| format!("@c = constant i8 {value}\n{}", function("f", "load i8, ptr @c"));
    let (code, output) = phisat(&[("a.ll", &module(1)), ("b.ll", &module(2))], &["verify", "a.ll", "b.ll"], None);
    assert!(code == 3 && output.contains("the modules define `@c` differently"), "{output}");
}

#[test]
fn one_file_holds_pairs() {
    let pair = format!("\u{feff}{}{}", function("src1", "mul i8 %x, 2"), function("tgt1", "add i8 %x, %x"));
    let (code, output) = phisat(&[("p.ll", &pair.replace('\n', " ; {\r\n"))], &["verify", "p.ll"], None);
    assert!(code == 0 && output.starts_with("@tgt1: holds\n"), "{output}");
    let (code, output) = phisat(&[("p.ll", &function("f", "mul i8 %x, 2"))], &["verify", "p.ll"], None);
    assert!(code == 2 && output.contains("no pair of @src and @tgt"), "{output}");
}

#[test]
fn without_z3_it_refutes_or_is_undecided() {
    let empty = tempfile::tempdir().unwrap();
    for (operation, code) in [("shl i8 %x, 1", 3), ("shl i8 %x, 2", 1)] {
        let pair = function("src", "mul i8 %x, 2") + &function("tgt", operation);
        let (found, output) = phisat(&[("p.ll", &pair)], &["verify", "p.ll"], Some(empty.path()));
        assert!(found == code && output.contains("z3 is not on PATH"), "{found}: {output}");
    }
}

#[test]
fn opt_validates_what_it_changes() {
    let text = function("f", "add i8 %x, 0") + &function("g", "add i8 %x, 1");
    let (code, output) = phisat(&[("a.ll", &text)], &["opt", "--validate", "--strict", "a.ll"], None);
    assert!(code == 0 && output.contains("ret i8 %x") && output.contains("1 unchanged, 1 proved,"), "{output}");
}

#[test]
fn opt_keeps_the_original_of_what_is_refuted() {
    // The rule applies at one odd width only, so it passes the checks of rules.
    let rule = "(rule wrong (eq ?x #k) = 0 :if (eq (width ?x) 61))";
    let text = "define i1 @f(i61 %x) {\n  %r = icmp eq i61 %x, 123456789012\n  ret i1 %r\n}\n";
    let files = [("a.ll", text), ("wrong.rules", rule)];
    let (code, output) = phisat(&files, &["opt", "--rules", ".", "--validate", "a.ll"], None);
    assert!(code == 0 && output.starts_with(text), "{output}");
    assert!(output.contains("@f is kept as it was: its result is refuted"), "{output}");
    assert_eq!(phisat(&files, &["opt", "--rules", ".", "--validate", "--strict", "a.ll"], None).0, 1);
}
