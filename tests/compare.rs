//! `phisat compare`, `--emit-egraph`, and extractors and cost models from outside.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;

use phisat::extract::{CostModel, Extractor, Instruction, Operation, Price, Problem, Solution};
use phisat::{Cost, Optimizer, Options};
use serde_json::Value;
use tempfile::TempDir;

/// The extension goes only if both its users leave it, which neither gains by alone.
const SHARED_OPERAND: &str = "define i1 @shared(i8 %x, ptr %p) {
  %wide = zext i8 %x to i32
  %small = icmp ult i32 %wide, 10
  store i1 %small, ptr %p
  %large = icmp ugt i32 %wide, 200
  ret i1 %large
}

define void @\"../odd name\"() {
  ret void
}
";

fn phisat(folder: &Path, line: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_phisat")).args(line.split(' ')).current_dir(folder).output().unwrap()
}

fn json(folder: &Path, line: &str) -> Value {
    let output = phisat(folder, line);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("in.ll"), SHARED_OPERAND).unwrap();
    folder
}

fn column(rows: &Value, name: &str) -> Vec<f64> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_f64().unwrap()).collect()
}

#[test]
fn local_and_ilp_find_the_optimum() {
    let result = json(folder().path(), "compare in.ll --cost count --function shared --json");
    let whole = |name| column(&result["results"], name).iter().map(|cost| cost.floor()).collect::<Vec<_>>();
    assert_eq!(result["functions"], 1);
    assert_eq!(whole("before"), [5.0; 4]);
    assert_eq!(whole("after")[2..], [4.0, 4.0]);
    assert_eq!(column(&result["results"], "gap_percent")[2..], [0.0, 0.0]);
    assert_eq!(result["results"][3]["exact"], 1);
}

#[test]
fn the_table_has_a_row_for_each_extractor_and_model() {
    let table = String::from_utf8(phisat(folder().path(), "compare in.ll").stdout).unwrap();
    for model in ["count", "size", "speed"] {
        for extractor in ["tree", "greedy", "local", "ilp"] {
            let is_row = |line: &str| line.split_whitespace().take(3).eq(["shipped", model, extractor]);
            assert!(table.lines().any(is_row), "{table}");
        }
    }
}

#[test]
fn against_shows_where_two_rule_sets_differ() {
    let folder = folder();
    std::fs::create_dir(folder.path().join("few")).unwrap();
    std::fs::write(folder.path().join("few/one.rules"), "(rule sub-self (sub ?x ?x) = 0)").unwrap();
    let result = json(folder.path(), "compare in.ll --cost count --against few --json");
    let after = column(&result["results"], "after");
    assert_eq!((after[2].floor(), after[6].floor()), (5.0, 6.0));
    assert_eq!(result["results"][6]["rules"], "few");
    assert_eq!(result["differences"][0]["function"], "shared");
}

#[test]
fn measure_gives_real_bytes_beside_predicted_ones() {
    let folder = folder();
    let padded = SHARED_OPERAND.replace("  ret i1", "  %a = call i32 @g()\n  %b = udiv i32 %a, 77\n  %c = sub i32 %b, %b\n  store volatile i32 %c, ptr %p\n  ret i1");
    std::fs::write(folder.path().join("in.ll"), padded + "declare i32 @g()\n").unwrap();
    let bytes = &json(folder.path(), "compare in.ll --cost size --measure --json")["results"][2]["bytes"];
    let number = |name: &str| bytes[name].as_i64().unwrap();
    assert!(number("predicted_after") < number("predicted_before"), "{bytes}");
    assert!((10..=number("real_before")).contains(&number("real_after")), "{bytes}");
}

#[test]
fn exported_graphs_are_read_back_and_stay_in_their_folder() {
    let folder = folder();
    assert!(phisat(folder.path(), "opt in.ll --cost count -o out.ll --emit-egraph graphs").status.success());
    let mut names: Vec<_> =
        std::fs::read_dir(folder.path().join("graphs")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["0-shared.json", "1-____odd_name_.json"]);
    assert!(
        std::fs::read_to_string(folder.path().join("graphs/0-shared.json"))
            .unwrap()
            .contains("\"compare-zext-constant\"")
    );
    let result = json(folder.path(), "compare graphs/0-shared.json --json");
    assert_eq!(column(&result["graphs"][0]["results"], "cost")[3].floor(), 4.0);
    assert_eq!(result["graphs"][0]["exact"], true);
}

#[test]
fn bad_usage_names_its_cause() {
    let folder = folder();
    std::fs::write(folder.path().join("bad.json"), "{\"nodes\": 3}").unwrap();
    for (line, cause) in [
        ("compare in.ll --function absent", "no function named `absent`"),
        ("compare in.ll in.ll", "one module"),
        ("compare bad.json", "bad.json: invalid type"),
        ("compare bad.json --measure", "need LLVM IR"),
    ] {
        let output = phisat(folder.path(), line);
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{line}: {output:?}");
    }
}

#[test]
fn one_step_misses_what_only_pays_together() {
    let folder = folder();
    let extensions = |line| String::from_utf8(phisat(folder.path(), line).stdout).unwrap().matches("zext").count();
    assert_eq!(extensions("opt in.ll --cost count"), 0);
    assert_eq!(extensions("opt in.ll --cost count --one-step"), 1);
}

#[test]
fn a_cost_model_and_an_extractor_can_come_from_outside() {
    struct ShiftsAreDear;
    impl CostModel for ShiftsAreDear {
        fn price(&self, instruction: Instruction) -> Price {
            Price { fixed: if instruction.operation == Operation::Shift { 9000 } else { 1000 }, per_run: 0 }
        }
    }
    struct KeepTheInput;
    impl Extractor for KeepTheInput {
        fn extract(&self, problem: &Problem) -> Option<Solution> {
            let mut first = vec![None; problem.class_count()];
            problem.nodes().rev().for_each(|node| first[problem.class(node).as_u32() as usize] = Some(node));
            problem.evaluate(&first).ok()
        }
    }
    let func = phisat::llvm::parse_function("define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}").unwrap();
    let shifts = |options| Optimizer::new(options).optimize(&func).unwrap().0.to_string().contains("shl");
    assert!(shifts(Options::default()));
    assert!(!shifts(Options { cost: Cost::Custom(Arc::new(ShiftsAreDear)), ..Options::default() }));
    assert!(!shifts(Options { extractor: Arc::new(KeepTheInput), ..Options::default() }));
}
