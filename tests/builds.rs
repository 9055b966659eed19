//! `phisat cc` and `phisat c++` beside clang itself, and bitcode as input.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// Clang 22 misses that `i` and `j` stay equal.
const SOURCE: &str = "#include \"step.h\"
int step(int x, int y) { int i = x, j = x; while (next() > i) { i = i * y + 1; j = j * y + 1; } return i - j + 7; }
int sum(int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s += p[i] > 3 ? p[i] : next(); return s; }
";
const MAIN: &str = "#include \"step.h\"\nint next(void) { return 5; }\nint main(void) { return step(3, 6); }\n";
const THROWER: &str = "#include <stdio.h>
struct Base { virtual int f() { return 1; } virtual ~Base() { puts(\"gone\"); } };
int main(int count, char **) { try { Base base; if (count) throw 7; } catch (int x) { return x; } }
";
const TOUR: &str = include_str!("../examples/tour.ll");
const NO_RULES: &str = "PHISAT_FLAGS='--rules none' phisat";

struct Project(TempDir);

#[derive(Debug, PartialEq)]
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new() -> Project {
        let project = Project(TempDir::new().unwrap());
        for folder in ["none", "tmp"] {
            fs::create_dir(project.0.path().join(folder)).unwrap();
        }
        for (name, text) in [
            ("step.h", "int next(void); int step(int, int);\n"),
            ("step.c", SOURCE),
            ("main.c", MAIN),
            ("throw.cpp", THROWER),
            ("warn.c", "int f(int unused) { int x; return 1; }\n"),
            ("bad.c", "int f(void) { return y; }\n"),
            ("data.S", "#define N 3\n.data\n.long N\n.section .note.GNU-stack,\"\",@progbits\n"),
            ("tour.ll", TOUR),
        ] {
            project.write(name, text);
        }
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// Runs a line of shell, in which `phisat` is the one under test. It must leave no temporary file.
    fn run(&self, line: &str) -> Run {
        let (folder, temporary) =
            (Path::new(env!("CARGO_BIN_EXE_phisat")).parent().unwrap(), self.0.path().join("tmp"));
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(self.0.path()).stdin(Stdio::null());
        shell.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        shell.env("PHISAT_CLANG", "clang-22").env("TMPDIR", &temporary);
        let done =
            shell.env_remove("PHISAT_FLAGS").env_remove("PHISAT_LLVM_DIS").env_remove("RUST_LOG").output().unwrap();
        assert_eq!(fs::read_dir(temporary).unwrap().count(), 0, "{line}");
        let [stdout, stderr] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let stderr = stderr.split_inclusive('\n').filter(|line| !line.contains("there are no rules")).collect();
        Run { code: done.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn output(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.code, Some(0), "{line}: {}", run.stderr);
        run.stdout
    }

    #[track_caller]
    fn fails(&self, line: &str, code: i32, part: &str) {
        let run = self.run(line);
        assert!(run.code == Some(code) && run.stderr.contains(part), "{line}: {run:?}");
    }

    /// What a line prints, and the files that it makes, which are then removed.
    fn effects(&self, line: &str) -> (Run, BTreeMap<String, Vec<u8>>) {
        let names = || fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        let before: Vec<_> = names().collect();
        let run = self.run(line);
        let take = |path: std::path::PathBuf| {
            let bytes = fs::read(&path).unwrap();
            fs::remove_file(&path).unwrap();
            (path.display().to_string(), bytes)
        };
        (run, names().filter(|path| !before.contains(path)).map(take).collect())
    }

    /// Checks that a line with `$CC` in it has the same effects with clang and with phisat without rules.
    #[track_caller]
    fn agrees(&self, line: &str, code: i32) {
        let [theirs, ours] = ["clang-22", &format!("{NO_RULES} cc")].map(|cc| self.effects(&line.replace("$CC", cc)));
        assert_eq!(theirs.0.code, Some(code), "{line}: {}", theirs.0.stderr);
        assert_eq!(ours.0, theirs.0, "{line}");
        assert!(ours.1 == theirs.1, "{line}: {:?} differ from {:?}", ours.1.keys(), theirs.1.keys());
    }
}

#[test]
fn without_rules_the_files_are_clangs_own() {
    let project = Project::new();
    project.write("words", "-O2 -c 'step.c' -o \"a b.o\"");
    for line in [
        "$CC -O2 -g -gsplit-dwarf -frecord-command-line -MD -MP -c step.c",
        "$CC -O1 -fsanitize=address --coverage -c step.c",
        "$CC -Oz --target=riscv32 -c step.c",
        "$CC -O3 -S -fno-verbose-asm step.c -o -",
        "$CC -O2 -S -emit-llvm step.c",
        "$CC -O2 -fsjlj-exceptions -MJ entry.json -c throw.cpp",
        "echo 'int f(_Atomic int *p) { return ++*p; }' | $CC -O2 --target=armv7a-none-eabi -mthread-model single -xc -c -",
        "$CC -O2 -Werror step.c main.c data.S -o app",
        "$CC @words",
        "$CC -O2 -xc -c - -o \"$(printf 'odd $\"\\\\\\n \"\\377.o')\" < step.c",
        "$CC -O2 -E step.c",
        "$CC --version",
    ] {
        project.agrees(line, 0);
    }
}

#[test]
fn diagnostics_and_exit_codes_are_clangs_own() {
    let project = Project::new();
    project.agrees("$CC -O2 -Wall -Wnonsense --serialize-diagnostics warn.dia -c warn.c", 0);
    project.agrees("$CC -O2 -Wall -Werror -fcolor-diagnostics -c warn.c", 1);
    project.agrees("$CC -O2 -L. -c main.c", 0);
    project.agrees("echo old > bad.o; $CC -O2 -c bad.c main.c", 1);
    project.agrees("$CC -O2 bad.c warn.c -Wall -o app", 1);
    project.agrees("$CC -O2 -c missing.c main.c", 1);
    project.agrees("$CC -O2 -### -c main.c", 0);
    project.fails("phisat cc -O2 main.c", 1, "undefined reference to `step'");
    // CMake learns the include folders from this.
    let verbose = project.run("phisat cc -O2 -v -c main.c").stderr;
    assert_eq!(verbose.matches("#include <...> search starts here:").count(), 1, "{verbose}");
}

#[test]
fn the_cost_model_follows_the_level_unless_the_flags_name_one() {
    let project = Project::new();
    let cost = |flags: &str, level: &str| {
        let line = format!("RUST_LOG=phisat=debug PHISAT_FLAGS='{flags}' phisat cc {level} -c tour.ll -w 2>&1");
        project.output(&line)
    };
    let [speed, size] = ["--threads 1 --cost speed", "--threads 1 --cost size"].map(|flags| cost(flags, "-O2"));
    assert_ne!(speed, size);
    assert_eq!(cost("--threads 1", "-Oz -O2"), speed);
    assert_eq!(cost("--threads 1", "-Oz"), cost("--threads 1 --cost size", "-Oz"));
    assert_ne!(cost("--threads 1", "-Os"), cost("--threads 1 --cost speed", "-Os"));
    assert_eq!(cost("", "-O0"), "");
}

#[test]
fn the_object_is_made_from_phisats_result() {
    let project = Project::new();
    let code = |compiler: &str| project.output(&format!("{compiler} -O2 -S -fno-verbose-asm step.c -o -"));
    let by_hand = project.output(
        "clang-22 -O2 -S -emit-llvm step.c -o - | phisat opt - |
         clang-22 -O2 -S -fno-verbose-asm -Xclang -disable-llvm-passes -x ir - -o -",
    );
    assert_eq!(code("phisat cc"), by_hand);
    assert_ne!(code("clang-22"), by_hand);
}

#[test]
fn programs_run() {
    let project = Project::new();
    let run = project.run("PHISAT_FLAGS=--strict phisat c++ -O2 -g throw.cpp -o app && ./app");
    assert_eq!(run, Run { code: Some(7), stdout: "gone\n".into(), stderr: String::new() });
    assert_eq!(project.run("phisat cc -Oz -flto -fuse-ld=lld step.c main.c -o app && ./app").code, Some(7));
}

#[test]
fn a_module_for_link_time_optimization_has_its_summary_and_is_instrumented_once() {
    let project = Project::new();
    for flags in ["-flto", "-flto=thin -fsanitize=address"] {
        let [theirs, ours] = ["clang-22", &format!("{NO_RULES} cc")].map(|compiler| {
            project.output(&format!("{compiler} -O2 {flags} -c throw.cpp && llvm-dis-22 < throw.o | grep -v '^^0 '"))
        });
        assert!(ours.contains("= gv: (name: \"main\""), "{ours}");
        assert_eq!(ours, theirs);
    }
}

#[test]
fn a_response_file_may_be_longer_than_a_command_line() {
    let project = Project::new();
    project.write("words", format!("-DLONG={}", "x".repeat(200_000)));
    project.agrees("$CC -O2 @words -c main.c", 0);
}

#[test]
fn bad_settings_are_named() {
    let project = Project::new();
    project.fails("PHISAT_CLANG=no-clang phisat cc -c main.c", 2, "cannot run no-clang");
    project.fails("P=$(command -v phisat); PHISAT_CLANG= PATH=none $P cc -c main.c", 2, "no clang on PATH");
    project.fails("PHISAT_FLAGS=--cots phisat cc -O2 -c main.c", 2, "in PHISAT_FLAGS: unexpected argument '--cots'");
    project.fails("PHISAT_FLAGS='-o x' phisat cc -O2 -c main.c", 2, "in PHISAT_FLAGS");
    project.fails("PHISAT_FLAGS=\\' phisat cc -O2 -c main.c", 2, "a quote is not closed");
}

#[test]
fn a_signal_leaves_no_temporary_files() {
    // Opening the pipe returns once clang reads its source, and so once phisat waits for clang.
    let line = "mkfifo slow.c; phisat cc -O2 -c slow.c & exec 3> slow.c; kill $!; wait $!";
    assert_eq!(Project::new().run(line).code, Some(128 + libc::SIGTERM));
}

#[test]
fn bitcode_comes_out_as_text_that_its_own_llvm_reads() {
    let project = Project::new();
    project.write("old.ll", "define i8 @f(i8* %p) {\n%x = load i8, i8* %p\n%y = sub i8 %x, %x\nret i8 %y\n}\n");
    let old = project.output("llvm-as-14 old.ll && phisat opt old.bc | opt-14 -S");
    assert!(old.contains("i8* %p") && old.contains("ret i8 0"), "{old}");
    for maker in ["llvm-as-22 tour.ll", "opt-22 -mtriple=arm64-apple-macos tour.ll", "opt-22 -thinlto-bc tour.ll"] {
        let text = project.output(&format!("{maker} -o - | phisat opt -"));
        assert!(text.contains("define") && !text.contains("icmp slt") && !text.contains("^0"), "{text}");
    }
}

#[test]
fn bitcode_without_a_new_enough_disassembler_is_explained() {
    let project = Project::new();
    project.output("llvm-as-22 tour.ll && mkdir old && ln -s $(command -v llvm-dis-14) old/llvm-dis");
    project.output("echo 'pub fn f() {}' | rustc - --crate-type=lib --emit=llvm-bc -o rust.bc");
    let with_path = |path: &str, file: &str| format!("P=$(command -v phisat); PATH={path} $P opt {file}");
    project.fails(&with_path("old", "tour.bc"), 2, "of LLVM 22, and the newest llvm-dis on PATH is of LLVM 14");
    project.fails(&with_path("none", "rust.bc"), 2, "it is bitcode of LLVM 2");
    project.fails("PHISAT_LLVM_DIS=llvm-dis-14 phisat opt tour.bc", 2, "llvm-dis-14 refuses it");
    project.fails("head -c 200 tour.bc | phisat opt -", 2, "refuses it");
}
