//! The reader of rules, and the guide that describes their language.

use std::path::{Path, PathBuf};

use phisat::ir::{Opcode, Predicate};
use phisat::llvm::{Module, parse_function};
use phisat::{Cost, Diagnostic, Example, Optimizer, Options, RuleError, Rules};

const GUIDE: &str = include_str!("../rules/README.md");

fn parse(text: &str) -> Result<Rules, RuleError> {
    Rules::parse([("mine.rules", text)])
}

#[track_caller]
fn complaint(result: Result<Rules, RuleError>) -> Diagnostic {
    match result {
        Err(RuleError::Malformed(diagnostic)) => diagnostic,
        other => panic!("expected a complaint, found {:?}", other.map(|rules| rules.list().to_vec())),
    }
}

/// A text with its fault between `«` and `»`, a part of the message, and a part of the help.
const MISTAKES: &[[&str; 3]] = &[
    ["«(»rule r (add ?x 0) = ?x", "never closed", "add a `)`"],
    ["(example r «`»define)", "never closed", "backtick"],
    ["«(example (add ?x 0) => ?x)»", "the name of its rule", "(example RULE"],
    ["(«rlue» r (add ?x 0) = ?x)", "does not belong", "did you mean `rule`?"],
    ["(rule r («fneg2» ?x) = ?x)", "unknown operator", "lists every word"],
    ["(rule r (add ?x «()») = ?x)", "empty list", "`_`"],
    ["(rule r «(not ?x ?y)» = ?x)", "cannot be used like this", "`(not ?x)`"],
    ["(rule r (add ?x ?y) = «?z»)", "unbound variable `?z`", "`:if (let ?z …)`; the rule has ?x, ?y"],
    ["(rule r (jump ?e) => «?e»)", "expected an exit, found an edge", "`(jump ?e)`"],
    ["(rule r (load _ ?p) => (add «?p» 1))", "expected an integer, found a pointer", "`ptrtoint`"],
    ["(rule r «(switch ?x)» => (unreachable))", "takes 2 operands", "`(switch INTEGER EDGE (case KEY EDGE)…)`"],
    ["(rule r (add ?x 0) = ?x)«)»", "closes nothing", ""],
    ["«(rule (add ?x 0) = ?x)»", "expected a rule", "(rule NAME"],
    ["(rule r (add ?x 0) «->» ?x)", "does not belong", "=>"],
    ["(rule r (add ?x 0) = ?x «:while» true)", "expected `:if", ""],
    ["(rule r (add ?x 0) = ?x «:when» true)", "expected a phase", ":when last"],
    ["(rule r («...» add ?x 0) = ?x)", "nothing to repeat", ""],
    ["(rule r («ad» ?x 0) = ?x)", "unknown operator `ad`", "did you mean `add`?"],
    ["(rule r («selcet» _ ?x ?x) = ?x)", "unknown operator", "did you mean `select`?"],
    ["(rule r («icmp» eq ?x ?x) = true)", "unknown operator", "`(slt ?x ?y)`"],
    ["(rule r (add «x» 0) = x)", "unknown operator", "write `?x`"],
    ["(rule r (add «%x» 0) = %x)", "unknown operator", "write `?x`"],
    ["(rule r (add «posion» _) => poison)", "unknown operator", "did you mean `poison`?"],
    ["(rule r (and ?x «0xff») = ?x)", "unknown operator", "decimal"],
    ["(rule r («$op» ?x 0) = ?x)", "unknown operator", ":for $op"],
    ["(rule r («add.nws» ?x 0) => ?x)", "unknown flag `nws`", "did you mean `nsw`?"],
    ["(rule r («xor.nsw» ?x 0) => ?x)", "takes no such flag", "leave the flag out"],
    ["(rule r (add ?left 0) = «?lfet»)", "unbound variable `?lfet`", "did you mean `?left`?"],
    ["(rule r (add ?x #k) = ?x :if (eq «?k» 0))", "unbound variable", "did you mean `#k`?"],
    ["(rule r (jump ?e) => (jump «0»))", "type mismatch: expected an edge, found an integer", ""],
    ["(rule r (eq (i8 ?x) 0) = «?x»)", "type mismatch: expected an i1, found an i8", "`(ne ?x 0)`"],
    ["(rule r (add ?x ?y) = (add «(zext ?x)» ?y))", "converts a type to itself", ""],
    ["(rule r (add ?x 0) = (zext «(trunc ?x)»))", "which type", "`(like ?x"],
    ["(rule r «(add ?x)» = ?x)", "takes 2 operands", "`(add INTEGER INTEGER)`"],
    ["(rule r (?op ?x ?y) = «(?op ?y)»)", "matched with 2 operands", ""],
    ["(rule r (sub («add.nsw» ?x ?y) ?y) = ?x)", "holds only at a place", "write `=>`"],
    ["(rule r («load» _ _) = 0)", "holds only at a place", "write `=>`"],
    ["(rule r («known» ?x) = ?x)", "cannot be matched", ""],
    ["(rule r (add ?x 0) = («either» ?x ?x))", "can only be matched", ""],
    ["(rule r (phi _ ?x... «?y»...) = 0)", "only one operand", ""],
    ["(rule r ($a ?x $b) = ?x :for ($a $b) (add 0) «(mul)»)", "expected a list of 2", ""],
    ["(rule r (add ?x 0) = ?x) (rule «r» (or ?x 0) = ?x)", "duplicate rule name `r`", "mine.rules:3"],
];

