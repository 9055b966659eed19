//! The validator on pairs of function bodies whose relation is known.

use std::sync::LazyLock;

use phisat::check::{Context, Solver, ValidateOptions, Verdict, validate};
use phisat::ir::{Function, Op, Opcode, Type};
use phisat::llvm::Module;

static SOLVER: LazyLock<Solver> = LazyLock::new(|| Solver::find().expect("these tests need z3 on PATH"));

const SURROUNDINGS: &str = r#"
target datalayout = "e-i64:64-n8:16:32:64"
@g = global i32 0
@h = global i32 0
@primes = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@record = constant { i8, ptr } { i8 1, ptr getelementptr (i8, ptr @primes, i64 8) }
@replaceable = weak constant i32 1
declare void @effect()
declare void @show(i32)
declare void @take(ptr)
declare void @borrow(ptr captures(none))
declare void @inspect(ptr readonly captures(none))
declare void @fill(ptr) #0
declare i32 @pure(i32) #1
declare i32 @peek(ptr) #2
declare i32 @look() #3
declare i32 @personality(...)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
attributes #0 = { nounwind willreturn memory(argmem: write) }
attributes #1 = { nounwind willreturn memory(none) }
attributes #2 = { nounwind willreturn memory(argmem: read) }
attributes #3 = { nounwind willreturn memory(read) }
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{i32 0, i32 2, i32 8, i32 9}
!8 = distinct !{!8, !9}
!9 = !{!"llvm.loop.mustprogress"}
"#;

