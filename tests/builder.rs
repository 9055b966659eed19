//! Building functions without text, walking them, and the map to their results.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use fastrand::Rng;
use phisat::extract::{CostModel, Instruction, Operation, Price};
use phisat::ir::{
    Attributes, BinaryOp, Block, Builder, CastOp, Effects, Flags, FloatPredicate, Function, Location, Modes, OpaqueOp,
    Predicate, Target, Type, TypeKind, UnaryOp, Value, View,
};
use phisat::{Cost, Optimizer, Options};

const HASH: OpaqueOp = OpaqueOp::pure(7, "hash");
const PRINT: OpaqueOp = OpaqueOp::effectful(8, "print");

fn int() -> Type {
    Type::int(32)
}

fn tags(func: &Function) -> Vec<u64> {
    func.instructions()
        .filter_map(|inst| if let View::Opaque(tag, _) = func.view(inst) { Some(tag) } else { None })
        .collect()
}

#[test]
fn each_instruction_reads_back_as_it_was_built_and_prints_as_llvm() {
    let pair = Type::new(TypeKind::Struct { name: None, fields: [int(), Type::bool()].into(), packed: false });
    let mut b = Builder::for_target("odd \"name\"", int(), Arc::new(Target::for_triple("x86_64-linux")));
    let (x, next, last) = (b.param(int()), b.block(), b.block());
    let (two, half, global, none) = (b.int(int(), 2), b.f64(0.5), b.global("7 up"), b.poison(pair));
    let slot = b.stack_slot(int(), 4);
    let sum = b.binary(BinaryOp::Add, x, two);
    let frozen = b.unary(UnaryOp::Freeze, sum);
    let real = b.cast(CastOp::SIToFP, frozen, b.type_of(half));
    let small = b.fcmp(FloatPredicate::LESS | FloatPredicate::EQUAL, real, half);
    let address = b.gep(int(), global, &[x]);
    b.store(slot, x, 4);
    let loaded = b.load(int(), address, 2);
    let whole = b.insert_value(none, &[1], small);
    let part = b.extract_value(whole, &[1]);
    let chosen = b.select(part, loaded, x);
    let hashed = b.opaque(HASH, int(), &[chosen, x]);
    b.switch(hashed, last, &[(-1, next), (5, next)]);
    b.set_weights(&[1, 2, 3]);
    b.switch_to(next);
    let less = b.icmp(Predicate::Slt, x, two);
    b.branch(less, last, last);
    b.switch_to(last);
    let (phi, entry) = (b.phi(last, int()), b.entry());
    b.ret(Some(phi));
    b.add_input(phi, next, x);
    b.add_input(phi, entry, two);
    b.set_flags(sum, Flags::NSW);
    b.set_flags(address, Flags::INBOUNDS);
    for (value, name) in [(x, "1"), (sum, "a\nb"), (frozen, "a\nb"), (real, "\"2\""), (small, "")] {
        b.name_value(value, name);
    }
    b.name_block(next, "1");
    let func = b.finish().unwrap();

    let expected = [
        View::StackSlot(int()),
        View::Binary(BinaryOp::Add, x, two),
        View::Unary(UnaryOp::Freeze, sum),
        View::Cast(CastOp::SIToFP, frozen),
        View::FCmp(FloatPredicate::LESS | FloatPredicate::EQUAL, real, half),
        View::Gep(int(), global, &[x]),
        View::Store(slot, x),
        View::Load(address),
        View::InsertValue(none, &[1], small),
        View::ExtractValue(whole, &[1]),
        View::Select(part, loaded, x),
        View::Opaque(7, &[chosen, x]),
        View::Switch(hashed, last, vec![(u32::MAX.into(), next), (5, next)]),
        View::ICmp(Predicate::Slt, x, two),
        View::Branch(less, last, last),
        View::Phi(vec![(entry, two), (next, x)]),
        View::Ret(Some(phi)),
    ];
    assert_eq!(func.instructions().map(|inst| func.view(inst)).collect::<Vec<_>>(), expected);
    let leaves = [View::Param(0), View::Int(2), View::Float(0.5f64.to_bits()), View::Undefined];
    assert_eq!([x, two, half, none].map(|leaf| func.view(leaf)), leaves);

    let text = format!("{func}@\"7 up\" = external global i32\ndeclare i32 @hash(i32, i32)\n");
    assert!(text.contains("add nsw") && text.contains("fcmp ole") && text.contains("getelementptr inbounds"), "{text}");
    let mut opt = Command::new("opt-22").arg("-disable-output").stdin(Stdio::piped()).spawn().unwrap();
    opt.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(opt.wait().unwrap().success(), "{text}");
}

