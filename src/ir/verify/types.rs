//! The operands, types and flags that each opcode takes.

use super::{Checked, require};
use crate::collections::HashSet;
use crate::ir::{Flags, FloatKind, Function, Hole, Opcode, Promises, Shape, Traits, Type, TypeKind, Value, mask};

/// What has been met so far in a function.
#[derive(Default)]
pub(super) struct Seen {
    /// Each switch with the numbers of its cases.
    cases: HashSet<(Value, u32)>,
    tables: HashSet<Value>,
}

fn is_int(ty: Type) -> bool {
    matches!(ty.lane().kind(), TypeKind::Int(_))
}

fn is_float(ty: Type) -> bool {
    matches!(ty.lane().kind(), TypeKind::Float(_))
}

/// Whether fast-math flags suit a phi, a select or a call of this type.
fn holds_floats(mut ty: Type) -> bool {
    loop {
        ty = match ty.kind() {
            TypeKind::Array { element, .. } => *element,
            TypeKind::Struct { fields, .. } if !fields.is_empty() && fields.iter().all(|&it| it == fields[0]) => {
                fields[0]
            }
            _ => return is_float(ty),
        }
    }
}

/// The length of a vector, and whether it is scalable.
fn lanes(ty: Type) -> Option<(u32, bool)> {
    match *ty.kind() {
        TypeKind::Vector { len, scalable, .. } => Some((len, scalable)),
        _ => None,
    }
}

fn lane_bits(ty: Type) -> Option<u32> {
    match *ty.lane().kind() {
        TypeKind::Int(bits) => Some(bits),
        TypeKind::Float(kind) => Some(kind.bits()),
        _ => None,
    }
}

fn space(ty: Type) -> Option<u32> {
    match *ty.lane().kind() {
        TypeKind::Ptr { space, .. } => Some(space),
        _ => None,
    }
}

/// Whether `pointer` is opaque or a typed pointer to `ty`.
fn points_to(pointer: Type, ty: Type) -> bool {
    let TypeKind::Ptr { pointee, .. } = pointer.lane().kind() else { return false };
    pointee.is_none_or(|pointee| pointee.as_str() == ty.as_str())
}

/// Whether memory can hold a value of this type.
fn is_storable(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Void | TypeKind::Token | TypeKind::State => false,
        TypeKind::Other(_) => ty.as_str().starts_with("target") || ty.as_str().starts_with("x86_"),
        _ => true,
    }
}

fn can_cast(code: Opcode, from: Type, to: Type) -> bool {
    let (narrower, wider) = (lane_bits(to) < lane_bits(from), lane_bits(to) > lane_bits(from));
    let kinds_fit = match code {
        Opcode::Trunc => is_int(from) && is_int(to) && narrower,
        Opcode::ZExt | Opcode::SExt => is_int(from) && is_int(to) && wider,
        Opcode::FPTrunc => is_float(from) && is_float(to) && narrower,
        Opcode::FPExt => is_float(from) && is_float(to) && wider,
        Opcode::FPToUI | Opcode::FPToSI => is_float(from) && is_int(to),
        Opcode::UIToFP | Opcode::SIToFP => is_int(from) && is_float(to),
        Opcode::PtrToInt => space(from).is_some() && is_int(to),
        Opcode::IntToPtr => is_int(from) && space(to).is_some(),
        _ => return can_reinterpret(from, to),
    };
    kinds_fit && lanes(from) == lanes(to)
}

fn can_reinterpret(from: Type, to: Type) -> bool {
    let count = |ty| lanes(ty).unwrap_or((1, false));
    let size = |ty| lane_bits(ty).map(|bits| (u64::from(bits) * u64::from(count(ty).0), count(ty).1));
    match (from.kind(), to.kind()) {
        (TypeKind::Other(_), _) | (_, TypeKind::Other(_)) => true,
        _ if space(from).is_some() => space(from) == space(to) && count(from) == count(to),
        _ => size(from).is_some() && size(from) == size(to),
    }
}

