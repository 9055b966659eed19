//! Inputs for the interpreter, drawn so that they meet the functions' branches and corner cases.

use super::objects::{NULL, OBJECT_BITS, OWN, Objects, Storage};
use super::{Ask, SLOT_BITS, World, least_aligned};
use crate::check::smt::Model;
use crate::check::term::{Term, Variable};
use crate::ir::{Function, Opcode, mask, signed};

/// What inputs suit a pair of functions.
pub struct Tastes {
    numbers: Vec<u128>,
    reals: Vec<f64>,
    globals: Vec<u32>,
    own: Vec<u32>,
    loads_pointers: bool,
}

impl Tastes {
    pub fn new(functions: [&Function; 2], objects: &Objects) -> Tastes {
        let reals = vec![0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e30, -3e9, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let ids = |test: fn(Storage) -> bool| {
            objects.iter().filter(|(_, it)| test(it.storage) && !it.private && !it.vague).map(|(id, _)| id).collect()
        };
        let (globals, own) = (ids(|it| it == Storage::Variable), ids(|it| it == Storage::Stack));
        let mut tastes = Tastes { numbers: vec![0, 1], reals, globals, own, loads_pointers: false };
        for func in functions {
            for data in func.values.values() {
                let bits = || func.pools.numbers[data.op.detail as usize];
                match (data.op.code, data.ty.bits(), crate::check::semantics::float_bits(data.ty)) {
                    (Opcode::Int, Some(width), _) => tastes.numbers.push(signed(bits(), width) as u128),
                    (Opcode::Float, _, Some(width)) => tastes.reals.push(crate::check::Word::new(bits(), width).real()),
                    (Opcode::Load, ..) => tastes.loads_pointers |= data.ty.is_ptr(),
                    _ => {}
                }
            }
        }
        tastes
    }
}

/// A source of numbers that its seed fixes (SplitMix64).
struct Dice(u64);

impl Dice {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.next() % bound
    }

    fn pick<T: Copy>(&mut self, list: &[T]) -> T {
        list[self.below(list.len() as u64) as usize]
    }
}

/// Gives each input a value: the model's if it has one, and otherwise one that the seed fixes.
#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    pub tastes: &'a Tastes,
    pub seed: u64,
    pub model: Option<&'a Model>,
}

impl Sampler<'_> {
    fn dice(&self, parts: impl IntoIterator<Item = u64>) -> Dice {
        Dice(parts.into_iter().fold(Dice(self.seed).next(), |state, part| Dice(state ^ part).next()))
    }

    pub(super) fn answer(&self, world: &World, variable: Variable, width: u32, args: &[Term]) -> Option<Term> {
        let kind = Ask::of(variable);
        if args.iter().any(|arg| arg.known().is_none()) || matches!(kind, Ask::BeforeChoice | Ask::AfterChoice) {
            return None;
        } else if let Some(value) = self.model.and_then(|model| model.get(variable, width, args)) {
            return Some(value);
        }
        let arg = |index: usize| args[index].ones() as u64;
        let dice = &mut self.dice((0..args.len()).map(arg).chain([variable.index]));
        let value = match kind {
            Ask::Rare => (dice.below(24) == 0).into(),
            Ask::Real if dice.below(4) > 0 && width == 32 => (dice.pick(&self.tastes.reals) as f32).to_bits().into(),
            Ask::Real if dice.below(2) > 0 && width == 64 => dice.pick(&self.tastes.reals).to_bits().into(),
            Ask::Object => self.pointer(world, dice).0.into(),
            Ask::Address => self.pointer(world, dice).1.into(),
            Ask::Base => base(world.objects, arg(0) as u32).into(),
            Ask::Size => match world.objects.get(arg(0) as u32) {
                Some(object) if object.exact || object.size > 0 => object.size.into(),
                _ => dice.pick(&[16, 256, 4096, 4096, 4096, 4096, 65536, 65536]),
            },
            Ask::Byte => self.byte(world, [arg(0), arg(1)], arg(2)),
            _ => self.integer(dice, width),
        };
        Some(Term::new(value, width))
    }

    /// A value for a choice, different in each `round`.
    pub fn choice(&self, variable: Variable, width: u32, round: u64) -> Term {
        Term::new(self.integer(&mut self.dice([variable.index, round]), width), width)
    }

    fn integer(&self, dice: &mut Dice, width: u32) -> u128 {
        // Some inputs of one run are drawn alike, or they would never be equal.
        let dice = &mut if dice.below(5) == 0 { self.dice([]) } else { Dice(dice.next()) };
        match dice.below(12) {
            _ if width == 1 => dice.below(2).into(),
            0..3 => dice.pick(&self.tastes.numbers),
            3 => dice.pick(&self.tastes.numbers).wrapping_add(dice.pick(&[1, u128::MAX])),
            4..7 => dice.below(5).into(),
            7 => u128::from(dice.below(40)).wrapping_sub(8),
            8 => dice.pick(&[u128::MAX, mask(width - 1), !mask(width - 1)]),
            9 => (1u128 << dice.below(width.into())).wrapping_sub(dice.below(2).into()),
            _ => u128::from(dice.next()) << 64 | u128::from(dice.next()),
        }
    }

    fn pointer(&self, world: &World, dice: &mut Dice) -> (u32, u64) {
        let (tastes, foreign) = (self.tastes, world.objects.first_foreign());
        let id = match dice.below(16) {
            _ if world.pointer_bits < SLOT_BITS + OBJECT_BITS + 2 => {
                return (NULL, self.integer(dice, world.pointer_bits) as u64);
            }
            0 => return (NULL, 0),
            1 if !tastes.own.is_empty() => dice.pick(&tastes.own),
            2..5 if !tastes.globals.is_empty() => dice.pick(&tastes.globals),
            _ => foreign + dice.below(3) as u32,
        };
        let offset = if (foreign..OWN).contains(&id) { dice.pick(&[0, 0, 0, 0, 8, 16, 128, 128]) } else { 0 };
        (id, base(world.objects, id) + offset)
    }

    /// Memory is drawn a word at a time, as a pointer or as one, two or eight integers.
    fn byte(&self, world: &World, [time, id]: [u64; 2], address: u64) -> u128 {
        let (word, big_endian) = (u64::from(world.pointer_bits / 8).clamp(1, 8), world.target.big_endian);
        let dice = &mut self.dice([time, id, address / word]);
        let poison = dice.below(48) == 0;
        let (object, size, value) = if dice.below(16) < if self.tastes.loads_pointers { 11 } else { 1 } {
            let (object, value) = self.pointer(world, dice);
            (object, word, value)
        } else {
            let size = dice.pick(&[1, 4, 4, 4, 8]).min(word);
            (0, size, self.integer(&mut self.dice([time, id, address / size, size]), 8 * size as u32) as u64)
        };
        let index = if big_endian { size - 1 - address % size } else { address % size };
        u128::from(object) << 9 | u128::from(poison) << 8 | u128::from(value >> (8 * index) & 0xff)
    }
}

fn base(objects: &Objects, id: u32) -> u64 {
    if id == NULL { 0 } else { (u64::from(id) << SLOT_BITS) + objects.get(id).map_or(64, least_aligned) }
}