#[test]
fn misuse_names_its_cause_and_its_line() {
    // Each misuse stands on one line, after a parameter `x` and an ended block `other`. A return follows.
    macro_rules! misuse {
        ($cause:literal, |$b:ident, $x:ident, $other:ident| $body:expr) => {{
            let mut $b = Builder::new("f", int());
            let ($x, $other) = ($b.param(int()), $b.block());
            $b.switch_to($other);
            $b.unreachable();
            $b.switch_to($b.entry());
            let _ = $body;
            let error = $b.finish().unwrap_err();
            assert!(error.to_string().contains($cause), "{error}");
            assert_eq!((error.call.file(), error.call.line()), (file!(), line!()), "{error}");
        }};
    }
    let (stray, nowhere, byte) = (Value::from_u32(99), Block::from_u32(99), Type::int(8));
    let deep = (0..300).fold(int(), |element, _| Type::new(TypeKind::Array { element, len: 1 }));
    let range = Attributes { range: Some((0, 256)), ..Attributes::default() };
    misuse! { "`add` cannot take (`i32`, `i8`)", |b, x, o| ({ let y = b.param(byte); b.binary(BinaryOp::Add, x, y) }, b.jump(o)) }
    misuse! { "`fadd` cannot take", |b, x, o| (b.binary(BinaryOp::FAdd, x, x), b.jump(o)) }
    misuse! { "`zext` cannot convert `i32` to `i8`", |b, x, o| (b.cast(CastOp::ZExt, x, byte), b.jump(o)) }
    misuse! { "`br` cannot take (`i32`)", |b, x, o| b.branch(x, o, o) }
    misuse! { "the function returns `i32`", |b, _x, o| b.ret(None) }
    misuse! { "v99 is not from this builder", |b, x, o| b.binary(BinaryOp::Add, stray, x) }
    misuse! { "b99 is not from this builder", |b, _x, o| b.jump(nowhere) }
    misuse! { "b99 is not from this builder", |b, _x, o| b.switch_to(nowhere) }
    misuse! { "has ended already", |b, x, o| (b.jump(o), b.ret(Some(x))) }
    misuse! { "b0 has no terminator", |b, _x, o| () }
    misuse! { "`lost` has no terminator", |b, _x, o| ({ let lost = b.block(); b.name_block(lost, "lost") }, b.jump(o)) }
    misuse! { "nothing may branch to the entry", |b, _x, o| b.jump(b.entry()) }
    misuse! { "the entry block can have no phi", |b, _x, o| b.phi(b.entry(), int()) }
    misuse! { "no input from the block b0", |b, _x, o| (b.phi(o, int()), b.jump(o)) }
    misuse! { "b0 does not branch to the block b1", |b, x, o| { let phi = b.phi(o, int()); b.add_input(phi, b.entry(), x); b.ret(Some(x)) } }
    misuse! { "a phi of `i8` cannot take `i32`", |b, x, o| { let phi = b.phi(o, byte); b.add_input(phi, o, x) } }
    misuse! { "another input", |b, x, o| { let phi = b.phi(o, int()); b.add_input(phi, o, x); b.add_input(phi, o, phi) } }
    misuse! { "only a phi has inputs", |b, x, o| b.add_input(x, o, x) }
    misuse! { "every path to this use; that operand was made at", |b, x, o| { let phi = b.phi(o, int()); b.add_input(phi, b.entry(), x); b.unary(UnaryOp::Abs, phi); b.jump(o) } }
    misuse! { "without a result", |b, _x, o| { let none = b.opaque(PRINT, Type::void(), &[]); b.opaque(PRINT, int(), &[none]); b.jump(o) } }
    misuse! { "two cases for 4294967295", |b, x, o| b.switch(x, o, &[(-1, o), (0xffff_ffff, o)]) }
    misuse! { "256 does not fit `i8`", |b, _x, o| b.int(byte, 256) }
    misuse! { "-129 does not fit `i8`", |b, _x, o| b.int(byte, -129) }
    misuse! { "cannot be `ptr`", |b, _x, o| b.int(Type::ptr(), 0) }
    misuse! { "no value can have the type `i0`", |b, _x, o| b.param(Type::int(0)) }
    misuse! { "no value can have the type `void`", |b, _x, o| b.param(Type::void()) }
    misuse! { "nest at most 256", |b, _x, o| b.stack_slot(deep, 4) }
    misuse! { "a range needs", |b, _x, o| b.param_with(byte, range) }
    misuse! { "not 3", |b, _x, o| b.stack_slot(int(), 3) }
    misuse! { "`i32` has no part [0]", |b, x, o| b.extract_value(x, &[0]) }
    misuse! { "`param` cannot have the flags", |b, x, o| b.set_flags(x, Flags::NSW) }
    misuse! { "has 1 exits, not 2", |b, _x, o| (b.jump(o), b.set_weights(&[1, 2])) }
    misuse! { "needs a name", |b, _x, o| b.global("") }

    let target = Arc::new(Target { pointers: Vec::new(), ..Target::default() });
    assert!(Builder::for_target("f", int(), target).finish().unwrap_err().cause.contains("pointer layout"));
}

