//! What the reader tells the optimizer about calls, globals, metadata and targets.

use phisat::ir::{Effects as E, Function, Meaning, Modes, Opcode, Promises as P, Role, Shape, Type};
use phisat::llvm::parse_function;

const PINNED: E = E::NO_COPY.union(E::NO_MERGE);
const MEMORY: E = E::READS.union(E::WRITES).union(E::HIDDEN);
const ANYTHING: E = MEMORY.union(E::LEAVES).union(E::TRAPS);

fn function(top_level: &str, body: &str) -> Function {
    let text = format!("define void @f(ptr %p, i32 %x, i1 %c) {{ {body} ret void }} {top_level}");
    parse_function(text).unwrap_or_else(|error| panic!("{error}"))
}

/// The shape of the last instruction of `body`.
fn shape(top_level: &str, body: &str) -> Shape {
    let func = function(top_level, body);
    let inst = *func.body(*func.layout.last().unwrap()).last().unwrap();
    func.shape(func[inst].op).unwrap().clone()
}

fn promises(top_level: &str, body: &str) -> Vec<P> {
    shape(top_level, body).operands.iter().map(|operand| operand.promises).collect()
}

#[test]
fn effects_follow_the_attributes_of_call_and_callee() {
    for (declared, at_call, expected) in [
        ("", "", MEMORY),
        ("memory(none)", "", E::empty()),
        ("memory(read)", "", E::READS),
        ("memory(argmem: write)", "", E::WRITES_ARGS),
        ("memory(read, argmem : readwrite)", "", E::READS | E::WRITES_ARGS),
        ("memory(readwrite, argmem: none, inaccessiblemem: none)", "", E::READS_ANY | E::WRITES_ANY),
        ("memory(inaccessiblemem: readwrite)", "", E::HIDDEN),
        ("memory(inaccessiblemem: read)", "", E::READS_ANY),
        ("memory(errnomem: write)", "", E::WRITES_ANY),
        ("memory(write, errnomem: none)", "", E::WRITES | E::HIDDEN),
        ("memory(future: write)", "", E::WRITES_ANY | E::HIDDEN),
        ("memory(argmem: readwrite)", "memory(read)", E::READS_ARGS),
        ("argmemonly", "#1", E::READS_ARGS),
        ("inaccessiblemem_or_argmemonly writeonly", "", E::WRITES_ARGS | E::HIDDEN),
        ("readnone convergent", "", E::CONVERGENT | PINNED),
        ("readnone noduplicate", "nomerge", PINNED),
        ("returns_twice", "", MEMORY | E::RETURNS_TWICE | PINNED),
        ("noreturn", "", MEMORY | E::NO_RETURN | E::DIVERGES),
        ("readnone", "[ \"deopt\"(i32 %x) ]", MEMORY | E::NO_MERGE),
    ] {
        let top_level = format!(
            "declare void @g(ptr) #0 {declared}
            attributes #0 = {{ nounwind willreturn }} attributes #1 = {{ readonly }}"
        );
        let effects = shape(&top_level, &format!("call void @g(ptr %p) {at_call}")).effects;
        assert_eq!(effects, expected | E::TRAPS, "{declared} / {at_call}");
    }
}

#[test]
fn effects_of_particular_calls_and_instructions() {
    let top_level = "declare i32 @pure(i32) nounwind willreturn speculatable memory(none)
        declare void @copies(ptr byval(i64)) nounwind willreturn memory(none)
        declare i32 @llvm.target.thing(i32) nounwind willreturn memory(none)";
    let copy = "call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %p, i32 %x, i1";
    for (body, expected) in [
        ("call i32 @pure(i32 %x)", E::empty()),
        ("call i32 @pure(i32 noundef %x)", E::TRAPS),
        ("call noundef i32 @pure(i32 %x)", E::TRAPS),
        ("call i32 @pure(i64 0)", ANYTHING),
        ("call i32 (i32, ...) @pure(i32 0)", ANYTHING),
        ("call void %p()", ANYTHING),
        ("call void @copies(ptr byval(i64) %p)", E::READS_ARGS | E::TRAPS),
        ("call void asm sideeffect \"\", \"\"() nounwind willreturn readnone", E::HIDDEN | E::TRAPS | E::NO_MERGE),
        ("call i32 @llvm.ctpop.i32(i32 %x)", E::empty()),
        ("call void @llvm.assume(i1 %c) [ \"nonnull\"(ptr %p) ]", E::HIDDEN | E::TRAPS),
        ("call void @llvm.lifetime.end.p0(i64 4, ptr %p)", E::WRITES_ARGS | E::TRAPS),
        (&format!("{copy} false)"), E::READS_ARGS | E::WRITES_ARGS | E::TRAPS),
        (&format!("{copy} false) {copy} true)"), MEMORY | E::TRAPS | E::DIVERGES),
        ("call i32 @llvm.target.thing(i32 %x)", E::TRAPS | E::NO_MERGE),
        ("call void @llvm.memcpy.element.unordered.atomic.p0.p0.i32(ptr %p, ptr %p, i32 %x, i32 4)", ANYTHING | PINNED),
        ("load atomic i32, ptr %p acquire, align 4", MEMORY | E::TRAPS),
        ("load atomic volatile i32, ptr %p acquire, align 4", MEMORY | E::TRAPS | E::DIVERGES),
        ("store volatile i32 0, ptr %p", MEMORY | E::TRAPS | E::DIVERGES),
        ("cmpxchg weak volatile ptr %p, i32 0, i32 1 acquire acquire", MEMORY | E::TRAPS | E::DIVERGES),
        ("extractelement <2 x i8> zeroinitializer, i32 %x", E::empty()),
        ("add future i32 %x, 1", E::TRAPS | PINNED),
        ("alloca i8, i32 4", PINNED),
        ("alloca i8, i32 4 alloca i8, i32 %x", PINNED | E::HIDDEN),
        ("alloca i8 br label %next next: alloca i8", PINNED | E::HIDDEN),
    ] {
        assert_eq!(shape(top_level, body).effects, expected, "{body}");
    }
    assert_eq!(shape("", &format!("{copy} false)")).role, Role::MemoryBlock);
    assert_eq!(shape("", &format!("{copy} true)")).role, Role::Intrinsic);
}

