//! `phisat rules`, `phisat explain` and `--stats`, as an author of rules meets them.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use phisat::llvm::Module;
use phisat::{Cost, Optimizer, Options, Rules};
use tempfile::TempDir;

const TOUR: &str = include_str!("../examples/tour.ll");
const WRONG: &str = "(rule halve (lshr (shl ?x 1) 1) = ?x)";

/// A scratch folder with the tour in it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("examples/tour.ll", TOUR);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Runs a shell script that has to end with this code, and print these lines.
    #[track_caller]
    fn expect(&self, script: &str, code: i32, lines: &str) -> String {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_phisat"));
        let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("exec 2>&1\n{script}")]).current_dir(self.0.path());
        let done = shell.env("PATH", path).env("NO_COLOR", "1").env_remove("RUST_LOG").output().unwrap();
        let printed = String::from_utf8(done.stdout).unwrap();
        assert_eq!(done.status.code(), Some(code), "{script}\n{printed}");
        assert_shows(&printed, lines);
        printed
    }
}

/// The lines have to stand in the text in this order. `…` stands for anything.
#[track_caller]
fn assert_shows(text: &str, lines: &str) {
    let mut parts = lines.split(['\n', '…']).map(str::trim);
    let rest = parts.try_fold(text, |rest, part| rest.split_once(part).map(|found| found.1).ok_or(part));
    assert!(rest.is_ok(), "`{}` is missing from\n{text}", rest.unwrap_err());
}

/// Runs each `sh` block of a page, which has to print the `text` block that follows it.
fn follow(page: &str) {
    let (folder, blocks) = (Folder::new(), page.split("\n```").skip(1).step_by(2).collect::<Vec<_>>());
    let scripts = blocks.iter().enumerate().filter_map(|(index, block)| Some((index, block.strip_prefix("sh\n")?)));
    let run = |(index, script): (usize, &str)| {
        folder.expect(script, 0, blocks.get(index + 1).and_then(|next| next.strip_prefix("text\n")).unwrap_or(""))
    };
    assert!(scripts.map(run).collect::<Vec<_>>().len() >= 5);
}

#[test]
fn the_rule_guide_can_be_followed() {
    follow(include_str!("../rules/README.md").split("## Syntax").next().unwrap());
}

#[test]
fn the_workbench_page_can_be_followed() {
    follow(include_str!("../docs/workbench.md"));
}

#[test]
fn copied_rules_do_what_the_shipped_ones_do_and_are_not_overwritten() {
    let folder = Folder::new();
    let shipped = folder.expect("phisat opt -q examples/tour.ll", 0, "define");
    folder.expect("phisat rules init mine; phisat rules init mine", 0, "README.md");
    for option in ["--rules", "--add-rules"] {
        assert_eq!(folder.expect(&format!("phisat opt -q examples/tour.ll {option} mine"), 0, ""), shipped);
    }
    folder.write("mine/phi.rules", "; edited");
    folder.expect("rm mine/bits.rules; phisat rules init mine", 2, "mine/phi.rules is there already");
    assert_eq!(folder.read("mine/phi.rules"), "; edited");
    assert!(!folder.0.path().join("mine/bits.rules").exists());
}

#[test]
fn added_rules_come_first_or_replace_their_namesakes() {
    let folder = Folder::new();
    folder.write("base.rules", "; One.\n(rule a (add ?x 0) = ?x)\n(rule b (or ?x 0) = ?x)\n(rule c (xor ?x 0) = ?x)");
    folder.write("more/m.rules", "; Two.\n(rule b (sub ?x 0) = ?x)\n(rule d (shl ?x 0) = ?x)");
    let listed = folder.expect(
        "phisat rules list --rules base.rules --add-rules more --without c",
        0,
        "note: more/m.rules:2: rule `b` replaces the one at base.rules:3
         d … more/m.rules:3 … Two.\na … base.rules:2 … One.\nb … more/m.rules:2 … Two.",
    );
    assert_eq!(listed.lines().count(), 4);
    folder.expect("phisat rules list --without treading", 2, "did you mean `threading`?");
    folder.expect("phisat rules list --add-rules examples", 2, "examples holds no rules");
}