#[test]
fn any_calls_end_in_an_error_or_in_a_function_that_can_be_optimized() {
    let array = Type::new(TypeKind::Array { element: int(), len: 2 });
    let vector = Type::new(TypeKind::Vector { element: int(), len: 4, scalable: false });
    let types =
        [int(), Type::bool(), Type::ptr(), Type::int(200), Type::void(), Type::int(0), Type::state(), array, vector];
    let mut built = 0;
    for seed in 0..6000 {
        let (mut rng, mut b) = (Rng::with_seed(seed), Builder::new("f", Type::void()));
        let mut values = vec![b.param(int()), b.param(Type::ptr()), b.param(Type::bool()), Value::from_u32(40)];
        let blocks = [b.block(), b.block(), b.entry(), Block::from_u32(3)];
        for block in [b.entry(), blocks[0], blocks[1]] {
            b.switch_to(block);
            for _ in 0..rng.usize(..3) {
                let [x, y] = [(); 2].map(|()| values[rng.usize(..values.len())]);
                let (ty, to) = (types[rng.usize(..types.len())], blocks[rng.usize(..blocks.len())]);
                let value = match rng.u8(..12) {
                    0 => b.binary(BinaryOp::SDiv, x, x),
                    1 => b.icmp(Predicate::Ult, x, y),
                    2 => b.cast(CastOp::ZExt, x, ty),
                    3 => b.load(ty, x, 1),
                    4 => b.gep(ty, x, &[y]),
                    5 => b.phi(to, ty),
                    6 => b.int(ty, rng.i8(..)),
                    7 => b.poison(ty),
                    8 => b.stack_slot(ty, 8),
                    9 => b.select(x, y, y),
                    _ => b.opaque(
                        OpaqueOp { effects: Effects::from_bits_retain(rng.u16(..) & rng.u16(..)), ..HASH },
                        ty,
                        &[x],
                    ),
                };
                values.push(value);
            }
            match rng.u8(..3) {
                0 => b.ret(None),
                1 => b.jump(blocks[rng.usize(..2)]),
                _ => b.branch(values[2], blocks[rng.usize(..2)], blocks[rng.usize(..3)]),
            }
        }
        if let Ok(func) = b.finish() {
            built += 1;
            let result = phisat::optimize(func).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert!(result.instructions().all(|inst| result.view(inst) != View::Llvm), "seed {seed}");
        }
    }
    assert!(built > 300, "{built}");
}

