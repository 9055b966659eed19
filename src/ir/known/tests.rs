use fastrand::Rng;

use super::*;
use crate::check::fold;
use crate::collections::IndexSet;
use crate::ir::{Flags, Op, Opcode};

/// Every element of the lattice at a small width, with its values.
fn lattice(bits: u32) -> Vec<(Known, Vec<u128>)> {
    let mut distinct = IndexSet::default();
    let values = || 0..=mask(bits);
    for code in 0..1u128 << (4 * bits) {
        let [zeros, ones, first, last] = [0, 1, 2, 3].map(|field| code >> (field * bits) & mask(bits));
        let known = Known::new(bits, zeros, ones, first, last);
        let loose = Known { zeros, ones, first, last, bits };
        assert!(values().all(|value| known.contains(value) == loose.contains(value)), "{loose:?}");
        distinct.insert(known);
    }
    distinct.into_iter().map(|known| (known, values().filter(|&value| known.contains(value)).collect())).collect()
}

/// Calls `check` for every pair of elements up to `all_up_to` bits, and for a sample up to 4 bits.
fn for_pairs(all_up_to: u32, mut check: impl FnMut(&(Known, Vec<u128>), &(Known, Vec<u128>))) {
    let mut rng = Rng::with_seed(3);
    for bits in 1..=4 {
        let all = lattice(bits);
        if bits <= all_up_to {
            all.iter().for_each(|a| all.iter().for_each(|b| check(a, b)));
        } else {
            (0..1500).for_each(|_| check(&all[rng.usize(..all.len())], &all[rng.usize(..all.len())]));
        }
    }
}

fn holds(predicate: Predicate, bits: u32, x: u128, y: u128) -> bool {
    fold(Op::icmp(predicate), 1, bits, &[x, y]) == Some(1)
}

/// Each binary operation without flags, and with each one that it may carry.
fn binary_operations() -> Vec<(Op, Flags)> {
    let codes = Opcode::ALL.iter().filter(|code| (Opcode::Add..=Opcode::UMax).contains(code));
    let ops = codes.map(|&code| code.into()).chain(Predicate::ALL.map(Op::icmp));
    ops.flat_map(|op: Op| op.code.flags().iter().chain([Flags::empty()]).map(move |flags| (op, flags))).collect()
}

fn is_poison(code: Opcode, flags: Flags, bits: u32, [x, y]: [u128; 2], result: u128) -> bool {
    let apply = |code: Opcode, x, y| fold(code.into(), bits, bits, &[x, y]).unwrap();
    let (sx, sy) = (signed(x, bits), signed(y, bits));
    match (code, flags) {
        (Opcode::Add, Flags::NUW) => x.checked_add(y) != Some(result),
        (Opcode::Sub, Flags::NUW) => x < y,
        (Opcode::Mul, Flags::NUW) => x.checked_mul(y) != Some(result),
        (Opcode::Add, Flags::NSW) => sx.checked_add(sy) != Some(signed(result, bits)),
        (Opcode::Sub, Flags::NSW) => sx.checked_sub(sy) != Some(signed(result, bits)),
        (Opcode::Mul, Flags::NSW) => sx.checked_mul(sy) != Some(signed(result, bits)),
        (Opcode::Shl, Flags::NUW) => apply(Opcode::LShr, result, y) != x,
        (Opcode::Shl, Flags::NSW) => apply(Opcode::AShr, result, y) != x,
        (Opcode::LShr | Opcode::AShr, Flags::EXACT) => apply(Opcode::Shl, result, y) != x,
        (Opcode::UDiv, Flags::EXACT) => apply(Opcode::URem, x, y) != 0,
        (Opcode::SDiv, Flags::EXACT) => apply(Opcode::SRem, x, y) != 0,
        (Opcode::Or, Flags::DISJOINT) => x & y != 0,
        _ => false,
    }
}

fn check_binary(operations: &[(Op, Flags)], (a, xs): &(Known, Vec<u128>), (b, ys): &(Known, Vec<u128>)) {
    for &(op, flags) in operations {
        let bits = if op.code == Opcode::ICmp { 1 } else { a.bits };
        let known = Known::of(op, flags, bits, &[*a, *b]);
        for args in xs.iter().flat_map(|&x| ys.iter().map(move |&y| [x, y])) {
            let result = fold(op, bits, a.bits, &args).unwrap();
            let covered = known.contains(result) || is_poison(op.code, flags, a.bits, args, result);
            assert!(covered, "{op:?} {flags:?} {args:?} of {a:?} and {b:?} is not in {known:?}");
            if flags.is_empty() && a.as_constant().is_some() && b.as_constant().is_some() {
                assert_eq!(known.as_constant(), Some(result), "{op:?} {args:?}");
            }
        }
    }
}

fn check_unary((a, xs): &(Known, Vec<u128>)) {
    let narrower = [1, a.bits / 2, a.bits - 1].into_iter().filter(|bits| (1..a.bits).contains(bits));
    let wider = [a.bits + 1, 128].into_iter().filter(|_| a.bits < 128);
    let extensions = wider.flat_map(|bits| [(Opcode::ZExt, bits), (Opcode::SExt, bits)]);
    for (code, bits) in narrower.map(|bits| (Opcode::Trunc, bits)).chain(extensions).chain([(Opcode::Abs, a.bits)]) {
        for flags in code.flags().iter().chain([Flags::empty()]) {
            let known = Known::of(code.into(), flags, bits, &[*a]);
            for &x in xs {
                let result = fold(code.into(), bits, a.bits, &[x]).unwrap();
                let poison = match (code, flags) {
                    (Opcode::Abs, Flags::NSW) => x == a.sign(),
                    (_, Flags::NSW | Flags::NNEG) => signed(x, a.bits) != signed(result, bits),
                    _ => flags == Flags::NUW && x != result,
                };
                assert!(poison || known.contains(result), "{code:?} {flags:?} {x} of {a:?} is not in {known:?}");
                assert!(poison || a.as_constant().is_none() || known.as_constant() == Some(result));
            }
        }
    }
}

