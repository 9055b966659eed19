//! The prover on the shipped rules, on broken variants of them, and on rules that are right or wrong for one reason.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use phisat::check::prove::{Finding, Proof, SOLVER_LIMIT, check_changed, prove};
use phisat::check::{Context, Solver, ValidateOptions, Verdict, validate};
use phisat::llvm::Module;
use phisat::{Cost, Optimizer, Options, Rules};

static SOLVER: LazyLock<Solver> = LazyLock::new(|| Solver::find().expect("these tests need z3 on PATH"));

/// A shipped rule, a part of its text, and a mistake to put there.
const MISTAKES: &[[&str; 3]] = &[
    ["offset-sum", "(add #a #b)", "(sub #a #b)"],
    ["offset-is-null", "gep.inbounds", "gep"],
    ["int-round-trip", "(eq (width ?x)", "(uge (width ?x)"],
    ["extract-other", ":if (apart ?i ?j)", ""],
    ["rebuild-pair", "(eq (members ?a) 2)", ""],
    ["divide-self", "=>", "="],
    ["sdiv-of-product", "mul.nsw", "mul.nuw"],
    ["exact-sdiv", ":if (sgt #k 0)", ""],
    ["shift-twice", "(ult #b (sub (width ?x) #a))", ""],
    ["skip-forwarder", "(via ?e (jump ?f))  :if (empty ?e)", "?f"],
    ["both-true", "(select ?c ?d false)", "(and ?c ?d)"],
    ["branch-on-not", "(br ?c ?f ?t)", "(br ?c ?t ?f)"],
    ["extend-twice", "(sext zext)", "(zext sext)"],
    ["one-more", ":if (ugt (width ?x) 1)", ""],
    ["store-again", "?new ?old", "?old ?new"],
    ["store-back", "(defined ?old)", ""],
    ["store-back", "(local ?p)", ""],
    ["store-back", "(at ?e (current ?old))", ""],
    ["merge-stores", "?y ?x", "?x ?y"],
    ["merge-stores", "(parallel ?u ?f)", "(meet ?u ?f)"],
    ["within", ":if ($lt #a #b)", ""],
    ["freeze-defined", ":if (defined ?x)", ""],
    ["undef-to-zero", "and mul", "and mul or"],
    ["invoke-nounwind", ":if (nounwind ?call)", ""],
    ["resume-at-once", ":if (cleanup-only ?pad)", ""],
    ["hoist-invoke", "(alike ?x ?y)", ""],
    ["split-or", "(freeze ?c)", "?c"],
    ["widen-phis", "($ext ?p)", "($ext (not ?p))"],
    ["split-switch", "(case #c ?g))\n", ")\n"],
    ["load-of-store", "(store _ ?p ?v)", "(store _ ?q ?v)"],
    ["store-poison", "poison)", "undef)"],
    ["assume-true", "(assumption ?op)", "(call ?op)"],
    ["op-of-phi", "(phi ?B (on ?e ?x)...)", "(phi ?B (like ?x ?v)...)"],
    ["phi-of-ops-shared", ":if (above ?k ?B)", ""],
    ["phi-of-loads", ":if (at ?e (current ?v))...", ""],
    ["phi-of-same", ":if (above ?x ?B)", ""],
    ["phi-of-undef", "(defined ?x)", ""],
    ["phi-of-equals", "(at ?e (defined ?x))", ""],
    ["phi-to-select", "(const ?a)", ""],
    ["select-equal", "(int ?a)", "?a"],
    ["select-of-ops", "(select ?c ?a ?b) ?k)", "(select ?c ?b ?a) ?k)"],
    ["sink-effect", "(phi ?B ?x*...)", ""],
    ["speculate-true", "(merge ?c ?t ?f)", "(merge ?c ?f ?t)"],
    ["test-after-test", "(freeze ?x) ?g (case #k ?e) (case #j ?f)", "(freeze ?x) ?g (case #j ?f) (case #k ?e)"],
    ["any-key", "(freeze ?x)", "?x"],
    ["switch-on-sum", "(sub #k #a)", "(add #k #a)"],
    ["last-case-default", "(dead-end ?d)", "(sole ?d)"],
    ["cases-to-lookup", "(ule (sub ?x #low) #span)", "(ule ?x #span)"],
    ["all-values-to-lookup", "(case #h ?d)...", ""],
    ["lookup-table", "(table (sub ?x #low)", "(table ?x"],
    ["thread-two-true", "(via ?a (jump (taken ?exit #k)))", "(taken ?exit #k)"],
    ["switch-on-select", "(taken ?exit #a) (taken ?exit #b)", "(taken ?exit #b) (taken ?exit #a)"],
    ["never-true", ":if (returns ?e)", ""],
    ["edge-to-bad-call", "(call ?op)", ""],
];