#[test]
fn opaque_operations_move_as_far_as_their_effects_allow() {
    let mut b = Builder::new("f", int());
    let (x, address) = (b.param(int()), b.param(Type::ptr()));
    let peek = OpaqueOp { effects: Effects::READS_ANY, ..OpaqueOp::pure(9, "peek") };
    let mut parts = vec![b.opaque(HASH, int(), &[x]), b.opaque(HASH, int(), &[x])];
    parts.push(b.opaque(OpaqueOp { tag: 6, ..HASH }, int(), &[x]));
    b.opaque(OpaqueOp::pure(5, "unused"), int(), &[x]);
    parts.extend([b.opaque(peek, int(), &[]), b.opaque(peek, int(), &[])]);
    b.store(address, x, 4);
    parts.push(b.opaque(peek, int(), &[]));
    b.opaque(PRINT, int(), &parts);
    b.opaque(PRINT, int(), &parts);
    b.ret(Some(x));
    assert_eq!(tags(&phisat::optimize(b.finish().unwrap()).unwrap()), [7, 6, 9, 9, 8, 8]);
}

#[test]
fn opaque_operations_leave_the_arms_of_a_branch_only_if_they_may() {
    // `if c { ops[0](x) } else { ops[1](y) }`, with locations 1 and 2, and the result's blocks and opaque locations.
    let optimized = |ops: [OpaqueOp; 2]| {
        let mut b = Builder::new("f", int());
        let (condition, args) = (b.param(Type::bool()), [b.param(int()), b.param(int())]);
        let (arms, join) = ([b.block(), b.block()], b.block());
        let phi = b.phi(join, int());
        b.branch(condition, arms[0], arms[1]);
        for side in 0..2 {
            b.switch_to(arms[side]);
            b.set_location(side as u32 + 1);
            let result = b.opaque(ops[side], int(), &[args[side]]);
            b.add_input(phi, arms[side], result);
            b.jump(join);
        }
        b.switch_to(join);
        b.ret(Some(phi));
        let optimizer = Optimizer::new(Options { cost: Cost::Count, ..Options::default() });
        let func = optimizer.optimize(&b.finish().unwrap()).unwrap().0;
        let opaque = func.instructions().filter(|&inst| matches!(func.view(inst), View::Opaque(..)));
        (func.layout.len() == 1, opaque.map(|inst| func[inst].location).collect::<Vec<_>>())
    };
    let both = vec![Location::Node(1), Location::Node(2)];
    let with = |op: OpaqueOp<'static>, effects| OpaqueOp { effects: op.effects | effects, ..op };
    let different = [HASH, OpaqueOp::pure(1, "other")];
    assert_eq!(optimized(different), (true, both.clone()));
    assert_eq!(optimized(different.map(|op| with(op, Effects::TRAPS))), (false, both.clone()));
    assert_eq!(optimized([PRINT; 2]), (true, vec![Location::Merged]));
    assert_eq!(optimized([with(PRINT, Effects::NO_MERGE); 2]), (false, both));
}

#[test]
fn a_dropped_effect_maps_to_nothing() {
    let mut b = Builder::new("f", int());
    let stop = b.opaque(OpaqueOp { effects: PRINT.effects | Effects::NO_RETURN, ..PRINT }, int(), &[]);
    let never = b.opaque(PRINT, int(), &[]);
    b.ret(Some(stop));
    let (func, _, mapping) = Optimizer::default().optimize_mapped(&b.finish().unwrap()).unwrap();
    assert_eq!(tags(&func), [8]);
    assert_eq!([stop, never].map(|old| mapping.value(old)), [Some(stop), None]);
}