#[inline]
pub(super) fn check_constant(func: &Function, constant: Value, user: Value, seen: &mut Seen) -> Checked {
    let (ty, pools, detail) = (func[constant].ty, &func.pools, func[constant].op.detail as usize);
    let fits = match func.code(constant) {
        Opcode::Int => {
            ty.bits().zip(pools.numbers.get_index(detail)).is_some_and(|(bits, &number)| number <= mask(bits))
        }
        Opcode::Float => {
            matches!(ty.kind(), TypeKind::Float(FloatKind::Float | FloatKind::Double)) && detail < pools.numbers.len()
        }
        Opcode::Null => ty.is_ptr(),
        Opcode::Global => ty.is_ptr() && detail < pools.globals.len(),
        Opcode::Literal => detail < pools.literals.len(),
        Opcode::Table if !seen.tables.insert(constant) => true,
        Opcode::Table => pools.tables.get_index(detail).is_some_and(|elements| {
            let Some(first) = elements.first().and_then(|&first| func.values.get(first)) else { return false };
            let suits = |&it: &Value| {
                func.values.get(it).is_some_and(|it| it.ty == first.ty && it.op.code.is(Traits::CONSTANT))
            };
            ty.is_ptr() && points_to(ty, first.ty) && elements.iter().all(suits)
        }),
        _ => !matches!(ty.kind(), TypeKind::Void | TypeKind::State),
    };
    require!(fits, user, "an operand is not a valid `{}` constant of type `{ty}`", func.code(constant).name());
    Ok(())
}

/// Checks an instruction whose operands exist.
#[inline]
pub(super) fn check(func: &Function, inst: Value, seen: &mut Seen) -> Checked {
    use Opcode::*;
    let data = &func[inst];
    let (code, ty, detail, name) = (data.op.code, data.ty, data.op.detail as usize, data.op.code.name());
    let of = |value: Value| func[value].ty;
    let exits = if code.is(Traits::TERMINATOR) { func[data.block].exits.len() } else { 0 };

    if !data.flags.is_empty() {
        let flags = data.flags;
        require!(code.flags().contains(flags), inst, "`{name}` cannot have the flags {flags:?}");
        require!(!flags.contains(Flags::INBOUNDS) || flags.contains(Flags::NUSW), inst, "`inbounds` implies `nusw`");
        let needs_floats = matches!(code, Phi | Select | Call) && flags.intersects(Flags::FAST);
        require!(!needs_floats || holds_floats(ty), inst, "fast-math flags do not suit a `{name}` of type `{ty}`");
    }
    require!((data.attachments as usize) < func.pools.attachments.len(), inst, "the attachments are not in the pools");
    require!(data.align_log2 <= 32, inst, "the alignment is above 2^32");
    require!(*ty.kind() != TypeKind::State, inst, "no instruction has the type `state`");
    if code.is(Traits::SHAPED) {
        require!(detail < func.pools.shapes.len(), inst, "the shape is not in the pools");
        return check_shape(func, inst, &func.pools.shapes[detail], exits);
    }

    let member = |whole: Type| func.pools.paths.get_index(detail)?.iter().try_fold(whole, |ty, &index| ty.field(index));
    let fits = match (code, &data.args[..]) {
        (Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor, &[a, b]) => {
            is_int(ty) && of(a) == ty && of(b) == ty
        }
        (SMin | SMax | UMin | UMax, &[a, b]) => ty.bits().is_some() && of(a) == ty && of(b) == ty,
        (Abs, &[a]) => ty.bits().is_some() && of(a) == ty,
        (FAdd | FSub | FMul | FDiv | FRem, &[a, b]) => is_float(ty) && of(a) == ty && of(b) == ty,
        (FNeg, &[a]) => is_float(ty) && of(a) == ty,
        (ICmp | FCmp, &[a, b]) => {
            let comparable = match code {
                ICmp => detail < 10 && (is_int(of(a)) || space(of(a)).is_some()),
                _ => detail < 16 && is_float(of(a)),
            };
            comparable && of(a) == of(b) && ty.lane() == Type::bool() && lanes(ty) == lanes(of(a))
        }
        (_, &[a]) if code.is(Traits::CAST) => {
            require!(can_cast(code, of(a), ty), inst, "`{name}` cannot convert `{}` to `{ty}`", of(a));
            true
        }
        (Select, &[condition, a, b]) => {
            let selects =
                of(condition).lane() == Type::bool() && lanes(of(condition)).is_none_or(|it| Some(it) == lanes(ty));
            selects && of(a) == ty && of(b) == ty && *ty.kind() != TypeKind::Token
        }
        (Gep, &[base, ref indices @ ..]) => address_fits(func, inst, base, indices),
        (ExtractValue, &[whole]) => member(of(whole)) == Some(ty),
        (InsertValue, &[whole, part]) => of(whole) == ty && member(ty) == Some(of(part)),
        (Phi, inputs) => {
            require!(is_storable(ty), inst, "a phi cannot have the type `{ty}`");
            inputs.iter().all(|&input| of(input) == ty)
        }
        (Freeze, &[a]) => of(a) == ty && is_storable(ty),
        (Load, &[address]) => of(address).is_ptr() && points_to(of(address), ty) && is_storable(ty),
        (Store, &[address, value]) => {
            of(address).is_ptr() && points_to(of(address), of(value)) && is_storable(of(value)) && ty.is_void()
        }
        (Ret, returned @ ([] | [_])) => {
            let returned = returned.first().map_or(Type::void(), |&value| of(value));
            require!(
                returned == func.result,
                inst,
                "this returns `{returned}`, but the function returns `{}`",
                func.result
            );
            true
        }
        (Br, &[condition]) => of(condition) == Type::bool(),
        (Switch, &[scrutinee, ref values @ ..]) => {
            for &case in values {
                require!(
                    func.code(case) == Int && of(case) == of(scrutinee),
                    inst,
                    "each case is a constant of the type switched on"
                );
                let number = func.pools.numbers[func[case].op.detail as usize];
                require!(
                    seen.cases.insert((inst, func[case].op.detail)),
                    inst,
                    "this switch has two cases for {number}"
                );
            }
            of(scrutinee).bits().is_some()
        }
        (CleanupRet, &[pad]) => func.code(pad) == CleanupPad,
        (Jump | Unreachable, []) | (Resume, [_]) => true,
        _ => false,
    };
    let operand_types = || data.args.iter().map(|&arg| format!("`{}`", of(arg))).collect::<Vec<_>>().join(", ");
    let result = || if ty.is_void() { String::new() } else { format!(" and give `{ty}`") };
    require!(fits, inst, "`{name}` cannot take ({}){}", operand_types(), result());

    if code.is(Traits::TERMINATOR) {
        let labels = match code {
            Jump => 1,
            Br => 2,
            Switch => data.args.len(),
            CleanupRet => exits.min(1),
            _ => 0,
        };
        require!(exits == labels && ty.is_void(), inst, "this `{name}` needs {labels} exits and no result");
    }
    Ok(())
}