const RIGHT: &[&str] = &[
    "(sgt (add.nsw ?x (i8 1)) ?x) => true",
    "(mul ?x 2) => (add ?x ?x) :if (defined ?x)",
    "(mul ?x 2) = (add ?x ?x)",
    "(and ?a ?b) => (select ?a ?b false)",
    "(udiv ?x #k) => (udiv ?x #k) :if (unless (eq #k 0))",
    "(lshr (shl ?x 24) 24) = (and ?x 255) :if (eq (width ?x) 32)",
    "(store (store ?m ?p ?x) ?p (like ?x ?y)) => (store ?m ?p ?y)",
    "(as ?p (phi ?B (either ?p ?x)...)) => ?x :if (above ?x ?B)",
    "(br ?c (into ?e (br ?c ?t _)) ?f) => (br ?c (via ?e (jump ?t)) ?f)",
];

const WRONG: &[&str] = &[
    // Refinements are no equalities.
    "(udiv 0 ?y) = 0",
    "(sgt (add ?x (i8 1)) ?x) = true",
    // Poison, undef and traps.
    "(mul ?x 2) => (add ?x ?x)",
    "(select ?a ?b false) => (and ?a ?b)",
    "(freeze undef) => undef",
    "(select _ ?a undef) => ?a",
    "(add ?x ?y) => (add.nsw ?x ?y)",
    "(mul ?x 0) => (urem 0 ?x)",
    "(select (eq ?x ?y) ?x (as ?r (or ?x ?y))) => ?r",
    "(xor ?x ?y) => (sub (or ?x ?y) (and ?x ?y))",
    "(jump (passing ?e (i1 ?c))) => (br ?c ?e ?e)",
    // A guard that fails shows nothing.
    "(smin ?x ?y) => ?y :if (unless (slt ?x ?y))",
    // Provenance.
    "(inttoptr (as ?a (ptrtoint ?p))) = ?p :if (eq (width ?a) (width ?p))",
    // Sizes and byte order.
    "(store (store ?m ?p _) ?p ?y) => (store ?m ?p ?y)",
    "(load (store _ ?p (int ?v)) ?p) => (trunc ?v)",
    // Operator variables, wide literals and loops.
    "(?op ?x (like ?x ?y)) = (?op ?y ?x)",
    "(and ?x 255) = ?x",
    "(add (phi ?B ?v...) ?y) = (phi ?B (add ?v ?y)...)",
    // A call that does not return is no undefined behaviour.
    "(into _ (runs (effect ?op _ _...) _)) => (block (unreachable)) :if (noreturn ?op)",
];

fn parse(text: &str) -> Rules {
    Rules::parse([("test.rules", text)]).unwrap_or_else(|error| panic!("{error}"))
}

fn examine(rule: &str, solver: Option<&Solver>) -> Proof {
    prove(&parse(&format!("(rule it {rule})")), solver, |_| ()).remove(0)
}

