//! Bad input, and the verifier.

use phisat::ir::{self, Flags, Function, Opcode, Type};
use phisat::llvm::{MAX_TYPE_DEPTH, Module, ParseError, parse_function};

const FIXTURES: [&str; 3] = [
    include_str!("reader/everything.ll"),
    include_str!("reader/typed_pointers.ll"),
    include_str!("reader/debug_records.ll"),
];

/// Reads and prints every function.
fn read(text: impl AsRef<[u8]>) -> Result<Vec<String>, ParseError> {
    let module = Module::parse(text.as_ref())?;
    (0..module.definitions().len()).map(|index| Ok(module.function(index)?.to_string())).collect()
}

/// Asserts an error with this cause where `^` stands in the text.
#[track_caller]
fn assert_error(marked: &str, cause: &str) {
    let error = read(marked.replace('^', "")).expect_err(marked);
    assert!(error.message().contains(cause), "{error}");
    let place = marked.lines().zip(1..).find_map(|(line, number)| Some((number, line.find('^')? + 1)));
    assert_eq!(Some((error.line(), error.column())), place, "{error}");
}

#[test]
fn errors_at_the_top_level() {
    for (text, cause) in [
        ("^int main() {}", "expected a top-level entity"),
        ("@g = global i8 0 ^junk = 1", "top-level entity"),
        ("define void ^@f() { ret void", "the body of `@f` never ends"),
        ("define void @f()^", "the file ends here"),
        ("@g = constant [1 x i8] c^\"a", "string never ends"),
        ("^/* comment", "comment never ends"),
        ("@g = global i8 0 ^@g = global i8 1", "`@g` is defined twice"),
        ("@g = global ptr ^@h", "`@h` is neither defined nor declared"),
        ("@g = global [2 x i8] ^[i8 1]", "has 2 elements, not 1"),
        ("@g = global { i8 } { ^i16 1 }", "must have type `i8`"),
        ("declare void @f(^%T)", "the type `%T` is not defined"),
        ("%A = type { %B } %B = type { [1 x ^%A] }", "contains itself"),
        ("target datalayout = ^\"e-i32:7\"", "`i32:7` is not a valid part"),
        ("!0 = !{^!1}", "the metadata node `!1` is not defined"),
        ("!names = !{^!7}", "the metadata node `!7` is not defined"),
        ("@g = global ptr blockaddress(@f, ^%b) define void @f() { ret void }", "`%b` is not a label of `@f`"),
        ("^“define”", "U+201C"),
        ("^\0\u{1}", "the byte 0x00"),
    ] {
        assert_error(text, cause);
    }
    for (bytes, cause) in [(&b"BC\xC0\xDE"[..], "bitcode"), (b"\xFF\xFEd\0", "UTF-16"), (b"d\0e\0", "UTF-16")] {
        assert!(read(bytes).unwrap_err().message().contains(cause));
    }
}