#[test]
fn every_way_to_load_a_wrong_rule_refutes_it() {
    let folder = Folder::new();
    folder.write("wrong.rules", WRONG);
    for (command, code) in [
        ("opt examples/tour.ll --rules", 2),
        ("opt examples/tour.ll --add-rules", 2),
        ("compare examples/tour.ll --against", 2),
        ("explain examples/tour.ll --function scan --add-rules", 2),
        ("rules test", 2),
        ("prove --quick --only halve --add-rules", 1),
    ] {
        folder.expect(&format!("phisat {command} wrong.rules"), code, "wrong.rules:1: rule `halve` is wrong");
    }
}

#[test]
fn an_example_fails_for_each_of_its_reasons() {
    let folder = Folder::new();
    folder.write(
        "my.rules",
        "(rule zero (add ?x 0) = ?x) (rule bare (or ?x 0) = ?x)
         (example zero (mul (add ?x 0) ?y) => (mul ?y ?x))
         (example zero (add ?x 0) => 0)
         (example zero (add ?x 1) => (add ?x 1))
         (example zreo (add ?x 0) => ?x)
         (example zero (add ?x 0) ?x)
         (example zero (load _ ?p) => 0)
         (example zero `define i8 @f(i8 %x) {
           - %r = add i8 %x, 0  ret i8 %r
           + ret i8 0
           }`)
         (example zero `define i8 @f(i8 %x) {
           - %r = add i8 %y, 0
           ret i8 %x }`)",
    );
    folder.expect(
        "phisat rules test --rules my.rules",
        1,
        "my.rules:3: the example of `zero` fails: the result is not the stated one, but\n?x
         my.rules:4: … does not show …\n1 is not 0
         no rule named `zreo` … my.rules:5:19 … did you mean `zero`?
         expected an input and its result … my.rules:6:10
         cannot stand in the term of an example … my.rules:7:24
         my.rules:8: … not the stated one … ret i8 %x
         `%y` … my.rules:13:26
         1 passed, 7 failed; no example for bare",
    );
}

#[test]
fn an_example_that_states_a_wrong_result_is_refuted() {
    let diff = "`define i8 @f(i8 %x) {\n- %l = shl i8 %x, 1  %r = lshr i8 %l, 1  ret i8 %r\n+ ret i8 %x\n}`";
    for example in ["(lshr (shl ?x 1) 1) => ?x", diff] {
        let rules = Rules::parse([("my.rules", format!("{WRONG} (example halve {example})"))]).unwrap();
        assert_shows(&rules.examples()[0].run(&rules).unwrap_err().to_string(), "its result is refuted");
    }
}

fn optimizer(rules: &str) -> Optimizer {
    let rules = Rules::parse([("my.rules", rules)]).unwrap();
    Optimizer::new(Options { cost: Cost::Count, ..Options::with_rules(rules) })
}

/// What is told of the rule `r` in a function with this body.
fn why_not(rules: &str, body: &str) -> String {
    let text = format!("declare void @g() define i32 @f(i1 %c, i32 %x, i32 %y) {{ {body} }}");
    let func = Module::parse(text.as_bytes()).unwrap().function_with_numbers(0).unwrap();
    let rule = Rules::parse([("my.rules", rules)]).unwrap().named("r").unwrap().clone();
    optimizer(rules).explain_rule(&func, &rule, None).unwrap().to_string()
}

