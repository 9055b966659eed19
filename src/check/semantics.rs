//! What each pure opcode computes, when that is poison, and when it is undefined behaviour.
//!
//! Values are total, as in SMT-LIB: an over-wide shift gives zeros or the sign, `udiv` by zero all ones, `sdiv` by
//! zero -1 or, for a negative dividend, 1, a remainder by zero the dividend, and the least integer over -1 itself.

use smallvec::SmallVec;

use super::concrete::{Concrete, Word};
use super::domain::{Binary, Domain, FloatOp};
use crate::ir::{Flags, FloatKind, Op, Opcode, Predicate, Traits, Type, TypeKind, mask};

/// The total value, `bits` wide, of an integer operation, `icmp`, `select` or integer cast.
#[inline]
pub fn value<D: Domain>(d: &mut D, op: Op, bits: u32, args: &[D::Term]) -> Option<D::Term> {
    let pick = |d: &mut D, predicate, a, b| {
        let first = d.compare(predicate, a, b);
        d.ite(first, a, b)
    };
    Some(match (op.code, args) {
        (Opcode::ICmp, &[a, b]) => d.compare(op.predicate()?, a, b),
        (Opcode::Select, &[condition, a, b]) => d.ite(condition, a, b),
        (Opcode::SMin, &[a, b]) => pick(d, Predicate::Slt, a, b),
        (Opcode::SMax, &[a, b]) => pick(d, Predicate::Sgt, a, b),
        (Opcode::UMin, &[a, b]) => pick(d, Predicate::Ult, a, b),
        (Opcode::UMax, &[a, b]) => pick(d, Predicate::Ugt, a, b),
        (Opcode::Abs, &[a]) => {
            let (zero, negative) = (d.like(a, 0), d.sign(a));
            let negated = d.binary(Binary::Sub, zero, a);
            d.ite(negative, negated, a)
        }
        (Opcode::Trunc | Opcode::ZExt, &[a]) => d.resize(a, bits, false),
        (Opcode::SExt, &[a]) => d.resize(a, bits, true),
        (code, &[a, b]) => d.binary(arithmetic(code)?, a, b),
        _ => return None,
    })
}

#[inline]
fn arithmetic(code: Opcode) -> Option<Binary> {
    macro_rules! same_name {
        ($($name:ident)*) => { match code { $(Opcode::$name => Some(Binary::$name),)* _ => None } };
    }
    same_name!(Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor)
}

/// Whether `add`, `sub`, `mul`, `shl` or `trunc` loses bits of `result`, read as signed or as unsigned.
pub fn wraps<D: Domain>(d: &mut D, code: Opcode, signed: bool, args: &[D::Term], result: D::Term) -> D::Term {
    match (code, signed, args) {
        (Opcode::Add, false, &[a, _]) => d.binary(Binary::Ult, result, a),
        (Opcode::Sub, false, &[a, b]) => d.binary(Binary::Ult, a, b),
        (Opcode::Add | Opcode::Sub, true, &[a, b]) => {
            let (a, b, result) = (d.sign(a), d.sign(b), d.sign(result));
            let can_wrap = if code == Opcode::Add { d.eq(a, b) } else { d.ne(a, b) };
            let flipped = d.ne(a, result);
            d.and(can_wrap, flipped)
        }
        (Opcode::Mul, _, &[a, b]) => d.binary(if signed { Binary::SMulWraps } else { Binary::UMulWraps }, a, b),
        (Opcode::Shl, _, &[a, b]) => {
            let back = d.binary(if signed { Binary::AShr } else { Binary::LShr }, result, b);
            d.ne(back, a)
        }
        (Opcode::Trunc, _, &[a]) => {
            let back = d.resize(result, d.width(a), signed);
            d.ne(back, a)
        }
        _ => d.truth(false),
    }
}