#[test]
fn queries_are_exact() {
    for bits in 1..=4 {
        let all = lattice(bits);
        assert_eq!(all.iter().map(|(_, values)| values).collect::<IndexSet<_>>().len(), all.len(), "one form a set");
        for (known, values) in all {
            assert_eq!(known.count(), values.len() as u128);
            assert_eq!(known.is_empty(), values.is_empty());
            assert_eq!(known.is_unknown(), values.len() == 1 << bits);
            assert_eq!(known.as_constant(), values.first().copied().filter(|_| values.len() == 1));
            if let (Some(&least), Some(&greatest)) = (values.first(), values.last()) {
                let as_signed = || values.iter().map(|&value| signed(value, bits));
                assert_eq!((known.umin(), known.umax()), (least, greatest));
                assert_eq!((Some(known.smin()), Some(known.smax())), (as_signed().min(), as_signed().max()));
                assert!(!known.without(known.first).contains(known.first));
            }
            for (x, predicate) in (0..=mask(bits)).flat_map(|x| Predicate::ALL.map(|predicate| (x, predicate))) {
                let possible = values.iter().any(|&y| holds(predicate, bits, x, y));
                assert_eq!(Known::satisfying(predicate, known).contains(x), possible);
            }
            for &gone in &values {
                assert!(values.iter().all(|&value| value == gone || known.without(gone).contains(value)));
            }
        }
    }
}

#[test]
fn meet_and_join_keep_their_values() {
    for_pairs(3, |(a, xs), (b, ys)| {
        let (meet, join) = (a.meet(*b), a.join(*b));
        assert!(xs.iter().chain(ys).all(|&value| join.contains(value)), "{a:?} {b:?}");
        assert!(xs.iter().all(|&x| !b.contains(x) || meet.contains(x)), "{a:?} {b:?}");
        assert_eq!(meet.is_empty(), !xs.iter().any(|&x| b.contains(x)));
        assert!(meet.count() <= a.count().min(b.count()), "{a:?} {b:?}");
        let select = |condition| Known::of(Opcode::Select.into(), Flags::empty(), a.bits, &[condition, *a, *b]);
        assert_eq!([Known::constant(1, 1), Known::constant(1, 0), Known::unknown(1)].map(select), [*a, *b, join]);
    });
}

#[test]
fn narrow_results_are_covered() {
    let operations = binary_operations();
    for_pairs(3, |a, b| check_binary(&operations, a, b));
    (1..=4).flat_map(lattice).for_each(|a| check_unary(&a));
}

#[test]
#[ignore = "takes minutes without optimization"]
fn all_four_bit_results_are_covered() {
    let operations = binary_operations();
    for_pairs(4, |a, b| check_binary(&operations, a, b));
}

#[test]
fn wide_results_are_covered() {
    let mut rng = Rng::with_seed(4);
    let operations = binary_operations();
    for bits in [8, 64, 127, 128].into_iter().cycle().take(8000) {
        let [a, b] = [(); 2].map(|()| {
            let center = [0, 1 << (bits - 1), 1 << rng.u32(..bits), rng.u128(..)][rng.usize(..4)];
            let spread = mask([1, 4, 8, rng.u32(..=bits)][rng.usize(..4)]);
            let values: Vec<_> = (0..rng.usize(1..4))
                .map(|_| center.wrapping_add(rng.u128(..) & spread).wrapping_sub(spread / 2) & mask(bits))
                .collect();
            let known =
                values.iter().fold(Known::empty(bits), |known, &value| known.join(Known::constant(bits, value)));
            assert!(values.iter().all(|&value| known.contains(value)));
            (known, values.into_iter().chain([known.umin(), known.umax()]).collect())
        });
        check_binary(&operations, &a, &b);
        check_unary(&a);
    }
}

#[test]
fn common_facts_are_found() {
    let of = |code: Opcode, flags, operands: &[Known]| Known::of(code.into(), flags, 32, operands);
    let (any, int, none) = (Known::unknown(32), |value| Known::constant(32, value), Flags::empty());
    let byte = of(Opcode::ZExt, none, &[Known::unknown(8)]);
    assert_eq!(byte, Known::range(32, 0, 256));
    assert_eq!(of(Opcode::Sub, none, &[byte, int(48)]), Known::range(32, -48i128 as u128, 208));
    assert_eq!(of(Opcode::URem, none, &[any, int(10)]), Known::range(32, 0, 10));
    assert_eq!(of(Opcode::SRem, none, &[any, int(10)]), Known::range(32, -9i128 as u128, 10));
    assert_eq!(of(Opcode::AShr, none, &[any, int(31)]).count(), 2);
    assert_eq!(of(Opcode::Mul, none, &[any, int(12)]), Known::aligned(32, 2));
    assert_eq!(of(Opcode::SMax, none, &[any, int(0)]).smin(), 0);
    assert_eq!(of(Opcode::Add, Flags::NSW, &[Known::range(32, 0, 1 << 31), int(1)]).smin(), 1);
    assert!(!of(Opcode::Shl, Flags::NUW, &[int(1), any]).contains(0));
    assert_eq!(Known::unknown(128).count(), u128::MAX);
}