#[test]
fn errors_in_a_body() {
    let diamond = "br i1 %c, label %a, label %b a: %v = add i8 %x, 1 br label %b b:";
    let invoke = "%v = invoke i8 @f(i8 0) to label %a unwind label %b a: ret i8 %v b:";
    for (body, cause) in [
        ("%y = ^ad i8 %x, 1", "`ad` is not an instruction"),
        ("call void @f()\n^retrun i8 0", "`retrun` is not an instruction"),
        ("%y = add ^int %x, 1", "expected a type, found `int`"),
        ("%y = add ^exact i8 %x, 1", "`add` cannot be `exact`"),
        ("%y = icmp ^i8 %x, 1", "expected a predicate"),
        ("%y = add i8 %x ^1", "expected `,`"),
        ("%y = add i8 %x, 1 ^", "has no terminator"),
        ("ret i8 ^%y", "the value `%y` is not defined"),
        ("br label ^%b", "the label `%b` is not defined"),
        ("ret i8 %x, !dbg ^!4", "`!4` is not defined"),
        ("^%x = add i8 1, 1", "`%x` is defined twice"),
        ("^%0 = add i8 1, 1", "out of order"),
        ("^%y = store i8 0, ptr null", "without a result"),
        ("%y = add i16 ^%x, 1", "has type `i8`, but is used as `i16`"),
        ("ret i8 ^%y b: %y = add i16 1, 1", "has type `i16`, but is used as `i8`"),
        ("ret i8 ^1.0", "a value of type `i8`"),
        ("%y = fneg float ^0.1", "cannot hold `0.1` exactly"),
        ("%y = load i8, ptr null, align ^3", "power of two"),
        ("%y = extractvalue [2 x i8] undef, ^2", "has no member `2`"),
        ("%y = getelementptr { i8 }, ptr null, i8 0, ^i8 %x", "selects no part"),
        ("call void (i16) ^@f(i8 %x)", "do not match `void (i16)`"),
        ("^ret i16 0", "returns `i16`, but the function returns `i8`"),
        ("^%y = fadd i8 %x, %x ret i8 %y", "`fadd` cannot take (`i8`, `i8`)"),
        ("^%y = zext i8 %x to i8 ret i8 %y", "cannot convert `i8` to `i8`"),
        ("^%y = select nnan i1 %c, i8 0, i8 1 ret i8 %y", "fast-math flags"),
        ("^%y = select i1 %c, token none, token none ret i8 0", "`select` cannot take"),
        ("^%y = add i8 %y, 1 ret i8 %y", "only a phi may use its own result"),
        ("^%y = call i8 @llvm.ctlz.i8(i8 %x, i1 %c) ret i8 %y", "must be a constant"),
        ("^%y = musttail call i8 @f(i8 %x, i1 %c) ret i8 %x", "return of its result"),
        ("e: ^br label %e", "branch to the entry block"),
        ("^switch i8 %x, label %a [ i8 1, label %a i8 257, label %a ] a: ret i8 0", "two cases for 1"),
        ("br i1 %c, label %a, label %a a: ^%y = phi i8 [ 0, %0 ] ret i8 0", "1 entries for 2"),
        ("br i1 %c, label %a, label %a a: %y = phi i8 [ 0, %0 ], [ 1, ^%0 ] ret i8 0", "two different values"),
        (&format!("{diamond} ^ret i8 %v"), "not defined on every path"),
        (&format!("{diamond} ^%y = phi i8 [ %v, %a ], [ %v, %0 ] ret i8 %y"), "not defined on every path"),
        (&format!("{diamond} ^%y = phi i8 [ %v, %a ] ret i8 %y"), "lacks a value"),
        (&format!("{diamond} %y = phi i8 [ %v, ^%b ] ret i8 %y"), "`%b` is not a predecessor"),
        (&format!("{diamond} freeze i8 0 ^phi i8 [ 0, %a ], [ 0, %0 ] ret i8 0"), "phis must come first"),
        (&format!("^{invoke} ret i8 0"), "must unwind to an exception pad"),
        (&format!("{invoke} landingpad i8 cleanup ^ret i8 %v"), "not defined on every path"),
        (&format!("{invoke} landingpad i8 cleanup ^br label %b"), "only unwinding may enter"),
        (
            "%v = invoke i8 @f() to label %a unwind label %b a: ^ret i8 %v b: landingpad i8 cleanup br label %a",
            "not defined on every path",
        ),
    ] {
        assert_error(&format!("define i8 @f(i8 %x, i1 %c) personality ptr @f {{ {body}}}"), cause);
    }
}