#[test]
fn a_mistake_is_shown_with_its_place_and_a_suggestion() {
    for [marked, message, help] in MISTAKES {
        let (start, end) = (marked.find('«').unwrap(), marked.find('»').unwrap() - '«'.len_utf8());
        let line = marked.replace(['«', '»'], "");
        for lead in ["; a comment\n\n", "\u{feff}; a comment\r\n\r\n"] {
            let diagnostic = complaint(parse(&format!("{lead}{line}")));
            let shown = diagnostic.to_string();
            let carets = format!("│ {}{}", " ".repeat(start), "^".repeat(end - start));
            assert!(diagnostic.message().contains(message), "{marked}\n{shown}");
            assert!(diagnostic.help().is_some_and(|it| it.len() > 8 && it.contains(help)), "{marked}\n{shown}");
            assert!(shown.contains(&format!("mine.rules:3:{}\n", start + 1)), "{marked}\n{shown}");
            assert!(shown.contains(&line) && shown.lines().any(|line| line.ends_with(&carets)), "{marked}\n{shown}");
        }
    }
}

#[test]
fn a_duplicate_in_another_file_names_both() {
    let rule = "(rule r (add ?x 0) = ?x)";
    let shown = complaint(Rules::parse([("a.rules", rule), ("b.rules", rule)])).to_string();
    assert!(shown.contains("b.rules:1:7") && shown.contains("the first is at a.rules:1"), "{shown}");
}

#[test]
fn rules_beyond_the_limits_are_refused() {
    let variables: String = (0..41).map(|index| format!(" ?x{index}")).collect();
    for (text, limit) in [
        ("(".repeat(1_000_000), "more than 32 deep"),
        (format!("(rule r (phi _{variables}) = ?x0)"), "at most 40 variables"),
        (format!("(rule r (add ?x 0) = ?x{})", " :for $a 0 1".repeat(64)), "at most 1024 choices"),
    ] {
        let diagnostic = complaint(parse(&text));
        assert!(diagnostic.message().contains(limit), "{diagnostic}");
    }
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let text = "; Zero is neutral.\n(rule neutral\n  ($op ?x 0) = ?x ; on either side\n  :for $op add xor)\n";
    let func = parse_function("define i8 @f(i8 %x) { %a = add i8 0, %x  %b = xor i8 %a, 0  ret i8 %b }").unwrap();
    let windows = text.replace('\n', "\r\n");
    for bytes in [
        text.into(),
        windows.clone().into_bytes(),
        format!("\u{feff}{windows}").into_bytes(),
        text.replace("  ", "\t\u{a0}").into_bytes(),
        [text.as_bytes(), b"; caf\xe9, in Latin-1"].concat(),
    ] {
        let folder = tempfile::tempdir().unwrap();
        for (name, contents) in [("Mine.RULES", &bytes[..]), ("._Mine.rules", b"\0\x05("), ("mine.rules~", b"(")] {
            std::fs::write(folder.path().join(name), contents).unwrap();
        }
        let rules = Rules::load(folder.path()).unwrap();
        let [rule] = rules.list() else { panic!("expected one rule") };
        assert_eq!((&rule.name[..], &rule.description[..], rule.line), ("neutral", "Zero is neutral.", 2));
        let (result, _) = Optimizer::new(Options::with_rules(rules)).optimize(&func).unwrap();
        assert!(result.to_string().contains("ret i8 %x"), "{result}");
    }
}

#[test]
fn utf_16_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let bytes: Vec<u8> = "\u{feff}(rule r (add ?x 0) = ?x)".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.path().join("mine.rules"), bytes).unwrap();
    assert!(complaint(Rules::load(folder.path())).to_string().contains("UTF-16"));
}

