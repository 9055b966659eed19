//! Reading LLVM's text and writing it again.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use phisat::ir::{self, Attributes, Function, Location, Op, Opcode, Promises, Target, Type, TypeKind, ValueData};
use phisat::llvm::{Module, parse_function};

const EVERYTHING: &str = include_str!("reader/everything.ll");
const TYPED_POINTERS: &str = include_str!("reader/typed_pointers.ll");
const DEBUG_RECORDS: &str = include_str!("reader/debug_records.ll");

/// The module after `change` has seen each function, with those replaced for which it returns true.
fn rewrite(text: impl AsRef<[u8]>, mut change: impl FnMut(&mut Function) -> bool) -> Vec<u8> {
    let module = Module::parse(text.as_ref()).unwrap_or_else(|error| panic!("{error}"));
    let printed = (0..module.definitions().len()).map(|index| {
        let mut func = module.function(index).unwrap_or_else(|error| panic!("{error}"));
        let replace = change(&mut func);
        ir::verify(&func).unwrap();
        replace.then(|| module.print_function(index, &func))
    });
    let mut out = Vec::new();
    module.write(&printed.collect::<Vec<_>>(), &mut out).unwrap();
    out
}

fn edit(text: &str, change: impl FnMut(&mut Function) -> bool) -> String {
    String::from_utf8(rewrite(text, change)).unwrap()
}

fn reprint(text: &str) -> String {
    edit(text, |_| true)
}

#[track_caller]
fn assert_llvm_accepts(version: u32, text: &str) {
    let mut opt = Command::new(format!("opt-{version}"));
    let mut child = opt.arg("-disable-output").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_writers_own_layout_comes_back_unchanged() {
    for (version, text) in [(22, EVERYTHING), (22, DEBUG_RECORDS), (14, TYPED_POINTERS)] {
        assert_llvm_accepts(version, text);
        assert_eq!(reprint(text), text);
    }
}

#[test]
fn layout_comments_and_line_ends_make_no_difference() {
    let functions = |text: &str| {
        let module = Module::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
        let all = (0..module.definitions().len()).map(|index| module.function(index).unwrap().to_string());
        all.collect::<Vec<_>>()
    };
    for text in [EVERYTHING, TYPED_POINTERS, DEBUG_RECORDS] {
        let code = text.split_once('\n').unwrap().1;
        let outside_strings = |from: &str, to: &str| {
            let parts = code.split('"').enumerate();
            parts
                .map(|(n, part)| if n % 2 == 0 { part.replace(from, to) } else { part.into() })
                .collect::<Vec<_>>()
                .join("\"")
        };
        let variants = [
            format!("\u{feff}{}", code.replace('\n', "\r\n")),
            code.replace('\n', " "),
            outside_strings(" ", "\n"),
            outside_strings(" ", "\t/* } \" */"),
            outside_strings(", ", " ; { \" ptr\n,"),
        ];
        for variant in variants {
            assert_eq!(functions(&variant), functions(text));
        }
    }
}

#[test]
fn all_but_replaced_functions_is_copied_byte_for_byte() {
    let text = b"\xEF\xBB\xBF; caf\xE9\r\ndefine void @f( ) { call void asm \"\xE9\n\", \"\"() ret void } ; end";
    assert_eq!(rewrite(text, |_| false), text[3..]);
    let new = b"; caf\xE9\r\ndefine void @f( ) {\n  call void asm \"\\E9\\0A\", \"\"()\n  ret void\n} ; end";
    assert_eq!(rewrite(text, |_| true), new);
    assert_eq!(Module::parse(b"").unwrap().definitions().len(), 0);
}

#[test]
fn unnamed_values_are_numbered_afresh() {
    let text = "declare i8 @g(i8)
        define i8 @f(i8 %3, i8) { call i8 @g(i8 %4) br label %20 20: %30 = add i8 %3, %6 br label %31 ret i8 %30 }";
    let new = "define i8 @f(i8 %0, i8) {\n  %3 = call i8 @g(i8 %1)\n  br label %4\n\n4:\n  %5 = add i8 %0, %3\n  \
        br label %6\n\n6:\n  ret i8 %5\n}\n";
    assert_eq!(parse_function(text).unwrap().to_string(), new);
}

#[test]
fn quoting_and_escapes_do_not_change_a_name() {
    let text =
        r#"define i8 @"\66"(i8 %"a", i8 %"0", i8 %0) { %"\62" = add i8 %a, %"\30" %"x$" = add i8 %b, %0 ret i8 %x$ }"#;
    let module = Module::parse(text.as_bytes()).unwrap();
    let printed = module.function_named("@f").unwrap().unwrap().to_string();
    assert!(printed.ends_with("%b = add i8 %a, %\"0\"\n  %\"x$\" = add i8 %b, %0\n  ret i8 %\"x$\"\n}\n"), "{printed}");
    assert!(module.function_named("g").is_none());
}

#[test]
fn constants_have_one_form() {
    for (ty, written, printed) in [
        ("i8", "255", "-1"),
        ("i8", "u0x80", "-128"),
        ("i16", "s0x7F", "-1"),
        ("i1", "1", "true"),
        ("i32", "zeroinitializer", "0"),
        ("ptr", "zeroinitializer", "null"),
        ("double", "0.1", "1.000000e-01"),
        ("double", "4.9406564584124654e-324", "4.940656e-324"),
        ("double", "0.123456789", "0x3FBF9ADD3739635F"),
        ("float", "0x36A0000000000000", "0x36A0000000000000"),
        ("float", "0xFFF4000000000000", "0xFFF4000000000000"),
    ] {
        let func = parse_function(format!("define {ty} @f() {{ ret {ty} {written} }}")).unwrap();
        assert!(func.to_string().contains(&format!("ret {ty} {printed}\n")), "{func}");
    }
    let func = parse_function("define float @f() { ret float 1.5 }").unwrap();
    assert_eq!(func.pools.numbers[0], 1.5f32.to_bits().into());
}

#[test]
fn copies_get_names_of_their_own() {
    let text = r#"define i8 @f(i8 %"a b") { %x = add i8 %"a b", 1  %y = add i8 %x, 1  %x.1 = add i8 %y, 1  br label %z
        z: %w = add i8 %x.1, 1  ret i8 %w }"#;
    let new = edit(text, |func| {
        let insts: Vec<_> = func.instructions().collect();
        func[insts[1]].name = func[insts[0]].name;
        func[insts[4]].name = func[func.params[0].0].name;
        true
    });
    assert!(new.contains("%x.2 = add i8 %x, 1\n  %x.1 = add i8 %x.2, 1") && new.contains("%\"a b.3\" ="), "{new}");
    assert_llvm_accepts(14, &new);
}