#[test]
fn operands_carry_their_promises() {
    let (none, constant) = (P::empty(), P::FIXED | P::CONSTANT);
    for (declaration, body, expected) in [
        (
            "declare void @g(ptr captures(none))",
            "call void @g(ptr readonly %p)",
            [constant, P::NOCAPTURE | P::NO_WRITE],
        ),
        ("declare void @g(ptr captures(none, ret: address))", "call void @g(ptr %p)", [constant, none]),
        ("declare ptr @g(ptr returned)", "call ptr @g(ptr nocapture %p)", [constant, none]),
        ("", "call void %p(ptr nonnull %p)", [none, P::NONNULL | P::MAY_POISON]),
        ("", "call void %p(ptr future(1) %p)", [none, P::MAY_POISON]),
        ("", "call void %p(ptr byval(i8) readnone %p)", [none, P::NOCAPTURE | P::NO_WRITE | P::NOUNDEF]),
        ("", "call void %p() [ \"tag\"(i32 %x) ]", [none, P::FIXED]),
        ("", "call void asm \"\", \"i\"(i32 1)", [constant, P::FIXED]),
        ("", "call void @llvm.unknown(metadata i32 %x)", [constant, P::FIXED]),
        (
            "",
            "%a = alloca i8 call void @llvm.lifetime.start.p0(ptr %a)",
            [constant, P::FIXED | P::ALLOCA | P::NOCAPTURE],
        ),
    ] {
        assert_eq!(promises(declaration, body), expected, "{body}");
    }
    assert_eq!(promises("", "call i32 @llvm.ctlz.i32(i32 %x, i1 true)"), [constant, none, constant]);
    assert_eq!(promises("", "call void @llvm.assume(i1 true) [ \"nonnull\"(ptr %p) ]"), [constant, P::FIXED, P::FIXED]);
    assert_eq!(shape("", "call range(i8 -1, 5) i8 %p()").result.range, Some((255, 5)));
}

#[test]
fn only_plain_scalar_minimums_become_opcodes() {
    for (body, expected) in [
        ("tail call noundef range(i32 0, 9) i32 @llvm.umin.i32(i32 %x, i32 8)", Opcode::UMin),
        ("call i32 @llvm.abs.i32(i32 %x, i1 false)", Opcode::Abs),
        ("call i32 @llvm.umin.i32(i32 %x, i32 8) nomerge", Opcode::Call),
        ("call <2 x i8> @llvm.umin.v2i8(<2 x i8> undef, <2 x i8> undef)", Opcode::Call),
        ("call i256 @llvm.umin.i256(i256 1, i256 2)", Opcode::Call),
    ] {
        let func = function("", body);
        assert_eq!(func.code(func[func.entry()].insts[0]), expected, "{body}");
    }
}

#[test]
fn facts_about_globals() {
    for (definition, expected) in [
        ("@g = internal constant [3 x i16] zeroinitializer", (true, true, false, true, Some(6))),
        ("@g = weak global i8 0", (true, true, false, false, None)),
        ("@g = extern_weak global i8", (true, false, false, false, None)),
        ("@g = external global i8, !absolute_symbol !{i64 0, i64 9}", (true, false, false, false, None)),
        ("@g = thread_local(initialexec) global i8 0", (true, true, true, false, Some(1))),
        ("@g = alias void (), ptr @f", (false, false, false, false, None)),
        ("declare extern_weak dllimport void @g()", (true, false, true, false, None)),
    ] {
        let global = &function(definition, "load i8, ptr @g").pools.globals[0];
        let facts = (global.distinct, global.non_null, global.dynamic_address, global.constant, global.size);
        assert_eq!(facts, expected, "{definition}");
    }
}

