//! The optimizer as a library.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use phisat::check::{ValidateOptions, Verdict, validate};
use phisat::extract::{CostModel, Extractor, Instruction, Local, Operation, Price, Problem, Solution};
use phisat::ir::Function;
use phisat::llvm::{Module, parse_function};
use phisat::{Cost, Error, Optimizer, Options, Report, Rules, Stop};

const TOUR: &str = include_str!("../examples/tour.ll");
const TIMES_EIGHT: &str = "define i32 @f(i32 %x) { %r = mul i32 %x, 8  ret i32 %r }";

fn function(text: &str) -> Function {
    parse_function(text).unwrap()
}

fn optimize(options: Options, text: &str) -> Result<(Function, Report), Error> {
    Optimizer::new(options).optimize(&function(text))
}

fn with_rules(text: &str) -> Options {
    Options::with_rules(Rules::parse([("mine.rules", text)]).unwrap())
}

#[test]
fn the_report_tells_what_happened() {
    let text = "define i32 @f(i32 %x) { %a = add i32 %x, 0  %b = add i32 %a, 0  ret i32 %b }";
    let options = Options { cost: Cost::Count, ..with_rules("(rule used (add ?x 0) = ?x) (rule idle (or ?x 0) = ?x)") };
    let (result, report) = optimize(options, text).unwrap();
    assert_eq!(result.to_string().trim(), "define i32 @f(i32 %x) {\n  ret i32 %x\n}");
    assert_eq!((report.changed, report.instructions_before, report.instructions_after), (true, 3, 1));
    assert_eq!((report.cost_before.round(), report.cost_after.round()), (3.0, 1.0));
    assert_eq!((report.rules_used, report.stop), (vec![("used".to_owned(), 2)], Stop::Saturated));
}

#[test]
fn a_function_that_gets_no_cheaper_comes_back_as_it_was() {
    let text = "define i32 @f(i32 %x, i32 %y) { %r = sub nsw i32 %x, %y  ret i32 %r }";
    let (result, report) = optimize(Options::default(), text).unwrap();
    assert_eq!(result.to_string(), function(text).to_string());
    assert!(!report.changed && report.cost_after == report.cost_before && report.rules_used.is_empty());
}

#[test]
fn each_way_to_stop_early_is_reported() {
    let stop = |options, text| optimize(options, text).unwrap().1.stop;
    assert_eq!(stop(Options::default(), include_str!("cases/traps/optnone.ll")), Stop::Skipped);
    assert_eq!(stop(with_rules(""), TIMES_EIGHT), Stop::Skipped);
    assert_eq!(stop(Options { max_rounds: 1, ..Options::default() }, TIMES_EIGHT), Stop::RoundLimit);
}

#[test]
fn a_result_carries_its_new_globals() {
    let result = phisat::optimize(function(include_str!("cases/cfg/switch-to-table.ll"))).unwrap().to_string();
    assert!(result.contains("constant [6 x i32]"), "{result}");
    assert_eq!(function(&result).name.as_str(), "f");
}

#[test]
fn speed_means_size_for_a_function_marked_so() {
    let cost = |cost, text: &str| optimize(Options { cost, ..Options::default() }, text).unwrap().1.cost_before;
    let size = cost(Cost::Size, TIMES_EIGHT);
    assert_ne!(cost(Cost::Speed, TIMES_EIGHT), size);
    for mark in ["optsize {", "minsize {"] {
        assert_eq!(cost(Cost::Speed, &TIMES_EIGHT.replace('{', mark)), size);
    }
}

#[test]
fn a_long_function_has_to_gain_more_than_the_noise() {
    let is_changed = |calls: usize, cost| {
        let body = "call void @g(i32 %sum)\n".repeat(calls);
        let text = format!("declare void @g(i32) define void @f(i32 %x) {{ %sum = add i32 %x, 0  {body} ret void }}");
        optimize(Options { cost, ..Options::default() }, &text).unwrap().1.changed
    };
    assert_eq!(
        [is_changed(20, Cost::Speed), is_changed(40, Cost::Speed), is_changed(40, Cost::Count)],
        [true, false, true]
    );
}

#[test]
fn a_cost_model_of_ones_own_decides() {
    struct Dislikes(Operation);
    impl CostModel for Dislikes {
        fn price(&self, instruction: Instruction) -> Price {
            Price { fixed: if instruction.operation == self.0 { 9000 } else { 1000 }, per_run: 0 }
        }
    }
    for (disliked, expected) in [(Operation::Multiply, "= shl"), (Operation::Shift, "= mul")] {
        let options = Options { cost: Cost::Custom(Arc::new(Dislikes(disliked))), ..Options::default() };
        assert!(optimize(options, TIMES_EIGHT).unwrap().0.to_string().contains(expected));
    }
}

#[test]
fn an_extractor_of_ones_own_decides() {
    struct Willing(bool);
    impl Extractor for Willing {
        fn extract(&self, problem: &Problem) -> Option<Solution> {
            Local.extract(problem).filter(|_| self.0)
        }
    }
    for is_willing in [true, false] {
        let options = Options { extractor: Arc::new(Willing(is_willing)), ..Options::default() };
        assert_eq!(optimize(options, TIMES_EIGHT).unwrap().1.changed, is_willing);
    }
}

