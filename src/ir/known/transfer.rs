//! What is known about a result, given what is known about the operands.

use super::Known;
use crate::ir::{Flags, Op, Opcode, Predicate, Traits, mask, signed};

impl Known {
    /// The possible results of an operation; unknown unless it is an integer operation, `icmp`,
    /// `select` or a cast between integers and addresses.
    ///
    /// Without flags this covers the total semantics of [`fold`](crate::check::fold), over-wide
    /// shifts and division by zero included. Results that `flags` make poison may be left out.
    pub fn of(op: Op, flags: Flags, result_bits: u32, operands: &[Known]) -> Known {
        let unknown = Known::unknown(result_bits);
        match *operands {
            [condition, a, b] if op.code == Opcode::Select => {
                let arm = |truth, value| if condition.contains(truth) { value } else { Known::empty(result_bits) };
                arm(1, a).join(arm(0, b))
            }
            [a] | [a, _] | [_, a] if a.is_empty() && op.code.is(Traits::SPREADS) => Known::empty(result_bits),
            [a] => unary(op.code, flags, result_bits, a).unwrap_or(unknown),
            [a, b] if a.is_unknown() && b.is_unknown() => unknown,
            [a, b] => match op.predicate() {
                Some(predicate) => Known::compare(predicate, a, b).map_or(unknown, |is| Known::constant(1, is.into())),
                None => binary(op.code, flags, a, b).unwrap_or(unknown),
            },
            _ => unknown,
        }
    }

    /// The values between two unsigned bounds. `None` stands for a bound beyond 128 bits.
    fn unsigned_bounds(self, least: Option<u128>, greatest: Option<u128>) -> Known {
        let greatest = greatest.unwrap_or(u128::MAX).min(mask(self.bits));
        match least {
            Some(least) if least <= greatest => self.meet(Known::between(self.bits, least, greatest)),
            _ => Known::empty(self.bits),
        }
    }

    /// The values between two signed bounds, which may lie beyond the width.
    fn signed_bounds(self, least: i128, greatest: i128) -> Known {
        let min = signed(self.sign(), self.bits);
        match (least.max(min), greatest.min(!min)) {
            (least, greatest) if least > greatest => Known::empty(self.bits),
            (least, greatest) => self.meet(Known::between(self.bits, least as u128, greatest as u128)),
        }
    }

    /// The non-negative and the negative values, each if there are any and with whether it is the latter.
    fn halves(self) -> impl Iterator<Item = (Known, bool)> {
        let half =
            move |zeros, ones| Known::new(self.bits, self.zeros | zeros, self.ones | ones, self.first, self.last);
        [(half(self.sign(), 0), false), (half(0, self.sign()), true)].into_iter().filter(|(half, _)| !half.is_empty())
    }

    fn negated_if(self, negate: bool) -> Known {
        if negate { sum(self.not(), Known::constant(self.bits, 0), 1) } else { self }
    }

    /// The bits that may be set.
    fn maybe_ones(self) -> u128 {
        !self.zeros & mask(self.bits)
    }
}

fn join_all(bits: u32, parts: impl Iterator<Item = Known>) -> Known {
    parts.fold(Known::empty(bits), Known::join)
}

fn unary(code: Opcode, flags: Flags, bits: u32, mut a: Known) -> Option<Known> {
    let high = !mask(a.bits);
    if flags.contains(Flags::NNEG) {
        a = a.signed_bounds(0, i128::MAX);
    }
    if flags.contains(Flags::NUW) {
        a = a.unsigned_bounds(Some(0), Some(mask(bits)));
    }
    if flags.contains(Flags::NSW) {
        let max = mask(bits - 1) as i128;
        a = a.signed_bounds(if code == Opcode::Abs { -max } else { !max }, max);
    }
    Some(match code {
        _ if a.is_empty() => Known::empty(bits),
        Opcode::Abs => join_all(bits, a.halves().map(|(half, negative)| half.negated_if(negative))),
        Opcode::SExt => {
            let [zeros, ones] = [a.zeros, a.ones].map(|word| signed(word, a.bits) as u128);
            Known::new(bits, zeros, ones, a.smin() as u128, a.smax() as u128)
        }
        Opcode::Trunc | Opcode::ZExt | Opcode::PtrToInt | Opcode::IntToPtr => match bits > a.bits {
            true => Known::new(bits, a.zeros | high, a.ones, a.umin(), a.umax()),
            false => Known::new(bits, a.zeros, a.ones, a.first, a.first.wrapping_add(a.span().min(mask(bits)))),
        },
        _ => return None,
    })
}