#[test]
fn an_error_shows_file_line_column_and_a_caret() {
    let error = read("define i8 @f() {\r\n\tret i8 %é\r\n}").unwrap_err();
    let expected = "error: expected a value, found `%`\n  ┌─ in.ll:2:9\n  │\n2 │     ret i8 %é\n  │            ^";
    assert_eq!(error.render("in.ll"), expected);

    let error = read(format!("{}\u{1b}[2J", " ".repeat(1 << 20))).unwrap_err();
    assert_eq!(error.column(), (1 << 20) + 1);
    assert!(error.to_string().len() < 1000 && !error.to_string().contains('\u{1b}'));
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_beyond_it() {
    let texts = |depth: usize| {
        let arrays = "[1 x ".repeat(depth) + "i8" + &"]".repeat(depth);
        let chain: String = (0..depth).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
        [
            format!("define void @f({arrays} %x) {{ store {arrays} %x, ptr null ret void }}"),
            format!("{chain}%t{depth} = type {{}}"),
            format!("@g = external global i8{}", "*".repeat(depth)),
            format!("@g = external global {}{}", "i8 (".repeat(depth.min(2000)), ")*".repeat(depth.min(2000))),
        ]
    };
    for text in texts(MAX_TYPE_DEPTH as usize - 4) {
        read(text).unwrap();
    }
    for text in texts(20_000) {
        assert!(read(text).unwrap_err().message().contains("may nest at most"));
    }
    let expression = "getelementptr (i8, ptr ".repeat(20_000) + "null" + &", i8 1)".repeat(20_000);
    assert!(read(format!("define ptr @f() {{ ret ptr {expression} }}")).unwrap()[0].contains(&expression));
}

#[test]
fn damaged_text_is_refused_or_printed_in_a_form_that_is_stable() {
    let mut seed = 1u64;
    let mut random = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    let rounds = std::env::var("PHISAT_READER_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let (mut refused, mut accepted) = (0, 0);
    for round in 0..rounds {
        let fixture = FIXTURES[round % FIXTURES.len()];
        let mut words: Vec<&str> = fixture.split_inclusive([' ', '\n', ',', '(', ')']).collect();
        let (at, other) = (random(words.len()), words[random(words.len())]);
        match random(6) {
            0 => words.truncate(at),
            1 => words[at] = "",
            2 => words.insert(at, other),
            3 => words[at] = &other[..random(other.len())],
            _ => words[at] = other,
        }
        let text = words.concat();
        match rewritten(text.as_bytes()) {
            Ok(once) => {
                assert!(rewritten(&once).is_ok_and(|twice| twice == once), "{text}");
                accepted += 1;
            }
            Err(error) => {
                assert!(error.to_string().contains('^'), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > rounds / 2 && accepted > rounds / 50, "{refused} refused, {accepted} accepted");
}

fn rewritten(text: &[u8]) -> Result<Vec<u8>, ParseError> {
    let module = Module::parse(text)?;
    let printed =
        (0..module.definitions().len()).map(|index| Ok(Some(module.print_function(index, &module.function(index)?))));
    let mut out = Vec::new();
    module.write(&printed.collect::<Result<Vec<_>, ParseError>>()?, &mut out).unwrap();
    Ok(out)
}

#[test]
fn the_verifier_catches_what_text_cannot_say() {
    let text = "define i8 @f(i8 %x, i1 %c) { %slot = alloca i8  call void @llvm.lifetime.start.p0(ptr %slot)
        %y = add i8 %x, 1  br i1 %c, label %a, label %b  a: br label %b
        b: %z = phi i8 [ %x, %0 ], [ %y, %a ] ret i8 %z }";
    let original = parse_function(text).unwrap();
    let [entry, arm, join] = original.layout[..] else { panic!("three blocks") };
    let [_, marker, add, _] = original[entry].insts[..] else { panic!("four instructions") };
    let (phi, edge) = (original[join].insts[0], original[arm].exits[0]);
    type Damage<'a> = &'a dyn Fn(&mut Function);
    let cases: [(Damage, &str); 13] = [
        (&|func| func[add].op = Opcode::Copy.into(), "`copy` is not an instruction"),
        (&|func| func[add].flags = Flags::EXACT, "cannot have the flags"),
        (&|func| func[add].block = arm, "another block"),
        (&|func| func[arm].insts.insert(0, add), "two places"),
        (&|func| _ = func[entry].insts.remove(2), "not part of the function"),
        (&|func| func[phi].args.truncate(1), "one input for each edge"),
        (&|func| func[edge].index = 0, "at its index"),
        (&|func| func[edge].from = entry, "does not leave this block"),
        (&|func| func[entry].weights = vec![1], "one weight"),
        (&|func| _ = func.connect(entry, arm), "by which no block enters it"),
        (&|func| func[entry].exits[0] = func.connect(entry, join), "two edges join"),
        (&|func| func[marker].args[1] = func.constant(Opcode::Null, Type::ptr()), "must be an `alloca`"),
        (&|func| func[marker].args[1] = func.params[0].0, "where `ptr` is needed"),
    ];
    for (damage, cause) in cases {
        let mut func = original.clone();
        damage(&mut func);
        let error = ir::verify(&func).expect_err(cause);
        assert!(error.cause.contains(cause), "{error}, not {cause}");
    }
}