fn assert_none(failures: impl Iterator<Item = String>) {
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The rules that the manual lists as out of reach, each with the file that holds its test.
fn listed_as_out_of_reach() -> Vec<(&'static str, &'static str)> {
    let section = include_str!("../docs/prove.md").split("\n## Out of reach").nth(1).unwrap();
    let rows = section.lines().take_while(|line| !line.starts_with("## ")).filter(|line| line.starts_with("| `"));
    rows.map(|row| (row.split('`').nth(1).unwrap(), row.rsplit('`').nth(1).unwrap())).collect()
}

#[test]
fn shipped_rules_are_proved_or_listed() {
    let proofs = prove(&Rules::shipped(), Some(&Solver { limit: SOLVER_LIMIT, ..SOLVER.clone() }), |_| ());
    assert_none(proofs.iter().filter(|it| matches!(it.finding, Finding::Refuted(_))).map(Proof::to_string));
    let beyond = proofs.iter().filter(|it| matches!(it.finding, Finding::OutOfReach(_)));
    assert_eq!(
        beyond.map(|it| &*it.rule.name).collect::<BTreeSet<_>>(),
        listed_as_out_of_reach().iter().map(|row| row.0).collect(),
        "docs/prove.md has to list the rules that are out of reach"
    );
    let is_complete =
        |it: &&Proof| matches!(&it.finding, Finding::Holds { undecided: None, proved, .. } if !proved.is_empty());
    assert!(proofs.iter().filter(is_complete).count() * 4 > proofs.len() * 3);
}

#[test]
fn rules_out_of_reach_have_tests() {
    assert_none(listed_as_out_of_reach().into_iter().filter_map(|(rule, file)| {
        let cost = if file.contains("/size/") { Cost::Size } else { Cost::Count };
        let optimizer = Optimizer::new(Options { cost, ..Options::default() });
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        let (module, context) = (Module::parse(text.as_bytes()).unwrap(), Context::new(&text));
        let options = ValidateOptions { modules: Some([&context; 2]), solver: Some(&SOLVER), ..Default::default() };
        let verdicts = (0..module.definitions().count()).filter_map(|index| {
            let before = module.function(index).unwrap();
            let (after, report) = optimizer.optimize(&before).unwrap();
            report.rules_used.iter().any(|used| used.0 == rule).then(|| validate(&before, &after, &options))
        });
        let verdicts: Vec<Verdict> = verdicts.collect();
        let passes = |verdict: &Verdict| match verdict {
            Verdict::Undecided(_) => rule == "phi-of-pointers",
            verdict => matches!(verdict, Verdict::Holds { .. }),
        };
        let is_covered = !verdicts.is_empty() && verdicts.iter().all(passes);
        (!is_covered).then(|| format!("`{rule}` in {file}: {verdicts:?}"))
    }));
}

#[test]
fn broken_variants_from_every_file_are_refuted() {
    let (shipped, mut files) = (Rules::shipped(), BTreeSet::new());
    assert_none(MISTAKES.iter().filter_map(|[name, part, mistake]| {
        let Some(rule) = shipped.list().iter().find(|rule| rule.name == *name && rule.text.contains(part)) else {
            return Some(format!("no shipped rule `{name}` contains `{part}`"));
        };
        files.insert(&*rule.file);
        let proof = check_changed(&parse(&rule.text.replacen(part, mistake, 1))).remove(0);
        (!matches!(proof.finding, Finding::Refuted(_))).then(|| format!("with `{mistake}` for `{part}`: {proof}"))
    }));
    assert_eq!(files, Rules::shipped_files().iter().map(|file| file.0).collect(), "each rule file needs a mistake");
}

#[test]
fn right_rules_hold() {
    let proofs = RIGHT.iter().flat_map(|rule| [None, Some(&*SOLVER)].map(|solver| examine(rule, solver)));
    assert_none(
        proofs.filter(|it| !matches!(it.finding, Finding::Holds { .. })).map(|it| format!("{}\n{it}", it.rule.text)),
    );
}

#[test]
fn wrong_rules_are_refuted() {
    let proofs = WRONG.iter().map(|rule| examine(rule, None));
    assert_none(
        proofs.filter(|it| !matches!(it.finding, Finding::Refuted(_))).map(|it| format!("{}\n{it}", it.rule.text)),
    );
}

#[test]
fn the_solver_finds_what_needs_a_real_width() {
    let rule = "(lshr (lshr (lshr ?x 3) 3) 3) = 0";
    assert!(matches!(examine(rule, None).finding, Finding::Holds { .. }));
    let Finding::Refuted(counterexample) = examine(rule, Some(&SOLVER)).finding else { panic!("it is not refuted") };
    let x: u32 = counterexample.given[0].strip_prefix("?x = i16 ").unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(x >> 9 > 0);
    assert_eq!([counterexample.left, counterexample.right], [format!("is i16 {}", x >> 9), "is i16 0".to_owned()]);
}

#[test]
fn what_is_not_examined_is_never_proved() {
    let rules = [
        "(load ?m ?p) => (load (last-write ?m) ?p)",
        "(add ?x ?y) = ?x :if (eq (width ?x) 77)",
        "(add ?x #k) = ?x :if (ult #k 0)",
        "(as ?x (add ?x ?x)) = ?x",
        "(switch _ ?d (case #k _)...) => (jump ?d) :if (ugt (count #k...) 9)",
    ];
    let proofs = rules.iter().flat_map(|rule| [None, Some(&*SOLVER)].map(|solver| examine(rule, solver)));
    assert_none(
        proofs.filter(|it| !matches!(it.finding, Finding::OutOfReach(_))).map(|it| format!("{}\n{it}", it.rule.text)),
    );
}

#[test]
fn a_solver_that_gives_up_proves_nothing() {
    let solver = Solver { limit: 1, ..SOLVER.clone() };
    let proof = examine("(udiv (mul.nuw ?x ?k) ?k) => ?x", Some(&solver));
    assert!(matches!(&proof.finding, Finding::Holds { undecided: Some(8 | 16), .. }), "{proof}");
}
