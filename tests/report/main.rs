//! `phisat report`: its page in a browser, and its graphs in Graphviz.

mod browser;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use browser::Browser;
use serde_json::Value;
use tempfile::TempDir;

const TOUR: &str = include_str!("../../examples/tour.ll");

/// Names that mean something in HTML, JSON, an address, the page's template or a label of Graphviz.
const ODD_FUNCTION: &str = r#""</script><!--<script>window.ran=1</script> /* data */ &lt; #%41 $& é""#;
const ODD_VALUE: &str = r#""<img src=x onerror='window.ran=1'>""#;
const ODD_BLOCK: &str = r#""</svg><b>&amp;\22]}\\N""#;
const ODD_RULE: &str = "; <i onclick='window.ran=1'>Doubles</i>\n(rule __proto__ (add (mul ?x 3) ?x) = (shl ?x 2))";

fn odd_module() -> String {
    format!(
        "define i32 @{ODD_FUNCTION}(i32 noundef %x) {{
         {ODD_BLOCK}:
           %{ODD_VALUE} = mul i32 %x, 3
           %sum = add i32 %{ODD_VALUE}, %x
           ret i32 %sum
         }}
         define void @constructor() {{ ret void }}"
    )
}

fn folder(module: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.ll"), module).unwrap();
    fs::write(folder.path().join("odd.rules"), ODD_RULE).unwrap();
    folder
}

fn run(folder: &Path, program: &str, line: &str) -> Output {
    Command::new(program).args(line.split(' ')).current_dir(folder).output().unwrap()
}

/// The output of a run that has to succeed.
fn phisat(folder: &Path, line: &str) -> String {
    let output = run(folder, env!("CARGO_BIN_EXE_phisat"), line);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A loop of many blocks with numbered values, in which only the last instruction can go.
fn long_function() -> String {
    let step =
        |n| format!("b{n}:\n %t{n} = call i1 @test(i32 {n})\n br i1 %t{n}, label %b{}, label %b{}\n", n + 1, n / 2);
    let steps: String = (0..40).map(step).collect();
    format!(
        "declare i1 @test(i32)\ndefine i32 @long(i32 %0) {{\n br label %b0\n{steps}b40:\n\
         %2 = add i32 %0, 0\n %3 = mul i32 %2, %2\n ret i32 %3\n}}\ndefine void @idle() {{ ret void }}\n"
    )
}

#[test]
fn the_page_works_in_a_browser() {
    let folder = folder(&(TOUR.to_owned() + &long_function()));
    phisat(folder.path(), "report in.ll --cost count");
    let mut page = Browser::open(&folder.path().join("report.html"));

    // The greatest gain comes first, and is chosen.
    page.wait_for("h2", "@scan");
    assert_eq!(page.texts("#functions a"), ["scan", "weigh", "long", "idle"]);
    assert_eq!(page.texts("dd")[1], "10 → 6 (−40.0%)");
    assert!(page.texts("#code .rows .removed").contains(&"  %is_end = icmp slt i32 %next, 0".to_owned()));
    assert!(page.texts("#code .rows > :nth-child(even)").contains(&"  call void @emit(i32 %unsigned)".to_owned()));
    assert_eq!(
        page.texts("#cfg .viewport:first-child .block text:not(.note)"),
        ["%entry", "%read", "%join", "%work", "%done"]
    );
    assert_eq!(page.texts("#cfg .viewport:last-child .block text:not(.note)"), ["%entry", "%read", "%done"]);
    assert_eq!(page.texts("#cfg .block.removed text:not(.note)"), ["%join", "%work"]);

    page.click("#columns th:nth-child(3) button");
    assert_eq!(page.texts("#functions a"), ["idle", "long", "weigh", "scan"]);
    page.click("#columns th:first-child button");
    assert_eq!(page.texts("#functions a"), ["idle", "long", "scan", "weigh"]);

    // The marked offers are those that the rules list, and each class has at most one mark.
    page.click("#functions tr:last-child");
    page.wait_for("h2", "@weigh");
    let (used, mut taken) = (page.texts("#rules b"), page.texts("#egraph .node.extracted .rule"));
    taken.retain(|rule| !rule.is_empty());
    assert!(taken.len() == 2 && taken.iter().all(|rule| used.contains(rule)), "{taken:?} {used:?}");
    assert!(page.texts("#egraph .node:not(.extracted) text").contains(&"mul %a, 100".to_owned()));
    assert_eq!(page.texts("#egraph .extracted.node ~ .extracted.node"), [""; 0]);
    let compared: Value =
        serde_json::from_str(&phisat(folder.path(), "compare in.ll --function weigh --cost count --json")).unwrap();
    let shown = page.texts("#extractors tr:not(:first-child) td:nth-child(2)");
    assert_eq!(page.texts("#extractors th")[1..], ["tree", "greedy", "local", "ilp"]);
    for (index, cost) in shown.iter().enumerate() {
        assert!((cost.parse::<f64>().unwrap() - compared["results"][index]["after"].as_f64().unwrap()).abs() < 0.006);
    }

    // Numbers stay those of the input, unchanged lines unfold, and no two blocks overlap.
    page.click("#filter");
    page.type_text("LON");
    assert_eq!(page.texts("#functions a"), ["long"]);
    page.click("#functions tr");
    page.wait_for("h2", "@long");
    assert_eq!(page.texts("#code .rows .changed"), ["  %3 = mul i32 %2, %2", "  %3 = mul i32 %0, %0"]);
    assert!(!page.texts("#code .label").contains(&"b20:".to_owned()));
    page.click("#code .fold");
    page.wait_for("#code .label", "b20:");
    let overlaps = "{ const boxes = [...document.querySelectorAll('#cfg .viewport:first-child .block rect')]
            .map(it => it.getBoundingClientRect());
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        boxes.map(a => boxes.filter(b => meet(a, b)).length) }";
    assert_eq!(page.eval(overlaps), Value::from(vec![1; 42]));
    assert_eq!(page.texts("#cfg .viewport:first-child .arrow.back").len(), 40);

    page.eval("history.back()");
    page.wait_for("h2", "@weigh");
    assert_eq!(page.mishaps(), [""; 0]);
}

