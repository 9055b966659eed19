//! Intrinsics on the bits of scalars.

use super::Lane;
use super::promises::in_classes;
use crate::check::Binary;
use crate::check::semantics::{self, float_bits};
use crate::check::term::{Symbolic, Term};
use crate::ir::{Opcode, Type, mask};

/// The opcode of `sadd`, `umul` and the like, and whether it is signed.
pub fn checked(name: &str) -> Option<(Opcode, bool)> {
    let codes = [Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl];
    let code = codes.into_iter().find(|code| name.get(1..) == Some(code.name()))?;
    name.starts_with(['s', 'u']).then(|| (code, name.starts_with('s')))
}

/// The result of a checked operation, and whether it overflows.
pub fn overflowing((code, signed): (Opcode, bool), a: Term, b: Term) -> Option<(Term, Term)> {
    let value = semantics::value(&mut Symbolic, code.into(), a.width(), &[a, b])?;
    Some((value, semantics::wraps(&mut Symbolic, code, signed, &[a, b], value)))
}

pub fn trailing_zeros(a: Term) -> Term {
    (0..a.width()).rev().fold(a.like(a.width()), |count, bit| a.bits(bit, 1).ite(a.like(bit), count))
}

fn reversed(a: Term, unit: u32) -> Option<Term> {
    (0..a.width() / unit)
        .map(|index| a.bits(index * unit, unit))
        .reduce(Term::above)
        .filter(|it| it.width() == a.width())
}

/// One lane, `width` wide, of an intrinsic, whose name is given in parts and whose first operand has type `ty`.
pub fn lane(name: &[&str], ty: Type, width: u32, lanes: &[Lane]) -> Option<Lane> {
    let args: Vec<Term> = lanes.iter().map(|lane| lane.bits).collect();
    let mut poison = Term::any(lanes.iter().map(|lane| lane.poison));
    let value = match (name, &*args) {
        (["expect", ..], &[a, ..]) => a,
        (["ctpop", ..], &[a]) => (0..width).fold(a.like(0u8), |sum, bit| sum + a.bits(bit, 1).resize(width, false)),
        ([count @ ("ctlz" | "cttz"), ..], &[a, strict]) => {
            poison |= strict & a.is(0);
            trailing_zeros(if *count == "ctlz" { reversed(a, 1)? } else { a })
        }
        (["bswap", ..], &[a]) => reversed(a, 8)?,
        (["bitreverse", ..], &[a]) => reversed(a, 1)?,
        ([direction @ ("fshl" | "fshr"), ..], &[high, low, count]) => {
            let count = count.apply(Binary::URem, count.like(width));
            let left = if *direction == "fshl" { count } else { count.like(width) - count };
            high.apply(Binary::Shl, left) | low.apply(Binary::LShr, count.like(width) - left)
        }
        (["abs", ..], &[a, strict]) => {
            poison |= strict & a.is(1 << (width - 1));
            semantics::value(&mut Symbolic, Opcode::Abs.into(), width, &[a])?
        }
        ([name @ ("smin" | "smax" | "umin" | "umax"), ..], [_, _]) => {
            let code = Opcode::ALL.iter().find(|code| code.name() == *name)?;
            semantics::value(&mut Symbolic, (*code).into(), width, &args)?
        }
        ([kind @ ("scmp" | "ucmp"), ..], &[a, b]) => {
            let less = if *kind == "scmp" { Binary::Slt } else { Binary::Ult };
            b.apply(less, a).resize(width, false) - a.apply(less, b).resize(width, false)
        }
        ([name, "sat", ..], &[a, b]) => {
            let (code, signed) = checked(name)?;
            let (value, overflows) = overflowing((code, signed), a, b)?;
            poison |= semantics::makes_poison(&mut Symbolic, code.into(), crate::ir::Flags::empty(), &args, value);
            let unsigned = a.like(if code == Opcode::Sub { 0 } else { u128::MAX });
            let limit = a.sign().ite(a.like(!mask(width - 1)), a.like(mask(width - 1)));
            overflows.ite(if signed { limit } else { unsigned }, value)
        }
        (["fabs", ..], &[a]) if float_bits(ty).is_some() => semantics::magnitude(&mut Symbolic, a),
        (["copysign", ..], &[a, b]) if float_bits(ty).is_some() => b.sign().above(a.bits(0, width - 1)),
        (["is", "fpclass", ..], &[a, classes]) if float_bits(ty).is_some() => in_classes(a, classes.known()? as u32),
        _ => return None,
    };
    (value.width() == width).then(|| Lane::number(value, poison))
}
