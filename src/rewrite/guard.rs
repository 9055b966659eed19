//! Works out guards and constant expressions over what is known, without building anything.

use cranelift_entity::EntityRef;

use super::matcher::fit;
use super::{Bound, Form, Kind, Match, Term, World};
use crate::ir::{Block, Effects, Flags, Known, Opcode, Predicate, Traits, TypeKind, mask, signed};

/// `gaps` lists at most this many numbers.
const MAX_GAPS: usize = 1 << 14;

/// The answer of a guard that is never in doubt.
pub fn truth(holds: bool) -> Known {
    Known::constant(1, holds.into())
}

/// Whether a word is a guard that means the same in every world.
fn is_test(form: Form) -> bool {
    use Form::*;
    matches!(
        form,
        Let | Some | Unless | Same | Const | Exists | Above | Legal | Compare | Cast | Call | Safe | Apart | Covers
    )
}

impl<W: World> Match<'_, W> {
    /// Whether a condition is known to be true.
    pub fn holds(&mut self, guard: &Term) -> bool {
        self.steps += 1;
        match (&guard.kind, &guard.args[..]) {
            (&Kind::Form(form, _), args) if is_test(form) => self.test(form, args) == Some(true),
            // Counting may take building, so it stops once the answer is clear.
            (Kind::Op(op, _), [counted, Term { kind: Kind::Number(most @ 0..), .. }])
                if op.predicate() == Some(Predicate::Ule) && counted.form() == Some(Form::Count) =>
            {
                let mut left = *most as u128;
                self.each(&counted.args, &mut |_, _| left.checked_sub(1).map(|fewer| left = fewer)).is_some()
            }
            _ => self.number(guard) == Some(1),
        }
    }

    pub(super) fn all_hold(&mut self, guards: &[Term]) -> bool {
        guards.iter().all(|guard| match guard.kind {
            Kind::Repeat(_) | Kind::Form(Form::Except, _) => {
                self.each(std::slice::from_ref(guard), &mut |this, guard| this.holds(guard).then_some(())).is_some()
            }
            _ => self.holds(guard),
        })
    }

    /// The one value that a term can have.
    pub fn number(&mut self, term: &Term) -> Option<u128> {
        match term.kind {
            Kind::Var(_) if term.constant => self.build(term).and_then(|value| self.world.int(value)),
            _ => self.judge(term)?.as_constant(),
        }
    }

    fn numbers(&mut self, terms: &[Term]) -> Option<Vec<u128>> {
        let mut numbers = Vec::new();
        self.each(terms, &mut |this, term| this.number(term).map(|number| numbers.push(number)))?;
        Some(numbers)
    }

    /// What is known of a term; `None` if it has no meaning here, which fails the rule.
    pub fn judge(&mut self, term: &Term) -> Option<Known> {
        self.steps += 1;
        let args = &term.args[..];
        match term.kind {
            Kind::Var(_) => self.build(term).and_then(|value| self.world.known(value)),
            Kind::Number(number) => {
                let bits = self.number_type(term).bits()?;
                Some(Known::constant(bits, fit(number, bits)?))
            }
            Kind::Op(..) | Kind::OpVar { .. } => {
                let op = self.operator(term).filter(|op| op.code.is(Traits::PURE))?;
                let is_value = |arg: &Term| matches!(arg.kind, Kind::Var(_) | Kind::Form(Form::Null, _));
                if let (Some(predicate), true) = (op.predicate(), args.iter().all(is_value) && !term.constant) {
                    let operands = self.build_all(args).filter(|operands| operands.len() == 2)?;
                    return Some(
                        self.world.compare(predicate, operands[0], operands[1]).map_or(Known::unknown(1), truth),
                    );
                }
                let operands = Known::all(args.iter().map(|arg| self.judge(arg)))?;
                let (from, to) = (operands.first()?.bits(), self.number_type(term).bits()?);
                match op.code {
                    Opcode::ZExt | Opcode::SExt | Opcode::Trunc if from == to => Some(operands[0]),
                    Opcode::ZExt | Opcode::SExt if from > to => None,
                    Opcode::Trunc if from < to => None,
                    _ => Some(Known::of(op, Flags::empty(), to, &operands)),
                }
            }
            Kind::Form(Form::Null, _) => {
                Some(Known::constant(self.world.func().target.pointer(self.type_of(term)?).bits, 0))
            }
            Kind::Form(Form::Known, _) => self.judge(&args[0]).filter(|known| known.as_constant().is_some()),
            Kind::Form(Form::Nth, _) => self.build(term).and_then(|value| self.world.known(value)),
            Kind::Form(Form::Resize, _) => {
                let (value, bits) = (self.judge(&args[0])?, self.number_type(term).bits()?);
                let code = if value.bits() < bits { Opcode::ZExt } else { Opcode::Trunc };
                Some(if value.bits() == bits { value } else { Known::of(code.into(), Flags::empty(), bits, &[value]) })
            }
            Kind::Form(form, _) => {
                use Form::*;
                match form {
                    Width | Members | Registers | Spread | SignBit | Log2 | Least | Greatest | Union | Ones | Sum
                    | Count => {
                        let bits = self.number_type(term).bits()?;
                        let number = self.compute(form, args, bits).filter(|&number| number <= mask(bits))?;
                        Option::Some(crate::ir::Known::constant(bits, number))
                    }
                    _ if is_test(form) => self.test(form, args).map(truth),
                    _ => W::judge_form(self, term),
                }
            }
            Kind::Wild | Kind::List(_) | Kind::Repeat(_) => None,
        }
    }

    fn compute(&mut self, form: Form, args: &[Term], bits: u32) -> Option<u128> {
        match form {
            Form::Width => {
                let ty = self.type_of(&args[0])?;
                Some(ty.bits().unwrap_or_else(|| self.world.func().target.pointer(ty).bits).into())
            }
            Form::Members => match self.type_of(&args[0])?.kind() {
                TypeKind::Struct { fields, .. } if fields.iter().all(|field| field.member(0).is_none()) => {
                    Some(fields.len() as u128)
                }
                _ => None,
            },
            Form::Registers => Some(self.world.func().target.register_bits().into()),
            Form::Spread => self.judge(&args[0]).map(|known| known.smax().abs_diff(known.smin())),
            Form::SignBit => Some(1 << (bits - 1)),
            Form::Log2 => {
                self.number(&args[0]).filter(|number| number.is_power_of_two()).map(|number| number.ilog2().into())
            }
            Form::Least => self.numbers(args)?.into_iter().min_by_key(|&number| signed(number, bits)),
            Form::Greatest => self.numbers(args)?.into_iter().max_by_key(|&number| signed(number, bits)),
            Form::Union => Some(self.numbers(args)?.into_iter().fold(0, |all, number| all | number)),
            Form::Ones => Some(self.number(&args[0])?.count_ones().into()),
            Form::Sum => Some(self.numbers(args)?.into_iter().fold(0, u128::wrapping_add) & mask(bits)),
            _ => {
                let mut count = 0;
                self.each(args, &mut |_, _| {
                    count += 1;
                    Some(())
                })?;
                Some(count)
            }
        }
    }

    fn test(&mut self, form: Form, args: &[Term]) -> Option<bool> {
        Some(match form {
            Form::Let => self.bind_let(&args[0], &args[1])?,
            Form::Some => {
                let mut found = false;
                self.each(args, &mut |this, guard| {
                    found = this.holds(guard);
                    (!found).then_some(())
                });
                found
            }
            Form::Unless => !self.holds(&args[0]),
            Form::Same => self.build(&args[0])? == self.build(&args[1])?,
            Form::Const => self.build(&args[0]).map(|value| self.world.leaf(value).is_some())?,
            Form::Exists => self.build(&args[0]).map(|value| self.world.exists(value))?,
            Form::Above => {
                let (value, block) = (self.build(&args[0])?, self.build(&args[1])?);
                self.world.is_above(value, Block::new(block as usize))
            }
            Form::Legal => self.world.func().target.legal_ints.contains(&self.type_of(&args[0])?.bits()?),
            Form::Compare => self.operator(&args[0])?.inverted().is_some(),
            Form::Cast => self.operator(&args[0])?.code.is(Traits::CAST),
            Form::Call => self.operator(&args[0])?.code == Opcode::Call,
            Form::Safe => !self.world.func().effects(self.operator(&args[0])?).contains(Effects::TRAPS),
            Form::Apart => {
                let (a, b) = (self.build(&args[0])?, self.build(&args[1])?);
                let paths = &self.world.func().pools.paths;
                paths.get_index(a as usize)?.iter().zip(paths.get_index(b as usize)?).any(|(a, b)| a != b)
            }
            _ => {
                let value = self.judge(&args[0])?;
                let mut keys = self.numbers(&args[1..]).filter(|keys| value.count() <= keys.len() as u128)?;
                keys.retain(|&key| value.contains(key));
                keys.sort_unstable();
                keys.dedup();
                keys.len() as u128 >= value.count()
            }
        })
    }

    fn bind_let(&mut self, variable: &Term, value: &Term) -> Option<bool> {
        let Kind::Repeat(sequences) = &variable.kind else {
            let value = self.build(value)?;
            return Some(self.matches_all(&[(variable, value)], &mut |_| true));
        };
        let (&[slot], Some(form @ (Form::Gaps | Form::Others))) = (&sequences[..], value.form()) else { return None };
        let ty = self.type_of(value)?;
        let bits = ty.bits()?;
        let listed = &value.args[usize::from(form == Form::Others)..];
        let mut keys: Vec<i128> = self.numbers(listed)?.into_iter().map(|key| signed(key, bits)).collect();
        if form == Form::Others {
            let known = self.judge(&value.args[0]).filter(|known| !known.is_empty())?;
            keys.retain(|key| (known.smin()..=known.smax()).contains(key));
            keys.extend([known.smin().checked_sub(1)?, known.smax().checked_add(1)?]);
        }
        keys.sort_unstable();
        // Counting first keeps a sparse switch from listing its gaps in vain.
        let span = keys.last()?.checked_sub(keys[0])?;
        (span <= (MAX_GAPS + keys.len()) as i128).then_some(())?;
        let gaps = keys.windows(2).flat_map(|pair| pair[0].saturating_add(1)..pair[1]).take(MAX_GAPS + 1);
        let gaps: Vec<Bound> = gaps.map(|gap| Bound::Ref(self.world.number(ty, gap as u128))).collect();
        self.steps += gaps.len();
        let list = (gaps.len() <= MAX_GAPS).then(|| self.list(gaps))?;
        Some(self.bind(slot, list))
    }
}