#[test]
fn facts_about_literals() {
    for (constant, defined, traps, offset) in [
        ("ptr getelementptr inbounds ([4 x i32], ptr @g, i64 0, i64 3)", true, false, Some(12)),
        ("ptr getelementptr inbounds (i8, ptr @g, i64 17)", false, false, Some(17)),
        ("ptr getelementptr (i8, ptr getelementptr (i32, ptr @g, i8 1), i8 -5)", true, false, Some(-1)),
        ("ptr getelementptr inbounds inrange(0, 4) (i8, ptr @g, i64 4)", false, false, None),
        ("<2 x i8> <i8 1, i8 undef>", false, false, None),
        ("i64 sdiv (i64 1, i64 ptrtoint (ptr @g to i64))", false, true, None),
    ] {
        let func = function("@g = global [4 x i32] zeroinitializer", &format!("store {constant}, ptr %p"));
        let literal = &func.pools.literals[0];
        let facts = (literal.defined, literal.traps, literal.address.map(|address| address.1));
        assert_eq!(facts, (defined, traps, offset), "{constant}");
    }
}

#[test]
fn meanings_of_attachments() {
    let meaning = |attachment: &str, nodes: &str| {
        let func = function(nodes, &format!("load i8, ptr %p, {attachment}"));
        func.attachments(func[func.entry()].insts[0])[0].meaning.clone()
    };
    assert_eq!(meaning("!range !{i8 -3, i8 -1, i8 4, i8 6}", ""), Meaning::Range(253, 6));
    assert_eq!(meaning("!range !{i8 -128, i8 -120, i8 100, i8 110}", ""), Meaning::Range(100, 136));
    assert_eq!(meaning("!align !{i64 8}", ""), Meaning::Unknown);

    let types = r#"!0 = !{!"root"} !1 = !{!"char", !0, i64 0} !2 = !{!"int", !1, i64 0}
        !3 = !{!"inner", !1, i64 0, !2, i64 4} !4 = !{!"outer", !2, i64 0, !3, i64 8}"#;
    let Meaning::Access(tag) = meaning("!tbaa !{!4, !2, i64 12}", types) else { panic!("not digested") };
    assert_eq!((&*tag.path, tag.access), (&[(4, 12), (3, 4), (2, 0), (1, 0), (0, 0)][..], 2));
    let with_second_int = format!("{types} !5 = !{{!\"int\", !1, i64 0}}");
    assert_eq!(meaning("!tbaa !{!5, !5, i64 0}", &with_second_int), Meaning::Harmless);
    assert_eq!(meaning("!tbaa !{!0, !0, i64 0}", "!0 = !{!\"loop\", !0}"), Meaning::Harmless);
}

#[test]
fn modes_of_a_function() {
    for (rest_of_header, expected) in [
        ("() noinline optnone", Modes::FROZEN),
        ("(ptr swifterror %e)", Modes::FROZEN),
        ("() \"coroutine.presplit\"=\"0\"", Modes::FROZEN),
        ("() minsize sanitize_thread mustprogress", Modes::SMALL | Modes::SANITIZED | Modes::MUST_PROGRESS),
        ("() \"denormal-fp-math\"=\"preserve-sign,ieee\"", Modes::STRICT_FP),
        ("() \"denormal-fp-math\"=\"ieee,ieee\" \"no-jump-tables\"=\"false\"", Modes::empty()),
        ("() null_pointer_is_valid \"no-jump-tables\"=\"true\"", Modes::NULL_IS_VALID | Modes::NO_TABLES),
        ("() prefix { i8 } { i8 1 } personality ptr @__C_specific_handler", Modes::ASYNC_EXCEPTIONS),
    ] {
        let text = format!("declare void @__C_specific_handler() define void @f{rest_of_header} {{ ret void }}");
        assert_eq!(parse_function(text).unwrap().modes, expected, "{rest_of_header}");
    }
}

#[test]
fn the_target_comes_from_the_layout_or_else_the_triple() {
    let func =
        function("target datalayout = \"E-m:e-p:32:32-p7:64:64:64:32-i64:64-n8:32-ni:7-G1\"", "load i64, ptr %p");
    let target = &func.target;
    assert_eq!((target.big_endian, &target.legal_ints[..], target.globals_space), (true, &[8, 32][..], 1));
    assert_eq!((target.pointers[0].bits, target.pointers[1].index_bits, &target.non_integral[..]), (32, 32, &[7][..]));
    assert_eq!(func[func[func.entry()].insts[0]].align_log2, 3);
    assert_eq!(function("target triple = \"thumbv6m-none-eabi\"", "").target.size_of(Type::ptr()), Some(4));
}