/// Every word that the reader knows is quoted in the vocabulary's source, or names an opcode or a predicate.
fn words() -> Vec<&'static str> {
    let quoted = include_str!("../src/rewrite/vocabulary.rs").split('"').skip(1).step_by(2);
    let names = Opcode::ALL.iter().map(|code| code.name()).chain(Predicate::ALL.map(Predicate::name));
    let is_known = |word: &str, kind: &str| {
        let is_unknown = |error: RuleError| error.to_string().contains(&format!("unknown {kind}"));
        !parse(&format!("(rule r ({word}) => 0)")).is_err_and(is_unknown)
    };
    let is_word = |word: &&str| is_known(word, "operator") || is_known(&format!("add.{word}"), "flag");
    quoted.chain(names).filter(|word| word.starts_with(char::is_lowercase)).filter(is_word).collect()
}

#[test]
fn the_guide_explains_every_word() {
    // A word is explained by the row of a table that it opens.
    let first_cells = GUIDE.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let terms = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let explained: Vec<&str> =
        terms.filter_map(|term| term.split([' ', '(', ')']).find(|word| !word.is_empty())).collect();
    let mut words = words();
    assert!(["add", "ult", "gep", "via", "dead-end", "inverse", "nsw"].iter().all(|word| words.contains(word)));
    words.retain(|word| !explained.contains(word));
    assert!(words.is_empty(), "rules/README.md has no row for {words:?}");
}

#[test]
fn the_guide_lists_every_file_and_no_other() {
    let mut listed: Vec<&str> = GUIDE.lines().filter_map(|line| line.strip_prefix("| [")?.split(']').next()).collect();
    listed.sort_unstable();
    let shipped: Vec<&str> = Rules::shipped_files().iter().map(|file| file.0.to_str().unwrap()).collect();
    assert_eq!(listed, shipped);
}

#[test]
fn the_rules_in_the_guide_are_well_formed() {
    let blocks = GUIDE.split("```lisp\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let rules = parse(&blocks.collect::<String>()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(rules.list().len(), GUIDE[GUIDE.find("## Syntax").unwrap()..].matches("\n(rule my-").count());
    let all = Rules::shipped().with(&rules);
    assert!(!rules.examples().is_empty());
    rules.examples().iter().for_each(|example| example.run(&all).unwrap_or_else(|error| panic!("{error}")));
}

#[test]
fn every_shipped_rule_has_a_description() {
    let bare = Rules::shipped().filter(|rule| rule.description.is_empty());
    assert_eq!(bare.list(), []);
}

#[test]
fn the_shipped_examples_pass() {
    let rules = Rules::shipped();
    let failure = |example: &Example| {
        example.run(&rules).err().map(|error| format!("{}:{}: {error}", example.file().display(), example.line()))
    };
    let failures: Vec<String> = rules.examples().iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "`phisat rules test --rules rules` shows the same:\n{}", failures.join("\n"));
}

/// Strikes out the rules that have a part in the result of some function of a case.
fn strike_fired(case: &Path, cost: &Cost, unfired: &mut Vec<String>) {
    let optimizer = Optimizer::new(Options { cost: cost.clone(), stats: true, ..Options::default() });
    let (text, rules) = (std::fs::read(case).unwrap(), Rules::shipped());
    let module = Module::parse(&text).unwrap();
    for index in 0..module.definitions().len() {
        let (_, report) = optimizer.optimize(&module.function(index).unwrap()).unwrap();
        for (rule, _) in rules.list().iter().zip(report.stats).filter(|(_, stats)| stats.reached > 0) {
            unfired.retain(|name| *name != rule.name);
        }
    }
}

#[test]
fn every_shipped_rule_is_fired_by_an_example_or_a_case() {
    let rules = Rules::shipped();
    let mut unfired: Vec<String> = rules.list().iter().map(|rule| rule.name.clone()).collect();
    unfired.retain(|name| rules.examples().iter().all(|example| example.rule() != name));
    let entries = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let cases: Vec<PathBuf> =
        entries(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).flat_map(entries).collect();
    // The test of the cases runs each under all three models, and checks every result.
    for cost in [Cost::Count, Cost::Speed, Cost::Size] {
        for case in cases.iter().filter(|path| path.extension().is_some_and(|extension| extension == "ll")) {
            strike_fired(case, &cost, &mut unfired);
        }
    }
    assert!(unfired.is_empty(), "add an `(example RULE …)` beside each of {unfired:?}; rules/README.md shows how");
}