/// Whether an operation that [`value`] knows makes poison of operands that are not poison.
pub fn makes_poison<D: Domain>(d: &mut D, op: Op, flags: Flags, args: &[D::Term], result: D::Term) -> D::Term {
    let mut poison = match (op.code, args) {
        (Opcode::Shl | Opcode::LShr | Opcode::AShr, &[a, b]) => {
            let width = d.like(a, d.width(a).into());
            d.compare(Predicate::Uge, b, width)
        }
        _ => d.truth(false),
    };
    for flag in flags.iter() {
        let broken = match (flag, op.code, args) {
            (Flags::NSW, Opcode::Abs, _) => d.sign(result),
            (Flags::NUW | Flags::NSW, code, _) => wraps(d, code, flag == Flags::NSW, args, result),
            (Flags::EXACT, Opcode::UDiv | Opcode::SDiv, &[a, b]) => {
                let rest = d.binary(if op.code == Opcode::UDiv { Binary::URem } else { Binary::SRem }, a, b);
                d.is_not(rest, 0)
            }
            (Flags::EXACT, _, &[a, b]) => {
                let back = d.binary(Binary::Shl, result, b);
                d.ne(back, a)
            }
            (Flags::DISJOINT, _, &[a, b]) => {
                let common = d.and(a, b);
                d.is_not(common, 0)
            }
            (Flags::NNEG, _, &[a]) => d.sign(a),
            (Flags::SAMESIGN, _, &[a, b]) => {
                let (a, b) = (d.sign(a), d.sign(b));
                d.ne(a, b)
            }
            _ => continue,
        };
        poison = d.or(poison, broken);
    }
    poison
}

/// Whether the result is poison because an operand is; `poison` says so for each of `args`.
pub fn inherits_poison<D: Domain>(d: &mut D, op: Op, args: &[D::Term], poison: &[D::Term]) -> D::Term {
    match (op.code, poison) {
        (Opcode::Select, &[condition, a, b]) => {
            let arm = d.ite(args[0], a, b);
            d.or(condition, arm)
        }
        _ => d.any(poison),
    }
}

/// Whether a pure operation is undefined behaviour; `poison` says for each of `args` whether it is poison.
pub fn is_undefined<D: Domain>(d: &mut D, op: Op, args: &[D::Term], poison: &[D::Term]) -> D::Term {
    let (true, &[a, b]) = (op.code.is(Traits::TRAPS), args) else { return d.truth(false) };
    let by_zero = d.is(b, 0);
    let undefined = d.or(by_zero, poison[1]);
    if matches!(op.code, Opcode::UDiv | Opcode::URem) {
        return undefined;
    }
    let least = d.is(a, 1 << (d.width(a) - 1));
    let (may_be_least, by_minus_one) = (d.or(least, poison[0]), d.is(b, u128::MAX));
    let overflows = d.and(may_be_least, by_minus_one);
    d.or(undefined, overflows)
}

/// The width of `float` or `double`, the formats whose arithmetic is modelled.
pub fn float_bits(ty: Type) -> Option<u32> {
    match ty.kind() {
        TypeKind::Float(kind @ (FloatKind::Float | FloatKind::Double)) => Some(kind.bits()),
        _ => None,
    }
}

/// The bits of positive infinity in a `float` or `double`.
pub fn infinity(width: u32) -> u128 {
    if width == 32 { 0xff << 23 } else { 0x7ff << 52 }
}

/// A floating-point number without its sign.
pub fn magnitude<D: Domain>(d: &mut D, a: D::Term) -> D::Term {
    let rest = d.like(a, mask(d.width(a) - 1));
    d.and(a, rest)
}

/// Whether a `float` or `double` is a NaN.
pub fn is_nan<D: Domain>(d: &mut D, a: D::Term) -> D::Term {
    let (size, infinity) = (magnitude(d, a), d.like(a, infinity(d.width(a))));
    d.binary(Binary::Ult, infinity, size)
}