#[test]
fn an_invalid_function_is_an_error() {
    let mut func = function(TIMES_EIGHT);
    let entry = func.entry();
    func[entry].insts.pop();
    assert!(matches!(phisat::optimize(func), Err(Error::InvalidInput(_))));
}

#[test]
fn a_wrong_rule_is_an_error_where_it_shows() {
    let result = optimize(with_rules("(rule wrong (ret _) => (ret))"), TIMES_EIGHT);
    assert!(matches!(result, Err(Error::InvalidResult(_))), "{result:?}");
    let result = optimize(with_rules("(rule wrong (mul _ 8) = 1)"), TIMES_EIGHT);
    assert!(matches!(&result, Err(Error::Contradiction { rule }) if rule == "wrong"), "{result:?}");
}

#[test]
fn an_exploding_rule_is_named_and_the_result_is_right() {
    let numbers: String = (1..=30).map(|number| format!(" {number}")).collect();
    let rules = format!(
        "(rule neutral (add ?x 0) = ?x)
         (rule swell (?op ?x ?y) = (?op (add (sub ?x $j) $j) (xor (xor ?y $k) $k)) :for $j {numbers} :for $k {numbers})"
    );
    let text = "define i32 @f(i32 %x, i32 %y) {
                  %a = add i32 %x, 0  %b = mul i32 %a, %y  %c = xor i32 %b, %x  %d = sub i32 %c, %y  ret i32 %d }";
    let (result, report) = optimize(with_rules(&rules), text).unwrap();
    assert_eq!((report.stop, report.instructions_after), (Stop::Budget { rule: "swell".into() }, 4));
    assert!(!matches!(validate(&function(text), &result, &ValidateOptions::default()), Verdict::Refuted(_)));
}

#[test]
fn a_module_gives_what_its_functions_give_alone() {
    let (module, optimizer, heard) =
        (Module::parse(TOUR.as_bytes()).unwrap(), Optimizer::default(), AtomicUsize::new(0));
    let mut optimized =
        optimizer.optimize_module(&module, |bytes| _ = heard.fetch_add(bytes, Ordering::Relaxed)).unwrap();
    assert_eq!(heard.into_inner(), module.definitions().map(|definition| definition.bytes).sum::<usize>());
    let mut text = Vec::new();
    optimized.write(&mut text).unwrap();
    for index in 0..2 {
        let (alone, report) = optimizer.optimize(&module.function(index).unwrap()).unwrap();
        assert!(report.changed && String::from_utf8_lossy(&text).contains(alone.to_string().trim()));
        assert_eq!(optimized.outcomes[index].report.as_ref().unwrap(), &report);
        optimized.take_back(index, Error::Refuted(String::new()));
    }
    text.clear();
    optimized.write(&mut text).unwrap();
    assert_eq!(text, TOUR.as_bytes());
}

#[test]
fn a_select_of_one_cast_spends_no_budget() {
    let names = ["fold-constants", "op-of-phi", "shared-false", "shared-true", "select-of-casts", "select-of-long-ops"];
    let rules = Rules::shipped().filter(|rule| names.contains(&rule.name.as_str()));
    let text = "declare void @show(i128) nounwind willreturn
                define void @f(i1 noundef %c) {
                  entry: br i1 false, label %join, label %other
                  other: br label %join
                  join: %p = phi i32 [ 10, %entry ], [ 9, %other ]  %wide = zext i32 %p to i128
                        %s = select i1 %c, i128 %wide, i128 %wide  call void @show(i128 %s)  ret void }";
    let (_, report) = optimize(Options { cost: Cost::Count, ..Options::with_rules(rules) }, text).unwrap();
    assert!(!matches!(report.stop, Stop::Budget { .. }), "{:?}", report.stop);
}

#[test]
fn a_new_instruction_that_let_binds_is_offered() {
    let rules = Rules::parse([("my.rules", "(rule r (mul ?x 2) => ?twice :if (let ?twice (shl ?x 1)))")]).unwrap();
    let func = phisat::llvm::parse_function("define i8 @f(i8 %x) { %r = mul i8 %x, 2  ret i8 %r }").unwrap();
    let (result, _) = Optimizer::new(Options::with_rules(rules)).optimize(&func).unwrap();
    assert!(result.to_string().contains("shl i8 %x, 1"), "{result}");
}

#[test]
fn a_wide_switch_gets_the_round_that_makes_it_a_table() {
    let cases: String = (0..1000).map(|key| format!("i32 {key}, label %case{key} ")).collect();
    let arms: String =
        (0..1000).map(|key| format!("case{key}: call void @use(i32 {})  br label %end\n", key * key % 9973)).collect();
    let text = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"  declare void @use(i32)
         define void @f(i32 %x) {{ switch i32 %x, label %end [ {cases}] {arms} end: ret void }}"
    );
    let func = Module::parse(text.as_bytes()).unwrap().function(0).unwrap();
    let (_, report) = Optimizer::default().optimize(&func).unwrap();
    assert!(report.instructions_after < 10, "{report:?}");
}
