//! `--effort 3`: the search, with judges that are made up and with llc.

use std::process::Command;
use std::sync::Mutex;

use phisat::llvm::Module;
use phisat::{Cost, Judge, JudgeError, Optimizer, Options, SearchError};

const FUNCTIONS: &str = r#"
$grouped = comdat any
@other = alias i32 (i32), ptr @aliased
@labels = constant [1 x ptr] [ptr blockaddress(@computed, %next)]
declare void @g(i32)
declare i32 @unwinder(...)

define i32 @"needs quotes"(i32 %x) minsize {
  %a = mul i32 %x, 1000
  %b = call i32 @local(i32 %a)
  %zero = sub i32 %b, %b
  %r = add i32 %zero, %x
  ret i32 %r
}
define internal i32 @local(i32 %x) unnamed_addr minsize align 4 personality ptr @unwinder !note !0 {
  call void @g(i32 %x)
  ret i32 %x
}
define i32 @aliased(i32 %x) {
  ret i32 %x
}
define linkonce_odr void @grouped() comdat {
  ret void
}
define void @computed(ptr %to) {
entry:
  indirectbr ptr %to, [label %next]
next:
  ret void
}
!0 = !{}
"#;

/// Finds a function the smaller, the more or the less of a word its module has.
struct Counts {
    word: &'static str,
    each: i64,
    /// Whether the whole module shows the opposite.
    is_fickle: bool,
    seen: Mutex<Vec<String>>,
}

impl Counts {
    fn new(word: &'static str, each: i64) -> Counts {
        Counts { word, each, is_fickle: false, seen: Mutex::default() }
    }

    fn count(&self, text: &[u8]) -> i64 {
        String::from_utf8_lossy(text).matches(self.word).count() as i64 * self.each
    }
}

impl Judge for Counts {
    fn module(&self, text: &[u8]) -> Result<Option<u64>, JudgeError> {
        Ok(Some((100 + if self.is_fickle { -self.count(text) } else { self.count(text) }) as u64))
    }

    fn functions(&self, text: &[u8], names: &[&[u8]]) -> Result<Vec<Option<u64>>, JudgeError> {
        self.seen.lock().unwrap().push(String::from_utf8_lossy(text).into_owned());
        Ok(names.iter().map(|&name| (name == b"needs quotes").then(|| (100 + self.count(text)) as u64)).collect())
    }
}

