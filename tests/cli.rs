//! `phisat opt` as a user meets it.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

const TOUR: &str = include_str!("../examples/tour.ll");
const PRECIOUS: &str = "what was there before\n";

/// A scratch folder with the tour as `in.ll`, and an `out.ll` that must not be lost.
struct Folder(TempDir);

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("in.ll", TOUR);
        folder.write("out.ll", PRECIOUS);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn has_temporary_file(&self) -> bool {
        fs::read_dir(self.0.path()).unwrap().any(|entry| entry.unwrap().file_name().as_encoded_bytes()[0] == b'.')
    }

    /// Starts a line of shell, in which `phisat` is the one under test.
    fn start(&self, line: &str) -> Child {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_phisat"));
        let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(self.0.path()).env("PATH", path).env_remove("RUST_LOG");
        shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, line: &str) -> Run {
        let done = self.start(line).wait_with_output().unwrap();
        let [stdout, stderr] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked"), "{line}: {stderr}");
        Run { code: done.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, Some(0), "{line}: {}", run.stderr);
        assert!(!self.has_temporary_file());
        run
    }

    /// Checks that a line fails with a message that has all these parts, and loses nothing.
    #[track_caller]
    fn fails(&self, line: &str, code: i32, parts: &[&str]) {
        let run = self.run(line);
        assert_eq!((run.code, &run.stdout[..]), (Some(code), ""), "{line}: {}", run.stderr);
        assert!(parts.iter().all(|part| run.stderr.contains(part)), "{line}: expected {parts:?} in {}", run.stderr);
        assert_eq!(self.read("out.ll"), PRECIOUS);
        assert!(!self.has_temporary_file());
    }

    fn optimized_tour(&self) -> String {
        let output = self.succeeds("phisat opt in.ll --strict").stdout;
        assert!(!output.contains("icmp slt"), "{output}");
        output
    }
}

/// The tour with a long comment, which takes a while to write.
fn padded_tour(bytes: usize) -> String {
    format!("{TOUR};{}\n", "-".repeat(bytes))
}

#[test]
fn files_and_streams_give_the_same_result() {
    let folder = Folder::new();
    let expected = folder.optimized_tour();
    assert_eq!(folder.succeeds("phisat opt - -o - < in.ll").stdout, expected);
    assert_eq!(folder.succeeds("phisat opt in.ll -o /dev/stdout").stdout, expected);
    for name in ["out.ll", "new.ll", "in.ll"] {
        assert_eq!(folder.succeeds(&format!("phisat opt in.ll -o {name}")).stdout, "");
        assert_eq!(folder.read(name), expected);
    }
}

#[test]
fn the_summary_is_one_line_and_the_log_has_more() {
    let folder = Folder::new();
    let summary = folder.succeeds("phisat opt in.ll").stderr;
    assert!(summary.starts_with("in.ll: 2 of 2 functions improved") && summary.lines().count() == 1, "{summary}");
    assert!(folder.succeeds("RUST_LOG=phisat=debug phisat opt in.ll").stderr.contains("@scan: cost"));
}