#[test]
fn block_addresses_follow_a_numbered_block() {
    let text = "@table = constant [1 x i8*] [i8* blockaddress(@f, %2)] ; blockaddress(@f, %9)
        define i8* @kept() { ret i8* blockaddress(@f, %2) }
        define i8* @changed() { ret i8* blockaddress(@f, %2) }
        define i8 @f() { %1 = add i8 0, 0  indirectbr i8* blockaddress(@f, %2), [label %2]  2: ret i8 0 }";
    let new = edit(text, |func| {
        if func.name.as_str() == "f" {
            assert!(func[func.layout[1]].address_taken);
            let entry = func.entry();
            func[entry].insts.remove(0);
        }
        func.name.as_str() != "kept"
    });
    assert_eq!(new.matches("blockaddress(@f, %target.1)").count(), 4, "{new}");
    assert!(new.contains("\ntarget.1:\n  ret i8 0"));
    assert_llvm_accepts(14, &new);
}

#[test]
fn use_list_orders_go_once_anything_changes() {
    let text = "@g = global i8 0
        define void @a(i8 %x) { store i8 %x, ptr @g  store i8 %x, ptr @g  ret void  uselistorder i8 %x, { 1, 0 } }
        define void @b() { store i8 0, ptr @g  ret void }
        uselistorder ptr @g, { 2, 0, 1 }";
    assert_eq!(edit(text, |_| false), text);
    let new = edit(text, |func| func.name.as_str() == "b");
    assert!(!new.contains("uselistorder") && new.contains("ret void   }"), "{new}");
}