#[test]
fn each_reason_that_a_rule_does_not_show_is_told() {
    let product = "%m = mul i32 %x, 3  %r = add i32 %y, %m  ret i32 %r";
    let phi = "entry: %p = mul i32 %x, 3  br i1 %c, label %a, label %b  a: %q = mul i32 %y, 5  br label %b
               b: %r = phi i32 [ %p, %entry ], [ %q, %a ]  ret i32 %r";
    let spin =
        "entry: br label %top  top: %p = phi i1 [ true, %entry ], [ %c, %body ]  br i1 %p, label %body, label %end
                body: call void @g()  br label %top  end: ret i32 0";
    for (rules, body, told) in [
        ("(rule r (udiv ?x 1) = ?x)", product, "never tried, for it met no `udiv`"),
        ("(rule r (add (mul ?x 2) ?y) = ?x)", product, "At %r = (add … does not match … ^\n3 is not 2"),
        ("(rule r (add (mul ?x _) ?x) = ?x)", product, "?x is %x already, but here is %y"),
        ("(rule r (mul (i8 ?x) _) = ?x)", product, "is of type i32, not i8"),
        ("(rule r (phi ?B (mul ?x #k)...) = #k)", phi, "At %r = (phi %b %p %q) … #k is 3 already, but here is 5"),
        (
            "(rule r (urem ?x #k) => ?x :if (sgt #k 0) (ult ?x #k))",
            "%m = and i32 %x, 15  %r = urem i32 %m, 10  ret i32 %r",
            "a guard does not hold … ^^^^^^^^^^^\n(ult %m 10) is not known to be true\n%m = (and %x 15) is in [0, 15]",
        ),
        ("(rule r (mul ?x #k) = (shl ?x (log2 #k)))", product, "to no effect … (log2 3) has no value here"),
        (
            "(rule r (mul ?x 3) => (add (shl (freeze ?x) 1) (freeze ?x)))",
            product,
            "At %m = (mul %x 3), it fired and lost\noffered: %m becomes (add (shl\ncost 6… with it, 3… without",
        ),
        (
            "(rule r (select ?a ?b false) = (and ?a ?b))",
            "%d = icmp eq i32 %x, 0  %s = select i1 %c, i1 %d, i1 false  %r = zext i1 %s to i32  ret i32 %r",
            "At %s = … could be poison",
        ),
        (
            "(rule r (into ?e (br ?c ?t _)) => (via ?e (jump ?t)) :if (on ?e ?c))",
            spin,
            "At %entry->%top … %top cannot be copied: it is the header of a loop",
        ),
        (
            "(rule first (add ?x 0) => ?x) (rule r (add ?x 0) = ?x)",
            "%r = add i32 %x, 0  ret i32 %r",
            "another rule comes first\n%r becomes %x\nfirst (my.rules:1)",
        ),
        ("(rule r (mul ?x 3) => ?x :when size)", product, "Its `:when` asks for a cost model with extras"),
        ("(rule r (mul ?x 3) => ?x :when speed)", product, "Its `:when` asks for a cost model that prices time"),
        ("(rule r (br ?c ?t ?f) => (br ?c ?f ?t))", phi, "The function's budget ran out … mostly by rule `r`"),
    ] {
        let text = why_not(rules, body);
        assert_shows(&text, &format!("rule `r` (my.rules:1) does not show in the result of @f\n{told}"));
    }
}

#[test]
fn a_gain_that_is_not_kept_is_not_shown_as_a_change() {
    let calls = "call void @g()  ".repeat(40);
    let text = format!("declare void @g() define i32 @f(i32 %x) {{ {calls} %r = add i32 %x, 0  ret i32 %r }}");
    let func = Module::parse(text.as_bytes()).unwrap().function_with_numbers(0).unwrap();
    assert!(!Optimizer::default().optimize(&func).unwrap().1.changed);
    let told = Optimizer::default().explain(&func).unwrap().to_string();
    assert_shows(&told, "@f stays as it is: the gain from … is within the cost model's noise");
}

