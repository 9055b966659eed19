//! Instructions that only compute, lane by lane.

use smallvec::{SmallVec, smallvec};

use super::{Lane, Lanes, Machine, Step};
use crate::check::semantics::{self, float_bits};
use crate::check::term::{Symbolic, Term};
use crate::check::world::objects::{NULL, OBJECT_BITS, Storage};
use crate::check::world::{Ask, is_own, object};
use crate::ir::{Flags, Modes, Op, Opcode, Predicate, Traits, Type, TypeKind, Value};

/// A value with its type.
pub type Operand = (Type, Lanes);
pub type Operands = SmallVec<[Operand; 3]>;

/// The flags that allow another result than the exact one.
const LOOSE: Flags = Flags::FAST.difference(Flags::NNAN).difference(Flags::NINF);

/// A lane of a vector; a scalar stands for all of them.
pub fn lane_at(operand: &Operand, index: usize) -> Lane {
    operand.1[if operand.0.is_vector() { index } else { 0 }]
}

impl Machine<'_> {
    pub(super) fn operands(&mut self, values: &[Value]) -> Step<Operands> {
        values.iter().map(|&value| Ok((self.program.func[value].ty, self.operand(value)?))).collect()
    }

    pub(super) fn execute(&mut self, inst: Value) -> Step<Lanes> {
        let (func, data) = (self.program.func, &self.program.func[inst]);
        match data.op.code {
            Opcode::Load | Opcode::Store => return self.access(inst),
            Opcode::Alloca => return self.alloca(inst),
            Opcode::LandingPad => return self.land(inst),
            Opcode::Call | Opcode::Opaque => {
                let (result, throws) = self.call(inst)?;
                if throws != Term::FALSE {
                    self.unwind(throws, self.exception().bits);
                }
                return Ok(result);
            }
            code if code.is(Traits::PURE) || code == Opcode::Freeze => {}
            code => return Err(format!("the instruction `{}`", code.name()).into()),
        }
        let mut args = self.operands(&data.args)?;
        self.note(inst, self.world.address(0), false);
        let result = match data.op.code {
            Opcode::Freeze => self.freeze(inst, args.swap_remove(0).1),
            Opcode::Gep => self.index(func.pools.types[data.op.detail as usize], data.flags, data.ty, &args)?,
            Opcode::ExtractValue | Opcode::InsertValue => {
                let (mut ty, mut start) = (args[0].0, 0);
                for &index in &func.pools.paths[data.op.detail as usize] {
                    for earlier in (0..index).filter_map(|earlier| ty.member(earlier.into())) {
                        start += self.scalars(earlier)?.len();
                    }
                    ty = ty.member(index.into()).ok_or("an index past the end of an aggregate")?;
                }
                let (range, mut whole) = (start..start + self.scalars(ty)?.len(), args[0].1.clone());
                match args.get(1) {
                    Some((_, part)) => whole[range].copy_from_slice(part),
                    None => whole = Lanes::from_slice(&whole[range]),
                }
                whole
            }
            _ => self.operate(data.op, data.flags, data.ty, &args)?,
        };
        self.fast_math(inst, if data.op.code == Opcode::Select { &[] } else { &args }, result)
    }

    fn freeze(&self, inst: Value, mut lanes: Lanes) -> Lanes {
        self.settle(&mut lanes);
        let name = self.program.func[inst].name.map(|name| name.as_str());
        for lane in lanes.iter_mut().filter(|lane| lane.poison != Term::FALSE) {
            let id = if lane.is_pointer() { self.choose((name, "object"), OBJECT_BITS) } else { object(0) };
            let any = Lane::pointer(self.choose((name, lane.bits.width()), lane.bits.width()), id);
            *lane = Lane::select(lane.poison, any, Lane { poison: Term::FALSE, ..*lane });
        }
        lanes
    }

    pub(super) fn operate(&self, op: Op, flags: Flags, ty: Type, args: &[Operand]) -> Step<Lanes> {
        let from = args.first().ok_or("an operation without operands")?.0;
        if op.code == Opcode::BitCast {
            return self.reinterpret(&args[0], ty);
        } else if op.code == Opcode::Select {
            let pick = |index| {
                let condition = lane_at(&args[0], index);
                Lane::select(condition.bits, args[1].1[index], args[2].1[index]).spoiled(condition.poison)
            };
            return Ok((0..args[1].1.len()).map(pick).collect());
        }
        let bits = self.width(ty.lane())?;
        let compute = |index| {
            let lanes: SmallVec<[Lane; 2]> = args.iter().map(|arg| lane_at(arg, index)).collect();
            self.scalar(op, flags, [from.lane(), ty.lane()], bits, &lanes)
        };
        (0..args[0].1.len()).map(compute).collect()
    }

    pub(super) fn scalar(&self, op: Op, flags: Flags, [from, to]: [Type; 2], bits: u32, lanes: &[Lane]) -> Step<Lane> {
        let (d, a, b) = (&mut Symbolic, lanes[0], lanes[lanes.len() - 1]);
        let (args, poisons) = (&[a.bits, b.bits][..lanes.len().min(2)], &[a.poison, b.poison][..lanes.len().min(2)]);
        let poison = semantics::inherits_poison(d, op, args, poisons);
        match op.code {
            Opcode::PtrToInt => {
                self.capture(a, self.time);
                self.doubt(is_own(a.object), "the address of a local object as a number");
                return Ok(Lane::number(a.bits.resize(bits, false), poison));
            }
            Opcode::IntToPtr => return Ok(self.locate(a.bits.resize(bits, false), Term::TRUE).spoiled(poison)),
            Opcode::ICmp if from.is_ptr() => self.compare_pointers(op, a, b),
            _ => {}
        }
        if [from, to].iter().any(|ty| matches!(ty.kind(), TypeKind::Float(_))) {
            let negative = if flags.contains(Flags::NNEG) { a.bits.sign() } else { Term::FALSE };
            return Ok(self.float(op, [from, to], bits, args)?.spoiled(poison | negative));
        }
        let value = semantics::value(d, op, bits, args).ok_or("an operation with the wrong operands")?;
        self.undefined(semantics::is_undefined(d, op, args, poisons), "divides by zero or poison, or overflows");
        Ok(Lane::number(value, poison | semantics::makes_poison(d, op, flags, args, value)))
    }

    /// The pointer that a number stands for: it reaches whatever lies at that address.
    pub(super) fn locate(&self, address: Term, when: Term) -> Lane {
        self.doubt(when & !address.is(0), "a number that is used as a pointer");
        let id = self.confine(self.world.ask(Ask::Object, "located", OBJECT_BITS, &[address]), Some(self.time));
        Lane::pointer(address, (address.is(0) | id.is(0)).ite(object(NULL), id))
    }

    fn compare_pointers(&self, op: Op, a: Lane, b: Lane) {
        let (world, apart) = (self.world, !a.object.equals(b.object));
        let meet = apart & a.bits.equals(b.bits);
        let ordered = Term::from(!matches!(op.predicate(), Some(Predicate::Eq | Predicate::Ne)));
        let local = is_own(a.object) | is_own(b.object);
        self.doubt(local & (meet | apart & ordered) | meet & a.bits.is(0), "where a local object or null lies");
        if world.mode.real || meet == Term::FALSE || a == self.null() || b == self.null() {
            return;
        }
        let inside = |it: Lane| {
            let shared = world.is(it.object, |it| it.storage == Storage::Exclusive);
            self.spans(it, world.address(1)) & self.is_alive(it.object, self.now()) & !shared
        };
        let merged = world.is(a.object, |it| it.mergeable) | world.is(b.object, |it| it.mergeable);
        let constant = |it: Lane| !world.is_writable(it.object);
        world.assume(!(self.guard & meet & inside(a) & inside(b) & !(merged & constant(a) & constant(b))));
        if self.before.is_none() {
            // BEFORE may put an object that nobody else sees away from any pointer that it is compared with.
            let hidden = |it: Lane| world.is(it.object, |it| it.private) & inside(it);
            world.assume(!(self.guard & meet & (hidden(a) & !is_own(b.object) | hidden(b) & !is_own(a.object))));
        }
    }

    fn float(&self, op: Op, [from, to]: [Type; 2], bits: u32, args: &[Term]) -> Step<Lane> {
        let exact = [from, to].iter().all(|&ty| float_bits(ty).or(ty.bits()).is_some());
        let plain = exact && !self.program.func.modes.contains(Modes::STRICT_FP);
        let (d, a, b) = (&mut Symbolic, args[0], args[args.len() - 1]);
        if !plain && op.code != Opcode::FNeg {
            self.doubt(Term::TRUE, "floating-point arithmetic other than IEEE `float` and `double`");
            let value = self.world.ask(Ask::Integer, (op, from, to), bits, args);
            let poison = self.world.ask(Ask::Rare, (op, from, to), 1, args);
            return Ok(Lane::number(value, poison & op.code.is(Traits::POISONS).into()));
        }
        let (value, poison) =
            semantics::float_value(d, op, bits, args).ok_or("an operation with the wrong operands")?;
        if op.code == Opcode::FNeg || float_bits(from).and(float_bits(to)).is_none() {
            return Ok(Lane::number(value, poison));
        }
        let nan = semantics::is_nan(d, value);
        if nan == Term::FALSE {
            return Ok(Lane::number(value, poison));
        }
        // A NaN has either sign, and no payload or that of an operand, quieted or not.
        let choice = self.choose((op, args.iter().fold(0, |sum, arg| sum ^ crate::check::text::hash(arg))), 4);
        let (digits, from_digits) = (if bits == 32 { 23 } else { 52 }, if a.width() == 32 { 23 } else { 52 });
        let source = choice.bits(0, 1).ite(a, b);
        let payload = match digits > from_digits {
            true => source.bits(0, from_digits).above(Term::small(0, digits - from_digits)),
            false => source.bits(from_digits - digits, digits),
        };
        let payload = (choice.bits(1, 1) & semantics::is_nan(d, source)).ite(payload, payload.like(0u8));
        let quiet = (choice.bits(2, 1) & !payload.is(0)).ite(payload, payload | payload.like(1u64 << (digits - 1)));
        let any = choice.bits(3, 1).above(Term::new(u128::MAX, bits - 1 - digits)).above(quiet);
        Ok(Lane::number(nan.ite(any, value), poison))
    }

    /// Applies the fast-math flags of an instruction to its result.
    pub(super) fn fast_math(&self, inst: Value, args: &[Operand], mut result: Lanes) -> Step<Lanes> {
        let data = &self.program.func[inst];
        let flags = data.flags & Flags::FAST;
        if flags.is_empty() {
            return Ok(result);
        }
        let whole = (data.ty, result.clone());
        let floats = || args.iter().chain([&whole]).filter(|it| it.0.lane().bits().is_none() && !it.0.lane().is_ptr());
        if floats().any(|it| float_bits(it.0.lane()).is_none()) {
            return Err("fast-math flags on other types than `float` and `double`".into());
        }
        for (index, lane) in result.iter_mut().enumerate() {
            let values: Vec<Term> = floats().map(|it| lane_at(it, index.min(it.1.len() - 1)).bits).collect();
            lane.poison |= semantics::breaks_fast_math(&mut Symbolic, flags, &values);
            if flags.intersects(LOOSE) {
                self.doubt(Term::TRUE, "what fast-math flags allow");
                let other = self.world.ask(Ask::Integer, (data.op.code, flags & LOOSE), lane.bits.width(), &values);
                lane.bits = self.choose((data.op.code, "fast"), 1).ite(other, lane.bits);
            }
        }
        Ok(result)
    }

    /// `bitcast`: a vector is the number that storing it and loading that would give.
    pub(super) fn reinterpret(&self, (from, lanes): &Operand, to: Type) -> Step<Lanes> {
        let (scalars, old) = (self.scalars(to)?, self.width(from.lane())?);
        if scalars.len() == lanes.len() {
            return Ok(lanes.clone());
        }
        let place = |index: usize, count: usize| if self.world.target.big_endian { count - 1 - index } else { index };
        let gather = |(index, &(_, width)): (usize, &(Type, u32))| {
            let start = place(index, scalars.len()) as u32 * width;
            let pieces = (start / old..(start + width).div_ceil(old)).map(|position| {
                let (lane, low) = (lanes[place(position as usize, lanes.len())], start.max(position * old));
                Lane::number(lane.bits.bits(low % old, (start + width).min((position + 1) * old) - low), lane.poison)
            });
            pieces.reduce(|low, high| Lane::number(high.bits.above(low.bits), high.poison | low.poison))
        };
        Ok(scalars.iter().enumerate().filter_map(gather).collect())
    }

    /// `getelementptr`.
    pub(super) fn index(&self, element: Type, flags: Flags, ty: Type, args: &[Operand]) -> Step<Lanes> {
        let (d, world, bits) = (&mut Symbolic, self.world, self.width(ty.lane())?);
        let inbounds = flags.contains(Flags::INBOUNDS);
        let kinds = [(true, inbounds || flags.contains(Flags::NUSW)), (false, flags.contains(Flags::NUW))];
        let signs = || kinds.iter().filter(|kind| kind.1).map(|kind| kind.0);
        let mut result: Lanes = smallvec![];
        for position in 0..self.scalars(ty)?.len() {
            let mut pointer = lane_at(args.first().ok_or("an operation without operands")?, position);
            let zero = world.address(0);
            let outside = |pointer| if inbounds { !self.spans(pointer, zero) } else { Term::FALSE };
            let (mut current, mut total, mut moves, mut strays) = (None::<Type>, zero, Term::FALSE, outside(pointer));
            for operand in &args[1..] {
                let index = lane_at(operand, position);
                let mut check = |code, args: &[Term], result| {
                    pointer.poison |= Term::any(signs().map(|signed| semantics::wraps(d, code, signed, args, result)));
                    result
                };
                let field = current.filter(|ty| matches!(ty.kind(), TypeKind::Struct { .. }));
                let number = field.and(index.bits.known()).unwrap_or(0) as u64;
                let next = current.map_or(Some(element), |ty| ty.member(number)).ok_or("an index into a scalar")?;
                let offset = match field {
                    Some(ty) => world.address(world.target.field_offset(ty, number).ok_or("a type without a size")?),
                    None => {
                        let size = world.address(world.target.size_of(next).ok_or("a type without a size")?);
                        let count = index.bits.resize(bits, true);
                        if index.bits.width() > bits {
                            check(Opcode::Trunc, &[index.bits], count);
                        }
                        check(Opcode::Mul, &[count, size], count * size)
                    }
                };
                total = check(Opcode::Add, &[total, offset], total + offset);
                let address = pointer.bits + offset;
                let carries = address.below(pointer.bits);
                let wraps = |signed| if signed { carries ^ offset.sign() } else { carries };
                pointer = Lane { bits: address, ..pointer }.spoiled(index.poison | Term::any(signs().map(wraps)));
                (current, moves, strays) = (Some(next), moves | !offset.is(0), strays | outside(pointer));
            }
            result.push(pointer.spoiled(moves & strays));
        }
        Ok(result)
    }
}