#[test]
fn an_opaque_operation_costs_what_it_is_priced_as() {
    struct OnlyDivisions;
    impl CostModel for OnlyDivisions {
        fn price(&self, instruction: Instruction) -> Price {
            Price { fixed: if instruction.operation == Operation::Divide { 42 } else { 0 }, per_run: 0 }
        }
    }
    let mut b = Builder::new("f", int());
    let result = b.opaque(OpaqueOp { priced_as: Operation::Divide, ..HASH }, int(), &[]);
    b.ret(Some(result));
    assert_eq!(Cost::Custom(Arc::new(OnlyDivisions)).of(&b.finish().unwrap()), 42);
}

#[test]
fn a_switch_becomes_a_table_unless_that_is_forbidden() {
    let table_of = |modes| {
        let mut b = Builder::new("f", int());
        b.set_modes(modes);
        let (x, join, default) = (b.param(int()), b.block(), b.block());
        let (phi, cases) = (b.phi(join, int()), [0, 1, 2, 3, 4].map(|key| (key, b.block())));
        b.switch(x, default, &cases);
        for (block, number) in
            cases.map(|case| case.1).into_iter().zip([70_001, 9, 400_000, 3, 81]).chain([(default, 0)])
        {
            let number = b.int(int(), number);
            b.add_input(phi, block, number);
            b.switch_to(block);
            b.jump(join);
        }
        b.switch_to(join);
        b.ret(Some(phi));
        let func = phisat::optimize(b.finish().unwrap()).unwrap();
        func.instructions().flat_map(|inst| &func[inst].args).find_map(|&arg| match func.view(arg) {
            View::Table(elements) => elements.iter().map(|&it| func.as_int(it)).collect::<Option<Vec<_>>>(),
            _ => None,
        })
    };
    assert_eq!(table_of(Modes::empty()).unwrap()[..5], [70_001, 9, 400_000, 3, 81]);
    assert_eq!(table_of(Modes::NO_TABLES), None);
}

#[test]
fn the_mapping_follows_values_and_blocks_through_threading() {
    let module = phisat::llvm::Module::parse(include_bytes!("../examples/tour.ll")).unwrap();
    let func = module.function_named("scan").unwrap().unwrap();
    let value = |name: &str| func.instructions().find(|&it| func[it].name == Some(name.into())).unwrap();
    let [entry, read, _, work, done] = func.layout[..] else { panic!() };
    let (result, _, mapping) = Optimizer::default().optimize_mapped(&func).unwrap();
    assert_eq!(result.layout, [entry, read, done]);
    assert_eq!([entry, read, work, done].map(|block| mapping.blocks(block)), [[entry], [read], [read], [done]]);
    assert_eq!(mapping.value(value("unsigned")), Some(value("unsigned")));
    // On the path that is left these are `%unsigned` and false, but on the other they were -1 and true.
    assert_eq!([value("next"), value("is_end")].map(|old| mapping.value(old)), [None, None]);

    let (_, report, mapping) =
        Optimizer::new(Options::with_rules(phisat::Rules::none())).optimize_mapped(&func).unwrap();
    assert!(!report.changed && func.layout.iter().all(|&block| mapping.blocks(block) == [block]));
    assert_eq!(mapping.value(value("next")), Some(value("next")));
}

