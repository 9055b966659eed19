//! Operands, constants and single instructions.

use fastrand::Rng;

use super::{BOOL, Builder, Ty, WIDTHS, pick};

/// A number at which operations of this width change their behaviour.
pub fn corner(rng: &mut Rng, bits: u32) -> i128 {
    let (power, sign) = (1i128 << rng.u32(..bits), 1i128 << (bits - 1));
    let choices = [power, power, power.wrapping_sub(1), power.wrapping_neg(), sign, !sign, -1, rng.i128(..)];
    pick(rng, &choices)
}

/// How LLVM spells the low bits of a number.
pub fn spell(number: i128, bits: u32) -> String {
    match bits {
        1 => (number & 1 == 1).to_string(),
        _ => (number << (128 - bits) >> (128 - bits)).to_string(),
    }
}

impl Builder {
    pub(super) fn any_int(&mut self) -> Ty {
        let other = self.pick(&WIDTHS);
        Ty::Int(if self.one_in(4) { other } else { self.bits })
    }

    pub(super) fn any_type(&mut self) -> Ty {
        let int = self.any_int();
        self.pick(&[&[int; 10][..], &[BOOL, BOOL, BOOL, Ty::Ptr, Ty::Ptr, Ty::Pair(self.bits), Ty::Float]].concat())
    }

    pub(super) fn number(&mut self, bits: u32) -> i128 {
        let dice = &mut self.detail();
        let near = pick(dice, &self.numbers);
        match dice.u8(..10) {
            0..4 => near,
            4..6 => near.wrapping_add(pick(dice, &[1, -1])),
            6 => dice.i128(0..2),
            7 => dice.i128(-8..16),
            _ => corner(dice, bits),
        }
    }

    pub(super) fn constant(&mut self, ty: Ty) -> String {
        match ty {
            Ty::Int(bits) => spell(self.number(bits), bits),
            Ty::Float => pick(&mut self.detail(), &["0.0", "-0.0", "1.0", "2.5", "0x7FF8000000000000"]).into(),
            Ty::Ptr => pick(&mut self.detail(), &["@g", "@g", "@g", "@g", "@h", "@h", "@h", "@h", "null"]).into(),
            Ty::Pair(_) => pick(&mut self.detail(), &["zeroinitializer", "zeroinitializer", "poison", "undef"]).into(),
        }
    }

    /// Any value of this type, with a liking for new ones that nothing uses yet.
    pub(super) fn operand(&mut self, ty: Ty) -> String {
        let mut dice = self.detail();
        // An undefined address or condition soon ends the run.
        let tameness = if matches!(ty, Ty::Ptr | BOOL) { 4 * self.tameness } else { self.tameness };
        if dice.u32(..tameness) == 0 {
            return pick(&mut dice, &["undef", "poison"]).into();
        }
        let is_constant = dice.u8(..12) == 0;
        let outer = std::mem::replace(&mut self.rng, dice);
        let operand = if is_constant { self.constant(ty) } else { self.variable(ty) };
        self.rng = outer;
        operand
    }

    /// A value in scope, converted if there is none of this type.
    fn variable(&mut self, ty: Ty) -> String {
        let fits: Vec<usize> =
            self.blocks[self.at].scope.iter().copied().filter(|&it| self.values[it].ty == ty).collect();
        if fits.is_empty() {
            let (int, source) = (self.int(), self.variable(self.int()));
            return match ty {
                Ty::Int(bits) => self.resize(&source, self.bits, bits),
                Ty::Float => self.emit(ty, "sitofp", format!("{int} {source} to float")),
                _ => self.emit(ty, "insertvalue", format!("{ty} zeroinitializer, {int} {source}, 0")),
            };
        }
        let fresh = fits.iter().copied().rfind(|&it| !self.values[it].is_used).filter(|_| !self.one_in(3));
        let chosen = fresh.unwrap_or_else(|| self.pick(&fits));
        self.take(chosen)
    }

    pub(super) fn take(&mut self, value: usize) -> String {
        self.values[value].is_used = true;
        format!("%v{value}")
    }

    /// Notes that an operand has a user.
    pub(super) fn consume(&mut self, operand: String) -> String {
        operand.strip_prefix("%v").and_then(|number| number.parse().ok()).map_or(operand, |value| self.take(value))
    }

    pub(super) fn resize(&mut self, operand: &str, from: u32, to: u32) -> String {
        let extension = self.pick(&["zext", "sext"]);
        if from == to {
            return operand.into();
        }
        let opcode = if from < to { extension } else { "trunc" };
        let resized = self.emit(Ty::Int(to), opcode, format!("i{from} {operand} to i{to}"));
        self.consume(resized)
    }

    /// A pure instruction. It has the flags that follow dots in `opcode`, and some others.
    pub(super) fn emit(&mut self, ty: Ty, opcode: &str, operands: String) -> String {
        let (opcode, wanted) = opcode.split_once('.').unwrap_or((opcode, ""));
        let possible: &[&str] = match opcode {
            "add" | "sub" | "mul" | "shl" | "trunc" => &["nuw", "nsw"],
            "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
            "or" => &["disjoint"],
            "zext" => &["nneg"],
            "icmp" if !operands.contains("ptr") => &["samesign"],
            "getelementptr" => &["inbounds", "nuw"],
            "fadd" | "fmul" | "fneg" | "fcmp" => &["nnan", "ninf"],
            _ => &[],
        };
        let (mut dice, mut text) = (self.detail(), opcode.to_owned());
        let plainness = if opcode == "icmp" { 4 * self.plainness } else { self.plainness };
        for flag in possible {
            if if wanted.contains(flag) { dice.u8(..6) > 0 } else { dice.u32(..plainness) == 0 } {
                text.extend([" ", flag]);
            }
        }
        let name = self.assign(ty, format!("{text} {operands}"));
        self.values.last_mut().into_iter().for_each(|value| value.recipe = Some((opcode.into(), operands.clone())));
        name
    }

    /// Computes a value in scope again, with other flags.
    pub(super) fn repeat(&mut self) {
        let values = self.blocks[self.at].scope.iter().map(|&value| &self.values[value]);
        let recipes: Vec<_> = values.filter_map(|value| Some((value.ty, value.recipe.as_ref()?))).collect();
        let position = self.rng.u32(..) as usize % recipes.len().max(1);
        if let Some((ty, (opcode, operands))) = recipes.get(position).map(|&(ty, recipe)| (ty, recipe.clone())) {
            self.emit(ty, &opcode, operands);
        }
    }
}