/// The value, `bits` wide, of an operation on or to `float` or `double`, and whether it is poison without any flag.
/// LLVM leaves the sign and payload of a computed NaN open; here it is the positive quiet one.
pub fn float_value<D: Domain>(d: &mut D, op: Op, bits: u32, args: &[D::Term]) -> Option<(D::Term, D::Term)> {
    let (&a, &b, never) = (args.first()?, args.last()?, d.truth(false));
    let float_op = match op.code {
        Opcode::FAdd => FloatOp::Add,
        Opcode::FSub => FloatOp::Sub,
        Opcode::FMul => FloatOp::Mul,
        Opcode::FDiv => FloatOp::Div,
        Opcode::FRem => FloatOp::Rem,
        Opcode::FPTrunc | Opcode::FPExt => FloatOp::Convert,
        Opcode::UIToFP | Opcode::SIToFP => FloatOp::FromInt(op.code == Opcode::SIToFP),
        Opcode::FPToUI | Opcode::FPToSI => {
            let signed = op.code == Opcode::FPToSI;
            let fits = d.float(FloatOp::Fits(signed, bits), 1, a, a);
            return Some((d.float(FloatOp::ToInt(signed), bits, a, a), d.not(fits)));
        }
        Opcode::FNeg => {
            let sign = d.like(a, 1 << (bits - 1));
            return Some((d.binary(Binary::Xor, a, sign), never));
        }
        Opcode::FCmp => {
            let (a_nan, b_nan) = (is_nan(d, a), is_nan(d, b));
            let equal = d.float(FloatOp::Equal, 1, a, b);
            let relations =
                [equal, d.float(FloatOp::Less, 1, b, a), d.float(FloatOp::Less, 1, a, b), d.or(a_nan, b_nan)];
            let accepted = (0..4).filter(|bit| op.detail >> bit & 1 == 1);
            return Some((accepted.fold(never, |answer, bit| d.or(answer, relations[bit])), never));
        }
        _ => return None,
    };
    Some((d.float(float_op, bits, a, b), never))
}

/// Whether `nnan` or `ninf` makes poison, given the operands and result that are `float` or `double`.
pub fn breaks_fast_math<D: Domain>(d: &mut D, flags: Flags, floats: &[D::Term]) -> D::Term {
    let mut broken = d.truth(false);
    for &float in floats {
        if flags.contains(Flags::NNAN) {
            let nan = is_nan(d, float);
            broken = d.or(broken, nan);
        }
        if flags.contains(Flags::NINF) {
            let size = magnitude(d, float);
            let infinite = d.is(size, infinity(d.width(float)));
            broken = d.or(broken, infinite);
        }
    }
    broken
}

/// The total, flag-free value of an integer operation, `icmp`, `select`, integer cast, minimum, maximum or `abs`.
///
/// ```
/// use phisat::{check::fold, ir::Opcode};
///
/// assert_eq!(fold(Opcode::Add.into(), 8, 8, &[200, 100]), Some(44));
/// assert_eq!(fold(Opcode::UDiv.into(), 8, 8, &[7, 0]), Some(255));
/// assert_eq!(fold(Opcode::SExt.into(), 16, 8, &[0x80]), Some(0xff80));
/// ```
#[inline]
pub fn fold(op: Op, result_bits: u32, operand_bits: u32, args: &[u128]) -> Option<u128> {
    let word = |value| Word::new(value, operand_bits);
    let result = match *args {
        [a] => value(&mut Concrete, op, result_bits, &[word(a)]),
        [a, b] => value(&mut Concrete, op, result_bits, &[word(a), word(b)]),
        [condition, a, b] => {
            let args = [Word::new(condition, 1), Word::new(a, result_bits), Word::new(b, result_bits)];
            value(&mut Concrete, op, result_bits, &args)
        }
        _ => None,
    };
    result.map(|word| word.value)
}

/// The bits of `float` or `double` arithmetic, `fcmp`, or a cast between those types and integers, `bitcast`
/// included. `None` where the result is a NaN or poison. It assumes IEEE 754 denormals.
///
/// ```
/// use phisat::{check::fold_float, ir::{FloatKind, Opcode, Type, TypeKind}};
///
/// let double = Type::new(TypeKind::Float(FloatKind::Double));
/// let to_byte = |real: f64| fold_float(Opcode::FPToSI.into(), Type::int(8), double, &[real.to_bits().into()]);
/// assert_eq!(to_byte(-128.9), Some(0x80));
/// assert_eq!(to_byte(128.0), None);
/// ```
pub fn fold_float(op: Op, result: Type, operand: Type, args: &[u128]) -> Option<u128> {
    let width = |ty: Type| float_bits(ty).or(ty.bits());
    let (d, bits, operand_bits) = (&mut Concrete, width(result)?, width(operand)?);
    let args: SmallVec<[Word; 2]> = args.iter().map(|&arg| Word::new(arg, operand_bits)).collect();
    let (word, poison) = match op.code {
        Opcode::BitCast => (*args.first()?, d.truth(false)),
        _ => float_value(d, op, bits, &args)?,
    };
    let open = poison.value != 0 || float_bits(result).is_some() && is_nan(d, word).value != 0;
    (!open).then_some(word.value)
}