#[test]
fn an_explanation_has_the_chain_and_the_facts_in_the_names_of_the_input() {
    let rules = "(rule flip (sub ?x #k) = (add ?x (neg #k)))
                 (rule gather (add (add ?x #a) #b) = (add ?x (add #a #b)))
                 (rule small (urem ?x ?y) => ?x :if (ult ?x ?y))";
    let text = "define i32 @f(i32 %0) {
                  %5 = icmp ult i32 %0, 7  %6 = add i32 %0, 1  br i1 %5, label %20, label %\"else where\"
                20: %21 = urem i32 %0, 9  ret i32 %21
                \"else where\": %30 = add i32 %0, 9  %31 = sub i32 %30, 2  ret i32 %31 }";
    let func = Module::parse(text.as_bytes()).unwrap().function_with_numbers(0).unwrap();
    assert_shows(
        &optimizer(rules).explain(&func).unwrap().to_string(),
        "@f: cost 8… -> 5…, instructions 8 -> 5
         -  %6 = add i32 %0, 1 … ; unused
         -  %21 = urem i32 %0, 9 … ; [1]
         +  ret i32 %0 … ; [1]
         \"else where\":
         -  %30 = add i32 %0, 9 … ; [2]
         +  %31 = add i32 %0, 7 … ; [2]
         [1] %21 becomes %0
         small (my.rules:3) at %21 = (urem %0 9) gives %0
         since (ult %0 9)
         %0 is in [0, 6], by the branch %1->%20
         [2] %31 becomes (add %0 7)
         flip (my.rules:1) at %31 = (sub %30 2) gives (add %30 -2)
         gather (my.rules:2) at (add %30 -2) gives (add %0 7)",
    );
}

#[test]
fn a_result_that_a_failing_guard_has_built_is_put_down_to_the_rule_that_united_it() {
    let rules = "(rule vain (add ?x ?x) = ?x :if (exists (shl ?x 1)))
                 (rule halves (shl ?x 1) = (add ?x ?x))
                 (rule back (lshr (shl ?x 1) 1) = (and ?x (lshr -1 1)))";
    let text = "define i8 @f(i8 %x) { %a = add i8 %x, %x  %r = lshr i8 %a, 1  ret i8 %r }";
    let func = Module::parse(text.as_bytes()).unwrap().function_with_numbers(0).unwrap();
    let told = optimizer(rules).explain(&func).unwrap().to_string();
    assert_shows(&told, "%r becomes (and %x 127)\nhalves (my.rules:2)\nback (my.rules:3)");
    assert!(!told.contains("vain"), "{told}");
}

#[test]
fn watching_changes_no_result() {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let (plain, counting) = (Optimizer::default(), Optimizer::new(Options { stats: true, ..Options::default() }));
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    for case in ["cfg", "phi", "threading", "loops"].into_iter().flat_map(|topic| entries(cases.join(topic))) {
        let text = fs::read(&case).unwrap();
        let module = Module::parse(&text).unwrap();
        let func = module.function(0).unwrap();
        let (result, report) = plain.optimize(&func).unwrap();
        assert_eq!(counting.optimize(&func).unwrap().0.to_string(), result.to_string(), "{}", case.display());
        let told = plain.explain(&module.function_with_numbers(0).unwrap()).unwrap().to_string();
        let costs = format!("cost {} -> {}, ", report.cost_before, report.cost_after);
        assert!(told.contains(if report.changed { &costs } else { "stays as it is" }), "{}\n{told}", case.display());
    }
}

#[test]
fn statistics_count_each_rule_and_credit_the_steps_between() {
    let folder = Folder::new();
    folder.write(
        "my.rules",
        "(rule flip (sub ?x #k) = (add ?x (neg #k)))  (rule gather (add (add ?x #a) #b) = (add ?x (add #a #b)))
         (rule idle (udiv ?x 1) = ?x)",
    );
    folder.write(
        "in.ll",
        "define i8 @gains(i8 %x) { %a = add i8 %x, 9  %b = sub i8 %a, 2  ret i8 %b }
         define i8 @stays(i8 %x) { %b = sub i8 %x, 3  ret i8 %b }",
    );
    let script = "phisat opt in.ll --rules my.rules --cost count -o out.ll --stats --stats-json stats.json";
    folder.expect(script, 0, "tries  matches  nodes … reached  rule\n1  flip\n1  gather\n1 more found nothing");
    let rows: Vec<serde_json::Value> = serde_json::from_str(&folder.read("stats.json")).unwrap();
    let counts = |row: &serde_json::Value| ["matches", "nodes", "reached"].map(|key| row[key].as_u64().unwrap());
    assert_eq!(rows.iter().map(counts).collect::<Vec<_>>(), [[2, 4, 1], [1, 2, 1], [0, 0, 0]]);
    assert!(rows[0]["rule"] == "flip" && rows[0]["seconds"].as_f64() > Some(0.0));
    folder.expect("phisat opt in.ll --stats-json -", 2, "needs another place than the module");
}

#[test]
fn explain_says_what_it_cannot_find() {
    let folder = Folder::new();
    folder.expect("phisat explain examples/tour.ll", 2, "defines 2 functions … scan, weigh");
    folder.expect("phisat explain examples/tour.ll --function wiegh", 2, "did you mean `weigh`?");
    folder.expect("phisat explain examples/tour.ll --function scan --rule merge-block", 2, "`merge-blocks`?");
}