/// A function without loops, whose values are often equal and whose branches are often decided.
fn random_function(rng: &mut Rng) -> Function {
    let mut b = Builder::new("f", int());
    b.set_modes(Modes::NO_TABLES);
    let leaves = [b.param(int()), b.param(int()), b.int(int(), 0), b.int(int(), 1)];
    let blocks: Vec<Block> = [b.entry()].into_iter().chain((0..6).map(|_| b.block())).collect();
    let phis: Vec<Value> =
        blocks.iter().enumerate().map(|(at, &it)| if at == 0 { leaves[0] } else { b.phi(it, int()) }).collect();
    for (at, &block) in blocks.iter().enumerate() {
        b.switch_to(block);
        let mut values = [&leaves[..], &[phis[at]; 3]].concat();
        for _ in 0..rng.usize(..3) {
            let [x, y] = [(); 2].map(|()| values[rng.usize(..values.len())]);
            values.push(match rng.usize(..6) {
                0 => b.opaque(PRINT, int(), &[x]),
                1 => b.opaque(HASH, int(), &[x]),
                op => b.binary([BinaryOp::Add, BinaryOp::Sub, BinaryOp::And, BinaryOp::Xor][op - 2], x, y),
            });
        }
        let last = values[values.len() - 1];
        if at + 1 == blocks.len() {
            b.ret(Some(last));
            continue;
        }
        let targets = [at + 1, rng.usize(at + 1..blocks.len())];
        let passed = values[rng.usize(..values.len())];
        targets.iter().for_each(|&to| b.add_input(phis[to], block, passed));
        let condition = b.icmp(Predicate::Eq, last, leaves[rng.usize(1..4)]);
        b.branch(condition, blocks[targets[0]], blocks[targets[1]]);
    }
    b.finish().unwrap()
}

/// What a function prints and returns, and what each of its values comes to.
fn run(func: &Function, arguments: [u128; 2]) -> (Vec<u128>, HashMap<Value, u128>) {
    let mut known: HashMap<Value, u128> =
        func.values.keys().filter_map(|value| Some((value, func.as_int(value)?))).collect();
    known.extend(func.params.iter().map(|param| param.0).zip(arguments));
    let (mut from, mut block, mut printed) = (func.entry(), func.entry(), Vec::new());
    loop {
        for &inst in &func[block].insts {
            let of = |value: Value| known[&value];
            let result = match func.view(inst) {
                View::Phi(inputs) => of(inputs.iter().find(|input| input.0 == from).unwrap().1),
                View::Opaque(7, &[x]) => of(x) * 5 % 3,
                View::Opaque(_, &[x]) => {
                    printed.push(of(x));
                    printed.len() as u128 % 2
                }
                View::Ret(result) => return ([printed, vec![of(result.unwrap())]].concat(), known),
                exit @ (View::Jump(_) | View::Branch(..) | View::Switch(..)) => {
                    let to = match exit {
                        View::Branch(condition, yes, no) => [no, yes][of(condition) as usize],
                        View::Switch(x, default, cases) => {
                            cases.iter().find(|it| it.0 == of(x)).map_or(default, |it| it.1)
                        }
                        _ => func[func[block].exits[0]].to,
                    };
                    (from, block) = (block, to);
                    break;
                }
                View::Unary(UnaryOp::Freeze, x) => of(x),
                _ => {
                    let operands: Vec<_> = func[inst].args.iter().map(|&arg| of(arg)).collect();
                    let [bits, operand_bits] = [inst, func[inst].args[0]].map(|it| func[it].ty.bits().unwrap());
                    phisat::check::fold(func[inst].op, bits, operand_bits, &operands).unwrap()
                }
            };
            known.insert(inst, result);
        }
    }
}

#[test]
fn a_mapped_value_holds_what_the_old_one_did() {
    let optimizer = Optimizer::new(Options { cost: Cost::Count, ..Options::default() });
    let mut replaced = 0;
    for seed in 0..300 {
        let func = random_function(&mut Rng::with_seed(seed));
        let (result, _, mapping) = optimizer.optimize_mapped(&func).unwrap();
        assert_eq!(result.to_string(), optimizer.optimize(&func).unwrap().0.to_string());
        for arguments in [[0, 0], [0, 1], [1, 0], [1, 1], [2, 2], [3, 1], [0, 7]] {
            let (old, new) = (run(&func, arguments), run(&result, arguments));
            assert_eq!(old.0, new.0, "seed {seed}");
            for (value, heir) in old.1.keys().filter_map(|&value| Some((value, mapping.value(value)?))) {
                assert_eq!(new.1.get(&heir), old.1.get(&value), "seed {seed}: {value} -> {heir}\n{func}{result}");
                replaced += usize::from(heir != value);
            }
        }
    }
    assert!(replaced > 1000, "{replaced}");
}