#[test]
fn names_stay_text_in_a_browser() {
    let folder = folder("");
    fs::write(folder.path().join("<u>&amp;.ll"), odd_module()).unwrap();
    phisat(folder.path(), "report <u>&amp;.ll --rules odd.rules -o odd.html");
    let mut page = Browser::open(&folder.path().join("odd.html"));
    let title = format!("@{}", ODD_FUNCTION.replace('é', "\\C3\\A9"));
    page.wait_for("h2", &title);
    page.click("#functions tr:last-child");
    page.wait_for("h2", "@constructor");
    page.click("#functions tr:first-child");
    page.wait_for("h2", &title);

    assert_eq!(page.texts("#file"), ["<u>&amp;.ll"]);
    assert_eq!(page.texts("#code .rows .removed")[0], format!("  %{ODD_VALUE} = mul i32 %x, 3"));
    assert!(page.texts("#cfg .block text")[0].starts_with("%\"</svg><b>&amp;\\22]}"));
    assert!(page.texts("#egraph .title").contains(&format!("%{ODD_VALUE}")));
    assert_eq!(page.texts("#rules .rules summary"), ["1×__proto__<i onclick='window.ran=1'>Doubles</i>"]);
    assert_eq!((page.texts("img, u, i, svg b").len(), page.texts("script").len()), (0, 2));
    assert_eq!(page.eval("window.ran"), Value::Null);
    assert_eq!(page.mishaps(), [""; 0]);
}

/// Each graph that Graphviz has laid out without a complaint, as all the texts that it would draw.
fn drawn(folder: &Path) -> Vec<Vec<String>> {
    fn collect(value: &Value, texts: &mut Vec<String>) {
        texts.extend(value["text"].as_str().map(str::to_owned));
        let parts =
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
        parts.for_each(|part| collect(part, texts));
    }
    let output = run(folder, "dot", "-Tjson graphs.dot");
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    let texts = |graph: serde_json::Result<Value>| {
        let mut texts = Vec::new();
        collect(&graph.unwrap(), &mut texts);
        texts
    };
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(texts).collect()
}

#[test]
fn graphviz_draws_the_graphs() {
    let folder = folder(TOUR);
    let graphs = phisat(folder.path(), "report in.ll --dot --function weigh --cost count");
    assert!(graphs.contains("\\nphi-of-") && graphs.contains("style=filled"), "{graphs}");
    fs::write(folder.path().join("graphs.dot"), graphs).unwrap();
    let graphs = drawn(folder.path());
    let has = |graph: usize, text: &str| graphs[graph].iter().any(|line| line.trim() == text);
    assert!(has(0, "@weigh, before") && has(0, "%a.scaled = mul i32 %a, 100") && has(0, "T"));
    assert!(has(1, "@weigh, after") && !has(1, "%a.scaled = mul i32 %a, 100"));
    assert!(has(2, "@weigh, e-graph of round 1") && has(2, "%scaled") && has(2, "mul %a, 100"));
}

#[test]
fn names_stay_text_in_graphviz() {
    let folder = folder(&odd_module());
    phisat(folder.path(), "report in.ll --dot --rules odd.rules -o graphs.dot");
    let graphs = drawn(folder.path());
    assert!(graphs[0].contains(&format!("@{}, before", ODD_FUNCTION.replace('é', "\\C3\\A9"))), "{graphs:?}");
    assert!(graphs[0].contains(&format!("{}:", ODD_BLOCK.replace("\\\\", "\\5C"))), "{graphs:?}");
    assert!(graphs[2].contains(&format!("%{ODD_VALUE}")), "{graphs:?}");
}

#[test]
fn the_page_is_the_same_for_any_number_of_threads() {
    let folder = folder(TOUR);
    assert_eq!(
        phisat(folder.path(), "report in.ll -o - --threads 1"),
        phisat(folder.path(), "report in.ll -o - --threads 3")
    );
}

#[test]
fn a_study_tells_of_the_same_result() {
    let (module, optimizer) = (phisat::llvm::Module::parse(TOUR.as_bytes()).unwrap(), phisat::Optimizer::default());
    for func in (0..2).map(|index| module.function(index).unwrap()) {
        let (study, (result, report)) = (optimizer.study(&func).unwrap(), optimizer.optimize(&func).unwrap());
        assert_eq!(study.report, report);
        let ids: Vec<u32> =
            study.after.unwrap().blocks.iter().flat_map(|block| &block.lines).map(|line| line.0).collect();
        assert_eq!(ids, result.instructions().map(|inst| inst.as_u32()).collect::<Vec<_>>());
    }
}

#[test]
fn bad_input_is_refused_and_loses_nothing() {
    let folder = folder(TOUR);
    fs::write(folder.path().join("bad.ll"), "define void @f() {\n  br label %gone\n}").unwrap();
    for (line, cause) in [
        ("report in.ll -o ./in.ll", "would overwrite its input"),
        ("report in.ll --function absent", "no function named `absent`"),
        ("report in.ll --cost size --effort 3", "use --effort 2"),
        ("report bad.ll", "bad.ll:2"),
        ("report absent.ll", "cannot read absent.ll"),
    ] {
        let output = run(folder.path(), env!("CARGO_BIN_EXE_phisat"), line);
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("in.ll")).unwrap(), TOUR);
    assert!(!folder.path().join("report.html").exists());
}