fn address_fits(func: &Function, inst: Value, base: Value, indices: &[Value]) -> bool {
    let (ty, base) = (func[inst].ty, func[base].ty);
    let Some(&source) = func.pools.types.get_index(func[inst].op.detail as usize) else { return false };
    let reached = indices.iter().skip(1).try_fold(source, |ty, &index| func.indexed_type(ty, index));
    let mut vectors = func[inst].args.iter().filter_map(|&arg| lanes(func[arg].ty)).peekable();
    vectors.peek().is_some() == ty.is_vector()
        && vectors.all(|it| Some(it) == lanes(ty))
        && indices.iter().all(|&index| is_int(func[index].ty))
        && (indices.is_empty() || is_storable(source))
        && points_to(base, source)
        && space(ty) == space(base)
        && reached.is_some_and(|reached| points_to(ty, reached))
}

fn check_shape(func: &Function, inst: Value, shape: &Shape, exits: usize) -> Checked {
    let (code, args) = (func.code(inst), &func[inst].args);
    require!(args.len() == shape.operands.len(), inst, "the shape takes {} operands", shape.operands.len());
    for (position, (&arg, &ty)) in args.iter().zip(&shape.operand_types).enumerate() {
        require!(func[arg].ty == ty, inst, "operand {position} has type `{}` where `{ty}` is needed", func[arg].ty);
    }
    for (position, (&arg, attributes)) in args.iter().zip(&shape.operands).enumerate() {
        let (promises, actual) = (attributes.promises, func.code(arg));
        let is_slot = matches!(actual, Opcode::Alloca | Opcode::Poison);
        require!(
            !promises.contains(Promises::CONSTANT) || actual.is(Traits::CONSTANT),
            inst,
            "operand {position} must be a constant"
        );
        require!(!promises.contains(Promises::ALLOCA) || is_slot, inst, "operand {position} must be an `alloca`");
    }
    if code.is(Traits::TERMINATOR) {
        let is_label = |(_, hole): &&(u32, Hole)| matches!(hole, Hole::Label(_));
        let labels = if code == Opcode::Invoke { 2 } else { shape.template.holes.iter().filter(is_label).count() };
        require!(exits == labels, inst, "this `{}` needs {labels} exits", code.name());
    }
    Ok(())
}