fn search(judge: &dyn Judge) -> Result<String, SearchError> {
    let (module, mut out) = (Module::parse(FUNCTIONS.as_bytes()).unwrap(), Vec::new());
    let optimizer = Optimizer::new(Options { cost: Cost::Size, ..Options::default() });
    let optimized = optimizer.search_module(&module, judge, |_| ())?;
    optimized.write(&mut out).unwrap();
    let is_changed = optimized.outcomes.iter().any(|outcome| outcome.report.as_ref().unwrap().changed);
    assert_eq!(is_changed, out != FUNCTIONS.as_bytes());
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn the_judge_has_the_last_word() {
    assert!(!search(&Counts::new(" sub ", 1)).unwrap().contains(" sub "));
    assert_eq!(search(&Counts::new(" sub ", -1)).unwrap(), FUNCTIONS);
    assert_eq!(search(&Counts::new(" sub ", 0)).unwrap(), FUNCTIONS);
}

#[test]
fn a_module_that_would_grow_as_a_whole_stays() {
    assert_eq!(search(&Counts { is_fickle: true, ..Counts::new(" sub ", 1) }).unwrap(), FUNCTIONS);
}

#[test]
fn only_new_versions_are_compiled() {
    let judge = Counts::new(" sub ", 1);
    search(&judge).unwrap();
    let seen = judge.seen.into_inner().unwrap();
    assert_eq!(seen.len(), 2, "{seen:#?}");
    assert!(seen[1].contains("declare dso_local i32 @local(i32 %x) unnamed_addr minsize align 4 \n"), "{}", seen[1]);
    assert!(seen[1].contains("@aliased(i32 %x) { unreachable }") && seen[1].contains("comdat { unreachable }"));
    assert!(seen[1].contains("indirectbr"));
}

fn run(text: &str, llc: &str, options: &[&str]) -> (Option<i32>, String, String) {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_phisat"));
    let done = command.arg("opt").arg(input.path()).args(options).env("PHISAT_LLC", llc).output().unwrap();
    (done.status.code(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn llc_judges_in_each_object_format() {
    // llc would fold less than this by itself.
    let function = "define i32 @f(i1 %c, i32 %x) minsize {
        entry: br i1 %c, label %a, label %b
        a: call void @g(i32 1)  br label %b
        b: %p = phi i32 [ 7, %a ], [ 9, %entry ]
           %big = icmp ugt i32 %p, 20
           br i1 %big, label %never, label %done
        never: call void @g(i32 2)  call void @g(i32 3)  call void @g(i32 4)  call void @g(i32 5)  br label %done
        done: ret i32 %x
      }";
    for triple in ["x86_64-linux-gnu", "thumbv6m-none-eabi", "wasm32", "x86_64-apple-macosx", "i686-pc-windows-msvc"] {
        let rest = if triple.contains("apple") { "declare void @g(i32)" } else { FUNCTIONS };
        let rest = if triple == "wasm32" { "declare void @g(i32)" } else { rest };
        let text = format!("target triple = \"{triple}\"\n{function}\n{rest}");
        let search = |threads| run(&text, "llc-22", &["--cost=size", "--effort=3", "--strict", "--threads", threads]);
        let (code, output, messages) = search("1");
        assert_eq!(code, Some(0), "{triple}: {messages}");
        assert!(!output.contains("@g(i32 5)"), "{triple}: {output}");
        assert_eq!(search("3").1, output);
    }
}

const LOOP: &str = include_str!("cases/speed/widen-web.ll");

/// Finds a function the slower, the more or the less of a word its module has, or cannot tell.
struct Times(&'static str, Option<i64>);

impl Judge for Times {
    fn functions(&self, text: &[u8], names: &[&[u8]]) -> Result<Vec<Option<u64>>, JudgeError> {
        let count = String::from_utf8_lossy(text).matches(self.0).count() as i64;
        Ok(vec![self.1.map(|each| (1000 + each * count) as u64); names.len()])
    }
}

#[test]
fn a_judge_of_speed_may_veto_and_without_its_word_the_model_decides() {
    for (each, is_widened) in [(Some(50), true), (Some(-50), false), (None, true)] {
        let (module, mut out) = (Module::parse(LOOP.as_bytes()).unwrap(), Vec::new());
        let optimized = Optimizer::default().search_module(&module, &Times(" = phi i32", each), |_| ()).unwrap();
        optimized.write(&mut out).unwrap();
        assert_eq!(String::from_utf8(out).unwrap().contains(" = phi i64"), is_widened, "{each:?}");
    }
}

#[test]
fn llc_judges_speed_where_it_tells_how_often_blocks_run() {
    for triple in ["x86_64-unknown-linux-gnu", "x86_64-apple-macosx", "x86_64-pc-windows-msvc"] {
        let text = LOOP.replace("x86_64-unknown-linux-gnu", triple);
        let search = |threads| run(&text, "llc-22", &["--effort=3", "--strict", "--threads", threads]);
        let (code, output, messages) = search("1");
        assert!(code == Some(0) && output.contains(" = phi i64"), "{triple}: {messages}{output}");
        assert_eq!(search("3").1, output);
    }
}

#[test]
fn llc_is_needed_only_for_size_and_speed_at_effort_3() {
    for (text, cost) in [(FUNCTIONS, "--cost=size"), (LOOP, "--cost=speed")] {
        let (code, output, told) = run(text, "no-such-llc", &[cost, "--effort=3"]);
        assert!(code == Some(2) && output.is_empty() && told.contains("cannot measure with no-such-llc"), "{told}");
    }
    for options in [["--cost=size", "--effort=2"], ["--cost=speed", "--effort=2"], ["--cost=count", "--effort=3"]] {
        let (code, output, _) = run(FUNCTIONS, "no-such-llc", &options);
        assert!(code == Some(0) && !output.contains(" sub "));
    }
    assert_eq!(run(FUNCTIONS, "llc-22", &["--effort=4"]).0, Some(2));
}