/// Makes `@f(i32 %x)` return the smaller of `%x` and the first element of a new table.
fn add_table_and_minimum(func: &mut Function) -> bool {
    let (ty, entry) = (Type::int(32), func.entry());
    let pointee = func.target.typed_pointers.then(|| "i32".into());
    let elements = vec![func.int(ty, 5), func.int(ty, 6)];
    let table = Op::new(Opcode::Table, func.pools.tables.insert_full(elements).0);
    let table = func.constant(table, Type::new(TypeKind::Ptr { space: 0, pointee }));
    let load = func.values.push(ValueData::new(Opcode::Load, ty, &[table]));
    let minimum = func.values.push(ValueData::new(Opcode::SMin, ty, &[load, func.params[0].0]));
    let exit = func.terminator(entry);
    func[exit].args[0] = minimum;
    func[entry].insts.splice(0..0, [load, minimum]);
    true
}

#[test]
fn tables_and_declarations_are_added_once_in_the_modules_dialect() {
    let function = "define i32 @f(i32 %x) { ret i32 %x } define i32 @g(i32 %x) { ret i32 %x } ; no newline";
    for (version, prelude) in [(22, "declare ptr @h()"), (14, "declare i8* @h()"), (14, "")] {
        let once = edit(&format!("{prelude} {function}"), add_table_and_minimum);
        let twice = edit(&once, add_table_and_minimum);
        assert!(twice.contains("@table.f.1 = private unnamed_addr constant [2 x i32] [i32 5, i32 6], align 4\n"));
        assert_eq!(twice.matches("declare i32 @llvm.smin.i32").count(), 1);
        assert_eq!(twice.contains("ptr @table.f.0"), version == 22);
        assert_llvm_accepts(version, &twice);
    }
}

#[test]
fn new_weights_and_merged_locations_are_spelled_out() {
    let new = edit(DEBUG_RECORDS, |func| {
        let add = func[func.entry()].insts[1];
        func[add].location = Location::Merged;
        true
    });
    assert!(new.contains("add i32 %a, %b, !dbg !DILocation(line: 0, scope: !2)\n"));
    assert_llvm_accepts(22, &new);

    let new = edit(EVERYTHING, |func| {
        func.blocks.values_mut().for_each(|block| block.weights_node = None);
        true
    });
    assert!(new.contains("], !prof !{!\"branch_weights\", i32 1, i32 2, i32 -1}, !llvm.loop !3\n"));
    assert_llvm_accepts(22, &new);
}

#[test]
fn the_shape_of_an_invoke_serves_a_call() {
    let text = "declare i8 @g(i8) define i8 @f() personality ptr @g { %a = call fastcc i8 @g(i8 noundef 1) cold
        %b = invoke fastcc i8 @g( i8 noundef %a ) cold to label %ok unwind label %pad
        ok: ret i8 %b  pad: landingpad i8 cleanup unreachable }";
    let func = parse_function(text).unwrap();
    let insts = &func[func.entry()].insts;
    assert_eq!(func[insts[0]].op.detail, func[insts[1]].op.detail);
}

#[test]
fn a_function_built_in_memory_prints_its_own_header() {
    let mut func = Function::new("my function", Type::ptr(), Arc::new(Target::default()));
    let param = func.values.push(ValueData::new(Opcode::Param, Type::ptr(), &[]));
    let promises = Promises::NOUNDEF | Promises::NO_WRITE;
    func.params.push((param, Attributes { promises, dereferenceable: 8, ..Attributes::default() }));
    let copy = func.values.push(ValueData::new(Opcode::Copy, Type::ptr(), &[param]));
    let exit = func.values.push(ValueData::new(Opcode::Ret, Type::void(), &[copy]));
    func.layout.push(func.blocks.push(ir::BlockData { insts: vec![copy, exit], ..Default::default() }));
    let header = "define ptr @\"my function\"(ptr noundef readonly dereferenceable(8) %0)";
    assert_eq!(func.to_string(), format!("{header} {{\n  %2 = copy ptr %0\n  ret ptr %2\n}}\n"));
}

#[test]
fn an_unknown_debug_intrinsic_is_an_ordinary_call() {
    let call = "call void @llvm.dbg.func.start(ptr nonnull %p)";
    let text = format!("declare void @llvm.dbg.func.start(ptr)\ndefine void @f(ptr %p) {{\n  {call}\n  ret void\n}}\n");
    assert!(reprint(&text).contains(call));
}