/// A header with `@f` for the name, and the two bodies.
type Pair = [&'static str; 3];

fn verdict([header, before, after]: Pair, solver: Option<&Solver>, trials: u32) -> Verdict {
    let texts = [before, after].map(|body| format!("{SURROUNDINGS}define {header} {{\n{body}\n}}\n"));
    let read = |text: &str| Module::parse(text.as_bytes()).and_then(|module| module.function(0));
    let [old, new] = [0, 1].map(|side| read(&texts[side]).unwrap_or_else(|error| panic!("{error}")));
    let modules = Some([&Context::new(&texts[0]), &Context::new(&texts[1])]);
    validate(&old, &new, &ValidateOptions { modules, solver, trials, ..ValidateOptions::default() })
}

/// Judges each pair twice, so that the solver cannot lean on the interpreter's search.
fn expect(pairs: &[Pair], accepted: fn(&Verdict) -> bool) {
    let verdicts = pairs.iter().flat_map(|&pair| [256, 0].map(|trials| (pair, verdict(pair, Some(&SOLVER), trials))));
    let wrong: Vec<String> =
        verdicts.filter(|it| !accepted(&it.1)).map(|it| format!("{:#?}\n{}", it.0, it.1)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

fn hold(pairs: &[Pair]) {
    expect(pairs, |verdict| *verdict == Verdict::Holds { bounded: None });
}

fn fail(pairs: &[Pair]) {
    expect(pairs, |verdict| matches!(verdict, Verdict::Refuted(_)));
}

/// The second body refines the first, but not the other way round.
fn one_way(pairs: &[Pair]) {
    hold(pairs);
    fail(&pairs.iter().map(|&[header, before, after]| [header, after, before]).collect::<Vec<_>>());
}

#[test]
#[rustfmt::skip]
fn flags_and_undefined_behaviour() {
    one_way(&[
        ["i8 @f(i8 %x)", "%r = add nsw i8 %x, 1  ret i8 %r", "%r = add i8 %x, 1  ret i8 %r"],
        ["i8 @f(i8 %x)", "%r = mul nuw i8 %x, 3  ret i8 %r", "%r = mul i8 %x, 3  ret i8 %r"],
        ["i8 @f(i8 %x)", "%r = ashr exact i8 %x, 1  ret i8 %r", "%r = ashr i8 %x, 1  ret i8 %r"],
        ["i8 @f(i8 %x)", "%r = or disjoint i8 %x, 1  ret i8 %r", "%r = add i8 %x, 1  ret i8 %r"],
        ["i8 @f(i8 %x)", "%r = sdiv i8 %x, -1  ret i8 %r", "%r = sub nsw i8 0, %x  ret i8 %r"],
        ["i8 @f(i8 %x)", "%r = udiv i8 1, %x  ret i8 0", "ret i8 0"],
        ["i1 @f(i1 %a, i1 %b)", "%r = or i1 %a, %b  ret i1 %r", "%r = select i1 %a, i1 true, i1 %b  ret i1 %r"],
        ["i1 @f(i1 %c)", "call void @llvm.assume(i1 %c)  ret i1 %c", "ret i1 true"],
        ["ptr @f(ptr %p)", "%r = getelementptr inbounds i8, ptr %p, i64 4  ret ptr %r",
         "%r = getelementptr nusw i8, ptr %p, i64 4  ret ptr %r"],
        ["i32 @f(i32 %x)", "%r = call i32 @llvm.ctlz.i32(i32 %x, i1 true)  ret i32 %r",
         "%r = call i32 @llvm.ctlz.i32(i32 %x, i1 false)  ret i32 %r"],
    ]);
}

#[test]
#[rustfmt::skip]
fn undef_and_freeze() {
    one_way(&[
        ["i8 @f()", "ret i8 poison", "ret i8 undef"],
        ["i8 @f()", "ret i8 undef", "%r = freeze i8 poison  ret i8 %r"],
        ["i32 @f()", "%r = freeze i32 poison  ret i32 %r", "ret i32 12345"],
        ["i8 @f(i8 %x)", "ret i8 %x", "%r = freeze i8 %x  ret i8 %r"],
        ["i8 @f(i8 %x)", "%r = add i8 %x, %x  ret i8 %r", "%r = mul i8 %x, 2  ret i8 %r"],
        ["i8 @f(i1 %c)", "br i1 %c, label %a, label %b  a: ret i8 1  b: ret i8 2", "%r = select i1 %c, i8 1, i8 2  ret i8 %r"],
        ["i8 @f(i8 %x)", "%a = freeze i8 %x  %b = freeze i8 %x  %r = sub i8 %a, %b  ret i8 %r", "ret i8 0"],
    ]);
    fail(&[["i8 @f(i1 %c, i8 %x)", "%r = select i1 %c, i8 %x, i8 undef  ret i8 %r", "ret i8 %x"]]);
}

#[test]
#[rustfmt::skip]
fn floats_vectors_and_aggregates() {
    hold(&[
        ["float @f(float noundef %x)", "%r = fadd float %x, -0.0  ret float %r", "ret float %x"],
        ["i1 @f(double %x)", "%r = fcmp nnan ord double %x, 1.0  ret i1 %r", "ret i1 true"],
        ["i16 @f()", "%r = bitcast <2 x i8> <i8 1, i8 2> to i16  ret i16 %r", "ret i16 513"],
        ["i8 @f(i8 %x)", "%a = insertvalue {i8, [2 x i8]} poison, i8 %x, 1, 1  %r = extractvalue {i8, [2 x i8]} %a, 1, 1  ret i8 %r",
         "ret i8 %x"],
        ["i8 @f(i8 noundef %x)", "%r = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 11)  ret i8 %r",
         "%a = shl i8 %x, 3  %b = lshr i8 %x, 5  %r = or i8 %a, %b  ret i8 %r"],
    ]);
    fail(&[
        ["float @f(float noundef %x)", "%r = fadd float %x, 0.0  ret float %r", "ret float %x"],
        ["float @f(float noundef %x)", "%r = fsub float %x, %x  ret float %r", "ret float 0.0"],
    ]);
}

#[test]
#[rustfmt::skip]
fn memory() {
    hold(&[
        ["void @f(ptr %p)", "store i32 1, ptr %p  store i32 2, ptr %p  ret void", "store i32 2, ptr %p  ret void"],
        ["i8 @f(ptr %p)", "store i16 258, ptr %p  %r = load i8, ptr %p  ret i8 %r", "store i16 258, ptr %p  ret i8 2"],
        ["i32 @f()", "store i32 1, ptr @g  store i32 2, ptr @h  %r = load i32, ptr @g  ret i32 %r",
         "store i32 2, ptr @h  store i32 1, ptr @g  ret i32 1"],
        ["i32 @f(ptr noalias %p, ptr %q)", "store i32 1, ptr %p  store i32 2, ptr %q  %r = load i32, ptr %p  ret i32 %r",
         "store i32 1, ptr %p  store i32 2, ptr %q  ret i32 1"],
        ["i32 @f(ptr %p, ptr %q)", "store i32 1, ptr %p, !tbaa !4  store float 2.0, ptr %q, !tbaa !5  %r = load i32, ptr %p, !tbaa !4  ret i32 %r",
         "store i32 1, ptr %p, !tbaa !4  store float 2.0, ptr %q, !tbaa !5  ret i32 1"],
        ["i32 @f()", "call void @effect()  %p = load ptr, ptr getelementptr (i8, ptr @record, i64 8)  %r = load i32, ptr %p  ret i32 %r",
         "call void @effect()  ret i32 5"],
        ["i32 @f(ptr dereferenceable(4) align 4 %p)", "ret i32 0", "%r = load i32, ptr %p  ret i32 0"],
        ["i1 @f(ptr %p)", "%v = load i32, ptr %p, !range !7  %r = icmp eq i32 %v, 5  ret i1 %r", "ret i1 false"],
        ["void @f(ptr %p)", "call void @llvm.memset.p0.i64(ptr align 2 %p, i8 1, i64 2, i1 false)  ret void", "store i16 257, ptr %p  ret void"],
        ["i8 @f(i8 %x)", "%p = call ptr @malloc(i64 1)  store i8 %x, ptr %p  %r = load i8, ptr %p  call void @free(ptr %p)  ret i8 %r", "ret i8 %x"],
        ["i64 @f()", "%r = call i64 @strlen(ptr @primes)  ret i64 %r", "ret i64 1"],
    ]);
    fail(&[
        ["void @f(ptr %p)", "store i32 1, ptr %p  ret void", "ret void"],
        ["void @f(ptr noalias %p)", "store i32 1, ptr %p  ret void", "ret void"],
        ["i32 @f(ptr %p)", "ret i32 0", "%r = load i32, ptr %p  ret i32 0"],
        ["i32 @f(ptr %p)", "%r = load i32, ptr %p, align 1  ret i32 %r", "%r = load i32, ptr %p, align 4  ret i32 %r"],
        ["void @f(ptr %p)", "%v = load ptr, ptr %p  ret void", "%v = load ptr, ptr %p  store ptr %v, ptr %p  ret void"],
        ["i32 @f(ptr %p)", "store i32 1, ptr @g  store i32 2, ptr %p  %r = load i32, ptr @g  ret i32 %r",
         "store i32 1, ptr @g  store i32 2, ptr %p  ret i32 1"],
        ["i32 @f(ptr %p, ptr %q)", "store i32 1, ptr %p, !tbaa !4  store i8 2, ptr %q, !tbaa !6  %r = load i32, ptr %p, !tbaa !4  ret i32 %r",
         "store i32 1, ptr %p, !tbaa !4  store i8 2, ptr %q, !tbaa !6  ret i32 1"],
        ["i32 @f()", "%r = load i32, ptr @replaceable  ret i32 %r", "ret i32 1"],
        ["void @f(ptr %p)", "%v = load volatile i32, ptr %p  ret void", "ret void"],
        ["i8 @f()", "%p = alloca i8  store i8 1, ptr %p  %r = load i8, ptr %p  ret i8 %r",
         "%p = alloca i8  store i8 1, ptr %p  call void @llvm.lifetime.end.p0(ptr %p)  %r = load i8, ptr %p  ret i8 %r"],
    ]);
}

#[test]
#[rustfmt::skip]
fn calls() {
    hold(&[
        ["i32 @f()", "%p = alloca i32  store i32 1, ptr %p  call void @effect()  %r = load i32, ptr %p  ret i32 %r",
         "call void @effect()  ret i32 1"],
        ["i32 @f()", "%p = alloca i32  call void @borrow(ptr %p)  store i32 1, ptr %p  call void @effect()  %r = load i32, ptr %p  ret i32 %r",
         "%p = alloca i32  call void @borrow(ptr %p)  call void @effect()  ret i32 1"],
        ["i32 @f()", "%p = alloca i32  store i32 1, ptr %p  call void @inspect(ptr %p)  %r = load i32, ptr %p  ret i32 %r",
         "%p = alloca i32  store i32 1, ptr %p  call void @inspect(ptr %p)  ret i32 1"],
        ["i32 @f()", "store i32 1, ptr @g  call void @fill(ptr @h)  %r = load i32, ptr @g  ret i32 %r",
         "call void @fill(ptr @h)  store i32 1, ptr @g  ret i32 1"],
        ["i32 @f(i32 noundef %x)", "%a = call i32 @pure(i32 %x)  call void @effect()  %b = call i32 @pure(i32 %x)  %r = sub i32 %a, %b  ret i32 %r",
         "call void @effect()  ret i32 0"],
        ["i32 @f()", "store i32 1, ptr @g  %r = call i32 @peek(ptr @h)  ret i32 %r", "%r = call i32 @peek(ptr @h)  store i32 1, ptr @g  ret i32 %r"],
        ["void @f(i1 %c)", "br i1 %c, label %a, label %b  a: call void @show(i32 1)  ret void  b: call void @show(i32 2)  ret void",
         "%v = select i1 %c, i32 1, i32 2  call void @show(i32 %v)  ret void"],
        ["void @f()", "%p = alloca i32  call void @llvm.lifetime.start.p0(ptr %p)  call void @take(ptr %p)  store i32 1, ptr %p
                       call void @llvm.lifetime.end.p0(ptr %p)  call void @effect()  ret void",
         "%p = alloca i32  call void @take(ptr %p)  call void @effect()  ret void"],
        ["void @f() personality ptr @personality",
         "invoke void @effect() to label %a unwind label %b  a: ret void  b: %e = landingpad {ptr, i32} cleanup  resume {ptr, i32} %e",
         "call void @effect()  ret void"],
    ]);
    fail(&[
        ["void @f()", "call void @effect()  ret void", "ret void"],
        ["void @f()", "call void @show(i32 1)  call void @show(i32 2)  ret void", "call void @show(i32 2)  call void @show(i32 1)  ret void"],
        ["void @f()", "store i32 1, ptr @g  call void @effect()  store i32 2, ptr @g  ret void", "call void @effect()  store i32 2, ptr @g  ret void"],
        ["i32 @f()", "%p = alloca i32  call void @take(ptr %p)  store i32 1, ptr %p  call void @effect()  %r = load i32, ptr %p  ret i32 %r",
         "%p = alloca i32  call void @take(ptr %p)  store i32 1, ptr %p  call void @effect()  ret i32 1"],
        ["i32 @f()", "%p = alloca i32  store i32 1, ptr %p  call void @borrow(ptr %p)  %r = load i32, ptr %p  ret i32 %r",
         "%p = alloca i32  store i32 1, ptr %p  call void @borrow(ptr %p)  ret i32 1"],
        ["i32 @f()", "store i32 1, ptr @g  %r = call i32 @look()  ret i32 %r", "%r = call i32 @look()  store i32 1, ptr @g  ret i32 %r"],
        ["i32 @f(i32 %x)", "call void @effect()  %r = udiv i32 1, %x  ret i32 %r", "%r = udiv i32 1, %x  call void @effect()  ret i32 %r"],
        ["void @f(i32 %x)", "ret void", "%a = call i32 @pure(i32 %x)  ret void"],
        ["void @f() personality ptr @personality",
         "invoke void @effect() to label %a unwind label %b  a: ret void  b: %e = landingpad {ptr, i32} cleanup  store i32 1, ptr @g  resume {ptr, i32} %e",
         "call void @effect()  ret void"],
    ]);
}

#[rustfmt::skip]
const COUNT: &str = "e: br label %l  l: %i = phi i8 [0, %e], [%j, %l]  %j = add i8 %i, 1  %c = icmp ult i8 %i, %n
                     br i1 %c, label %l, label %x  x: ret i8 %i";

#[test]
#[rustfmt::skip]
fn loops() {
    expect(&[["i8 @f(i8 noundef %n)", COUNT, "ret i8 %n"]], |verdict| *verdict == Verdict::Holds { bounded: Some(4) });
    hold(&[
        ["i8 @f()", "e: br label %l  l: %i = phi i8 [0, %e], [%j, %l]  %j = add i8 %i, 1  %c = icmp ult i8 %i, 100
                     br i1 %c, label %l, label %x  x: ret i8 %i", "ret i8 100"],
        ["void @f(i1 %c)", "br label %l  l: br i1 %c, label %l, label %x, !llvm.loop !8  x: ret void", "ret void"],
    ]);
    fail(&[
        ["i8 @f(i8 noundef %n)", COUNT, "%r = call i8 @llvm.umin.i8(i8 %n, i8 2)  ret i8 %r"],
        ["void @f(i1 noundef %c)", "br label %l  l: br i1 %c, label %l, label %x  x: ret void", "ret void"],
        ["void @f(i1 noundef %c)", "ret void", "br label %l  l: br i1 %c, label %l, label %x  x: ret void"],
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_not_modelled_is_undecided() {
    expect(&[
        ["i32 @f(ptr %p)", "%r = load i32, ptr %p  ret i32 %r", "%r = load i32, ptr %p, !tbaa !4  ret i32 %r"],
        ["i32 @f(ptr %p)", "%r = load i32, ptr %p  ret i32 %r", "%r = load i32, ptr %p, !invariant.load !{}  ret i32 %r"],
        ["i32 @f(ptr %p)", "%s = load i32, ptr %p  call void @effect()  %r = load i32, ptr %p, !invariant.load !{}  ret i32 %r",
         "%r = load i32, ptr %p  call void @effect()  ret i32 %r"],
        ["void @f(ptr %p)", "call void @take(ptr %p)  ret void", "call void @take(ptr noalias %p)  ret void"],
        ["void @f()", "%p = alloca i32  call void @fill(ptr %p)  ret void", "ret void"],
        ["void @f()", "%p = alloca i8  %q = alloca i8  call void @take(ptr %p)  call void @take(ptr %q)  ret void",
         "%p = alloca i8  %q = alloca i8  call void @take(ptr %q)  call void @take(ptr %p)  ret void"],
        ["float @f(float %x)", "%r = fadd nsz float %x, 0.0  ret float %r", "ret float %x"],
        ["i200 @f(i200 %x)", "ret i200 %x", "ret i200 0"],
        ["void @f()", "fence seq_cst  fence seq_cst  ret void", "fence seq_cst  ret void"],
    ], |verdict| matches!(verdict, Verdict::Undecided(_)));
}

#[test]
fn the_interpreter_alone_refutes_and_never_proves() {
    let pair = ["i32 @f(i32 noundef %x)", "%r = icmp eq i32 %x, 77  %s = zext i1 %r to i32  ret i32 %s", "ret i32 0"];
    let Verdict::Refuted(text) = verdict(pair, None, 64) else { panic!("it is not refuted") };
    assert!(text.starts_with("AFTER returns i32 0 where BEFORE returns i32 1\nwith\n  %x = i32 77\n"), "{text}");
    assert!(matches!(verdict([pair[0], pair[1], pair[1]], None, 64), Verdict::Undecided(_)));
}

#[test]
fn a_call_is_the_same_whether_or_not_its_module_spells_ptr() {
    let read = |extra: &str| {
        phisat::llvm::parse_function(format!(
            "{extra} declare void @g() define void @f() {{ call void @g() ret void }}"
        ))
        .unwrap()
    };
    let options = ValidateOptions { solver: Some(&SOLVER), ..ValidateOptions::default() };
    assert_eq!(validate(&read("@p = global ptr null"), &read(""), &options), Verdict::Holds { bounded: None });
}

#[test]
#[rustfmt::skip]
fn a_call_that_read_poison_refutes_nothing() {
    let pair = [
        "i32 @f()",
        "store i32 poison, ptr @g  %a = call i32 @look()  store i32 1, ptr @g  %b = call i32 @look()  ret i32 %b",
        "store i32 1, ptr @g  %a = call i32 @look()  %b = call i32 @look()  ret i32 %b",
    ];
    expect(&[pair], |verdict| !matches!(verdict, Verdict::Refuted(_)));
}

#[test]
fn new_tables_are_read() {
    let read = |body: &str| phisat::llvm::parse_function(format!("define i8 @f(i2 noundef %x) {{ {body} }}")).unwrap();
    let before = read("%w = zext i2 %x to i8  %r = mul i8 %w, %w  ret i8 %r");
    let lookup = |elements: [u128; 4]| {
        let mut after: Function = read(
            "%w = zext i2 %x to i64  %p = getelementptr inbounds i8, ptr null, i64 %w  %r = load i8, ptr %p  ret i8 %r",
        );
        let elements = elements.map(|element| after.int(Type::int(8), element)).to_vec();
        let (index, _) = after.pools.tables.insert_full(elements);
        let (table, address) =
            (after.constant(Op::new(Opcode::Table, index), Type::ptr()), after[after.entry()].insts[1]);
        after[address].args[0] = table;
        validate(&before, &after, &ValidateOptions { solver: Some(&SOLVER), ..ValidateOptions::default() })
    };
    assert_eq!(lookup([0, 1, 4, 9]), Verdict::Holds { bounded: None });
    assert!(matches!(lookup([0, 1, 4, 8]), Verdict::Refuted(_)));
}

#[test]
fn an_endless_loop_of_stores_and_reading_calls_is_given_up() {
    let body = "entry: br label %loop
        loop: %i = phi i32 [ 0, %entry ], [ %n, %loop ]  %n = add i32 %i, 1
          store i32 %i, ptr @g  %seen = call i32 @look()  %done = icmp eq i32 %n, -1
          br i1 %done, label %end, label %loop
        end: ret i32 %seen";
    let verdict = verdict(["i32 @f()", body, body.replace("add i32 %i, 1", "sub i32 %i, -1").leak()], None, 1);
    assert!(matches!(verdict, Verdict::Undecided(_)), "{verdict}");
}

#[test]
#[rustfmt::skip]
fn undef_may_pick_either_of_two_pointers_with_one_address() {
    let pair = [
        "i32 @f(ptr noundef %p)",
        "%same = icmp eq ptr %p, @g  br i1 %same, label %a, label %b  b: ret i32 0
         a: %q = select i1 undef, ptr %p, ptr @g  %v = load i32, ptr %q  ret i32 %v",
        "%same = icmp eq ptr %p, @g  br i1 %same, label %a, label %b  b: ret i32 0
         a: %v = load i32, ptr %p  ret i32 %v",
    ];
    expect(&[pair], |verdict| !matches!(verdict, Verdict::Refuted(_)));
}