#[test]
fn output_keeps_its_link_and_its_permissions() {
    let folder = Folder::new();
    symlink("out.ll", folder.path("link.ll")).unwrap();
    fs::set_permissions(folder.path("out.ll"), Permissions::from_mode(0o640)).unwrap();
    folder.succeeds("phisat opt in.ll -o link.ll");
    assert!(folder.path("link.ll").is_symlink());
    assert_eq!(folder.read("out.ll"), folder.optimized_tour());
    assert_eq!(fs::metadata(folder.path("out.ll")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_reader_of_the_old_output_never_sees_the_new() {
    let folder = Folder::new();
    let (mut old, mut seen) = (File::open(folder.path("out.ll")).unwrap(), String::new());
    folder.succeeds("phisat opt in.ll -o out.ll");
    old.read_to_string(&mut seen).unwrap();
    assert_eq!(seen, PRECIOUS);
}

#[test]
fn any_number_of_threads_writes_the_same_bytes() {
    // Each copy makes a new global, and those have to come out in order too.
    let case = include_str!("cases/cfg/switch-to-table.ll");
    let (head, function) = case.split_at(case.find("define").unwrap());
    let copies: String = (0..24).map(|index| function.replace("@f", &format!("@f{index}"))).collect();
    let folder = Folder::new();
    folder.write("in.ll", format!("{head}{copies}{}", &TOUR[TOUR.find("declare").unwrap()..]));
    let output = |threads| folder.succeeds(&format!("phisat opt in.ll --strict --threads {threads}")).stdout;
    let expected = output(1);
    assert_eq!(expected.matches("unnamed_addr constant").count(), 24);
    for threads in [2, 3, 16] {
        assert_eq!(output(threads), expected);
    }
}

#[test]
fn a_cost_file_decides() {
    let folder = Folder::new();
    folder.write("in.ll", include_str!("cases/cfg/speculate.ll"));
    for (dear, selects) in [("branch", true), ("select", false)] {
        folder
            .write("mine.toml", format!("\u{feff}format = 1\r\n[fixed]\r\ndefault = 1\r\nfree = 0\r\n{dear} = 50\r\n"));
        assert_eq!(folder.succeeds("phisat opt in.ll --cost mine.toml").stdout.contains("= select"), selects);
    }
    folder.write("mine.toml", "format = 1\n[fixed]\ndefault = 1\nselekt = 2\n");
    folder.fails("phisat opt in.ll -o out.ll --cost mine.toml", 2, &["mine.toml:4:1", "selekt"]);
}

#[test]
fn rules_can_be_left_out_or_replaced() {
    let folder = Folder::new();
    let without = folder.succeeds("phisat opt in.ll --without phi-of-ops --without op-of-phis.rules").stdout;
    assert_eq!(without.matches("= mul").count(), 2);
    folder.write("none/notes.txt", "");
    let run = folder.succeeds("phisat opt in.ll --rules none");
    assert_eq!(run.stdout, TOUR);
    assert!(run.stderr.contains("warning: there are no rules"), "{}", run.stderr);
    folder.write("typo/a.rules", "\n(rule r (ad ?x 0) = ?x)");
    folder.fails("phisat opt in.ll -o out.ll --rules typo", 2, &["a.rules:2:10", "^^", "did you mean `add`?"]);
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for (arguments, part) in [
        ("", "<IN>"),
        ("in.ll --fast", "--fast"),
        ("in.ll --cost sise", "speed, size, count or a file"),
        ("in.ll --threads 0", "--threads"),
        ("in.ll --threads 100000", "1..=1024"),
        ("in.ll --extractor best", "greedy"),
        ("in.ll --rules missing", "cannot read missing"),
        ("in.ll --without nothing", "no rule or rule file named `nothing`"),
        ("missing.ll", "cannot read missing.ll"),
        (".", "cannot read ."),
    ] {
        folder.fails(&format!("phisat opt {arguments} -o out.ll"), 2, &[part]);
    }
}

/// Each rule is wrong only at a width that no check of the rule alone would try.
#[test]
fn a_failed_function_is_kept_or_stops_a_strict_run() {
    let odd = "define i77 @odd(i77 %x) {\n  %r = mul i77 %x, 3\n  ret i77 %r\n}\n";
    for (rule, flags, reason) in
        [("(mul ?x #k) => ?x", "--validate", "refuted"), ("(ret ?x) => (ret)", "", "the result is invalid")]
    {
        let folder = Folder::new();
        folder.write("in.ll", format!("{odd}define i8 @fine(i8 %x) {{ %r = add i8 %x, 0  ret i8 %r }}\n"));
        folder.write("a.rules", format!("(rule right (add ?x 0) = ?x) (rule wrong {rule} :if (eq (width ?x) 77))"));
        let line = format!("phisat opt in.ll --rules a.rules {flags}");
        folder.fails(&format!("{line} --strict -o out.ll"), 1, &["error: @odd", reason]);
        let run = folder.succeeds(&line);
        assert!(
            run.stderr.contains("warning: @odd is kept as it was") && run.stderr.contains(reason),
            "{}",
            run.stderr
        );
        assert!(run.stdout.starts_with(odd) && run.stdout.contains("ret i8 %x"), "{}", run.stdout);
    }
}

#[test]
fn rules_that_never_settle_are_named_and_do_no_harm() {
    let folder = Folder::new();
    folder.write(
        "a.rules",
        "(rule restless-to (br ?c ?t ?f) => (switch ?c ?f (case true ?t)))
         (rule restless-fro (switch ?c ?f (case true ?t)) => (br ?c ?t ?f))",
    );
    let messages = folder.succeeds("phisat opt in.ll --rules a.rules --strict -o out.ll").stderr;
    assert!(messages.contains("warning: @scan: budget spent, mostly by rule `restless-"), "{messages}");
    folder.succeeds("opt-22 -passes=verify -disable-output out.ll && phisat verify in.ll out.ll");
}

#[test]
fn malformed_input_is_located() {
    let folder = Folder::new();
    let function = |body: &str| format!("define i8 @f(i1 %c, i8 %x) {{\n{body}\n}}\n").into_bytes();
    let skipped = "br i1 %c, label %a, label %b\na:\n%y = add i8 %x, 1\nbr label %b\nb:\nret i8 %y";
    for (text, parts) in [
        (b"define i8 @f(i8 %x) {\n  %y = add i8 %x,".to_vec(), ["in.ll:", "end"]),
        (function("ret i8 %y"), ["in.ll:2:8", "`%y`"]),
        (function("%y = add i8 %x, %c\nret i8 %y"), ["in.ll:2:17", "`i1`"]),
        (function(skipped), ["in.ll:7:1", "not defined on every path"]),
        (b"BC\xc0\xde\x35\x14\0\0".to_vec(), ["in.ll", "bitcode"]),
        ((0..4096u32).map(|index| (index * 167 + 200) as u8).collect(), ["in.ll:1:1", "error"]),
    ] {
        folder.write("in.ll", &text);
        folder.fails("phisat opt in.ll -o out.ll", 2, &parts);
        folder.fails("phisat opt in.ll -o in.ll", 2, &parts);
        assert_eq!(fs::read(folder.path("in.ll")).unwrap(), text);
    }
    folder.fails("echo define | phisat opt -", 2, &["<stdin>:"]);
}

#[test]
fn an_empty_file_is_an_empty_module_and_is_called_so() {
    let run = Folder::new().succeeds(": > in.ll && phisat opt in.ll");
    assert!(run.stdout.is_empty() && run.stderr.contains("in.ll: it defines no functions"), "{}", run.stderr);
}

#[test]
fn input_beyond_a_limit_is_refused() {
    let folder = Folder::new();
    // The file is sparse, and reading it would take more memory than the shell allows.
    File::create(folder.path("in.ll")).unwrap().set_len((2 << 30) + 1).unwrap();
    folder.fails("ulimit -d 1500000; phisat opt in.ll -o out.ll", 2, &["cannot read in.ll", "limit of 2 GiB"]);
    let ty = format!("{}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    folder.write("in.ll", format!("define void @f({ty} %x) {{ ret void }}"));
    folder.fails("phisat opt in.ll -o out.ll", 2, &["in.ll:1:", "256"]);
}

#[test]
fn an_unwritable_output_is_named() {
    let folder = Folder::new();
    fs::create_dir(folder.path("folder")).unwrap();
    for name in ["missing/out.ll", "folder", "in.ll/out.ll"] {
        folder.fails(&format!("phisat opt in.ll -o {name}"), 2, &[&format!("cannot write {name}")]);
    }
    // A limit on the size of files stands in for a disk that fills up halfway.
    folder.write("in.ll", padded_tour(1 << 20));
    folder.fails("trap '' XFSZ; ulimit -f 64; phisat opt in.ll -o out.ll", 2, &["cannot write out.ll"]);
    fs::set_permissions(folder.path("out.ll"), Permissions::from_mode(0o444)).unwrap();
    let is_root = File::options().append(true).open(folder.path("out.ll")).is_ok();
    if !is_root {
        folder.fails("phisat opt in.ll -o out.ll", 2, &["cannot write out.ll"]);
    }
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let folder = Folder::new();
    folder.write("in.ll", padded_tour(1 << 20));
    let run = folder.run("{ phisat opt in.ll; echo \"exit $?\" >&2; } | true");
    assert!(
        run.stderr.starts_with("error: cannot write <stdout>") && run.stderr.ends_with("exit 2\n"),
        "{}",
        run.stderr
    );
    // Nobody may be listening to the summary either.
    let mut child = folder.start("exec phisat opt in.ll -o out.ll");
    drop(child.stderr.take());
    assert!(child.wait().unwrap().success());
    assert!(folder.read("out.ll").starts_with(&folder.optimized_tour()));
}

#[test]
fn ctrl_c_during_the_write_leaves_the_output_and_nothing_else() {
    let folder = Folder::new();
    folder.write("in.ll", padded_tour(32 << 20));
    // The write may be over before the signal lands, and must then be complete.
    let is_caught_in_time = |_| {
        folder.write("out.ll", PRECIOUS);
        let mut child = folder.start("exec phisat opt in.ll -o out.ll");
        while !folder.has_temporary_file() {
            if child.try_wait().unwrap().is_some() {
                return false;
            }
        }
        // SAFETY: the child has not been reaped, so its id is still its own.
        unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
        let (status, output) = (child.wait().unwrap(), folder.read("out.ll"));
        assert!(!folder.has_temporary_file());
        assert!(if output == PRECIOUS { status.signal() == Some(libc::SIGINT) } else { output.len() > 32 << 20 });
        output == PRECIOUS
    };
    assert!((0..20).any(is_caught_in_time));
}

/// The text of each block of a page that is fenced as this language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Building, installing and testing are what runs this test, and are left out.
#[test]
fn the_commands_of_the_readme_work_and_give_what_it_shows() {
    let (readme, folder) = (include_str!("../README.md"), Folder::new());
    folder.write("examples/tour.ll", TOUR);
    let lines = blocks(readme, "sh").flat_map(str::lines).map(|line| line.replace("cargo run --release --", "phisat"));
    let lines: Vec<String> = lines.filter(|line| line.starts_with("phisat")).collect();
    assert!(lines.len() > 1);
    let printed: String = lines.iter().map(|line| folder.succeeds(line).stdout).collect();
    let [before, after] = blocks(readme, "llvm").collect::<Vec<_>>()[..] else { panic!("expected two listings") };
    assert!(TOUR.contains(before) && printed.contains(after), "{printed}");
}