fn binary(code: Opcode, flags: Flags, a: Known, b: Known) -> Option<Known> {
    let bits = a.bits;
    let chosen_by = |predicate: Predicate| {
        let winner = |a: Known, b| a.meet(Known::satisfying(predicate, b));
        winner(a, b).join(winner(b, a))
    };
    let result = match code {
        Opcode::Add => sum(a, b, 0),
        Opcode::Sub => sum(a, b.not(), 1),
        Opcode::Mul => product(a, b),
        Opcode::UDiv => quotient(a, b),
        Opcode::URem => remainder(a, b),
        Opcode::SDiv => by_magnitude(a, b, quotient, |a, b| a != b),
        Opcode::SRem => by_magnitude(a, b, remainder, |a, _| a),
        Opcode::Shl => shift_left(a, b),
        Opcode::LShr => shift_right(a, b),
        Opcode::AShr => {
            let shifted = |(half, negative): (Known, bool)| match negative {
                true => shift_right(half.not(), b).not(),
                false => shift_right(half, b),
            };
            join_all(bits, a.halves().map(shifted))
        }
        Opcode::And => conjunction(a, b),
        Opcode::Or => conjunction(a.not(), b.not()).not(),
        Opcode::Xor if a.ones == mask(bits) => b.not(),
        Opcode::Xor if b.ones == mask(bits) => a.not(),
        Opcode::Xor => Known::with_bits(bits, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
        Opcode::UMin => chosen_by(Predicate::Ule),
        Opcode::UMax => chosen_by(Predicate::Uge),
        Opcode::SMin => chosen_by(Predicate::Sle),
        Opcode::SMax => chosen_by(Predicate::Sge),
        _ => return None,
    };
    Some(if flags.is_empty() { result } else { without_poison(code, flags, a, b, result) })
}

/// Narrows a result by what its flags promise.
fn without_poison(code: Opcode, flags: Flags, a: Known, b: Known, mut result: Known) -> Known {
    if flags.intersects(Flags::NUW | Flags::DISJOINT) {
        result = match code {
            Opcode::Add | Opcode::Or => {
                result.unsigned_bounds(a.umin().checked_add(b.umin()), a.umax().checked_add(b.umax()))
            }
            Opcode::Sub => {
                result.unsigned_bounds(Some(a.umin().saturating_sub(b.umax())), Some(a.umax().saturating_sub(b.umin())))
            }
            Opcode::Mul => result.unsigned_bounds(a.umin().checked_mul(b.umin()), a.umax().checked_mul(b.umax())),
            Opcode::Shl => result.unsigned_bounds(Some(a.umin()), None),
            _ => result,
        };
    }
    if flags.contains(Flags::NSW) {
        let (least, greatest) = match code {
            Opcode::Add => (a.smin().saturating_add(b.smin()), a.smax().saturating_add(b.smax())),
            Opcode::Sub => (a.smin().saturating_sub(b.smax()), a.smax().saturating_sub(b.smin())),
            Opcode::Mul => signed_products(a, b),
            Opcode::Shl if a.smin() >= 0 => (a.smin(), i128::MAX),
            Opcode::Shl if a.smax() < 0 => (i128::MIN, a.smax()),
            _ => (i128::MIN, i128::MAX),
        };
        result = result.signed_bounds(least, greatest);
    }
    let loses_nothing = match code {
        Opcode::Shl => flags.intersects(Flags::NUW | Flags::NSW),
        Opcode::Mul => flags.intersects(Flags::NUW | Flags::NSW) && !b.contains(0),
        _ => flags.contains(Flags::EXACT),
    };
    if loses_nothing && !a.contains(0) { result.without(0) } else { result }
}

fn sum(a: Known, b: Known, carry: u128) -> Known {
    let add = |a: u128, b: u128| a.wrapping_add(b).wrapping_add(carry);
    // Carries grow with the operands, so one that the least and the greatest sum agree on is certain.
    let (least, greatest) = (add(a.ones, b.ones), add(!a.zeros, !b.zeros));
    let known = (a.zeros | a.ones) & (b.zeros | b.ones) & !(least ^ greatest);
    let (first, span) = (add(a.first, b.first), a.span().saturating_add(b.span()).min(mask(a.bits)));
    Known::new(a.bits, !least & known, least & known, first, first.wrapping_add(span))
}

fn product(a: Known, b: Known) -> Known {
    let low = |x: Known| (x.zeros | x.ones).trailing_ones();
    let known = mask((low(a) + b.zeros.trailing_ones()).min(low(b) + a.zeros.trailing_ones()));
    let least = a.ones.wrapping_mul(b.ones);
    let mut result = Known::with_bits(a.bits, !least & known, least & known);
    if let Some(greatest) = a.umax().checked_mul(b.umax()).filter(|&greatest| greatest <= mask(a.bits)) {
        result = result.unsigned_bounds(Some(a.umin() * b.umin()), Some(greatest));
    }
    let (least, greatest) = signed_products(a, b);
    let max = mask(a.bits - 1) as i128;
    // Strict, since a product that saturated at 128 bits may have wrapped.
    if !max < least && greatest < max { result.signed_bounds(least, greatest) } else { result }
}

/// The least and the greatest signed product, saturated.
fn signed_products(a: Known, b: Known) -> (i128, i128) {
    let corners = [a.smin(), a.smax()].into_iter().flat_map(|a| [b.smin(), b.smax()].map(|b| a.saturating_mul(b)));
    corners.fold((i128::MAX, i128::MIN), |(least, greatest), corner| (least.min(corner), greatest.max(corner)))
}

fn quotient(a: Known, b: Known) -> Known {
    let by_zero = Known::constant(a.bits, u128::MAX);
    let Some(least) = a.umin().checked_div(b.umax()) else { return by_zero };
    let result = Known::between(a.bits, least, a.umax() / b.umin().max(1));
    if b.contains(0) { result.join(by_zero) } else { result }
}

fn remainder(a: Known, b: Known) -> Known {
    if a.umax() < b.umin() || b.umax() == 0 {
        return a;
    }
    // Taking away multiples of the divisor leaves the bits below its lowest one.
    let kept = mask(b.zeros.trailing_ones());
    let (least, greatest) = match b.as_constant() {
        Some(b) if a.umin() / b == a.umax() / b => (a.umin() % b, a.umax() % b),
        _ if b.contains(0) => (0, a.umax()),
        _ => (0, a.umax().min(b.umax() - 1)),
    };
    Known::new(a.bits, a.zeros & kept, a.ones & kept, least, greatest)
}

/// A signed operation from its unsigned form and the sign of its result.
fn by_magnitude(a: Known, b: Known, unsigned: fn(Known, Known) -> Known, negative: fn(bool, bool) -> bool) -> Known {
    let magnitudes = |x: Known| x.halves().map(|(half, negative)| (half.negated_if(negative), negative));
    let parts = magnitudes(a).flat_map(|(a, a_negative)| {
        magnitudes(b).map(move |(b, b_negative)| unsigned(a, b).negated_if(negative(a_negative, b_negative)))
    });
    join_all(a.bits, parts)
}

/// The least and the greatest shift, where all that are too wide count as the width.
fn distances(b: Known) -> [u32; 2] {
    [b.umin(), b.umax()].map(|distance| distance.min(b.bits.into()) as u32)
}

fn shift_left(a: Known, b: Known) -> Known {
    let [near, far] = distances(b);
    let (zeros, ones) = match near == far {
        true => (a.zeros.unbounded_shl(near) | mask(near), a.ones.unbounded_shl(near)),
        false => (mask(a.zeros.trailing_ones() + near), 0),
    };
    let room = mask(a.bits - far);
    if a.umax() <= room {
        Known::new(a.bits, zeros, ones, a.umin().unbounded_shl(near), a.umax().unbounded_shl(far))
    } else if near == far && a.span() <= room {
        Known::new(a.bits, zeros, ones, a.first.unbounded_shl(near), a.last.unbounded_shl(near))
    } else {
        Known::with_bits(a.bits, zeros, ones)
    }
}

fn shift_right(a: Known, b: Known) -> Known {
    let [near, far] = distances(b);
    let (zeros, ones) =
        if near == far { (!a.maybe_ones().unbounded_shr(near), a.ones.unbounded_shr(near)) } else { (0, 0) };
    Known::new(a.bits, zeros, ones, a.umin().unbounded_shr(far), a.umax().unbounded_shr(near))
}

fn conjunction(a: Known, b: Known) -> Known {
    if a.maybe_ones() & !b.ones == 0 {
        a
    } else if b.maybe_ones() & !a.ones == 0 {
        b
    } else {
        Known::new(a.bits, a.zeros | b.zeros, a.ones & b.ones, 0, a.umax().min(b.umax()))
    }
}
