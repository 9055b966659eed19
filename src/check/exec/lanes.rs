//! Values as lists of scalars, and constants.

use smallvec::{SmallVec, smallvec};

use super::{Machine, Step};
use crate::check::term::Term;
use crate::check::text::Constant;
use crate::check::world::objects::{NULL, OBJECT_BITS, Storage};
use crate::check::world::{Ask, object};
use crate::ir::{Flags, Opcode, Type, TypeKind, Value};

const MAX_LANES: usize = 1024;
/// The width of [`Lane::origin`].
pub const ORIGIN_BITS: u32 = 16;

/// A scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    /// A number, or a pointer's address.
    pub bits: Term,
    pub poison: Term,
    /// The object that a pointer may reach; 0 for a number.
    pub object: Term,
    /// One more than the position of the parameter that a pointer was computed from, or 0.
    pub origin: Term,
}

/// A value: the scalars of an aggregate or a vector in order, and none for `void`.
pub type Lanes = SmallVec<[Lane; 1]>;

impl Lane {
    pub fn number(bits: Term, poison: Term) -> Lane {
        Lane { bits, poison, object: object(0), origin: Term::small(0, ORIGIN_BITS) }
    }

    pub fn pointer(address: Term, object: Term) -> Lane {
        Lane { object, ..Lane::number(address, Term::FALSE) }
    }

    pub(super) fn terms(&self) -> [Term; 4] {
        [self.bits, self.poison, self.object, self.origin]
    }

    pub(super) fn from_terms([bits, poison, object, origin]: [Term; 4]) -> Lane {
        Lane { bits, poison, object, origin }
    }

    pub fn has_undef(&self) -> bool {
        self.terms().iter().any(|term| term.has_undef())
    }

    pub fn is_pointer(&self) -> bool {
        self.object != object(0)
    }

    pub fn select(condition: Term, then: Lane, otherwise: Lane) -> Lane {
        let (then, otherwise) = (then.terms(), otherwise.terms());
        Lane::from_terms(std::array::from_fn(|index| condition.ite(then[index], otherwise[index])))
    }

    /// The lane, and poison also `when` something holds.
    pub fn spoiled(self, when: Term) -> Lane {
        Lane { poison: self.poison | when, ..self }
    }

    /// A pointer some bytes further on.
    pub fn advanced(self, bytes: u64) -> Lane {
        Lane { bits: self.bits + self.bits.like(bytes), ..self }
    }

    /// Whether two lanes are surely the same value.
    pub fn same(self, other: Lane) -> Term {
        if self.has_undef() || other.has_undef() {
            return Term::FALSE;
        }
        let equal = self.bits.equals(other.bits) & self.object.equals(other.object);
        self.poison.equals(other.poison) & (self.poison | equal)
    }

    /// Whether `after` may stand where this lane does.
    pub fn allows(self, after: Lane, null_is_valid: bool) -> Term {
        let reaches_nothing = self.object.is(NULL.into()) & (!null_is_valid).into();
        self.poison
            | !after.poison & self.bits.equals(after.bits) & (self.object.equals(after.object) | reaches_nothing)
    }
}

pub fn select(condition: Term, then: &[Lane], otherwise: &[Lane]) -> Lanes {
    std::iter::zip(then, otherwise).map(|(&then, &otherwise)| Lane::select(condition, then, otherwise)).collect()
}

/// The number of fields, elements or lanes of a type that has any.
pub fn member_count(ty: Type) -> Option<u64> {
    match ty.kind() {
        TypeKind::Struct { fields, .. } => Some(fields.len() as u64),
        &TypeKind::Array { len, .. } => Some(len),
        &TypeKind::Vector { len, scalable: false, .. } => Some(len.into()),
        _ => None,
    }
}

impl Machine<'_> {
    /// The width of a scalar type.
    pub(super) fn width(&self, ty: Type) -> Step<u32> {
        let layout = self.world.target.pointers[0];
        match *ty.kind() {
            TypeKind::Int(bits @ 1..=128) => Ok(bits),
            TypeKind::Float(kind) => Ok(kind.bits()),
            TypeKind::Ptr { space: 0, .. } if layout.bits == layout.index_bits && layout.bits <= 64 => Ok(layout.bits),
            _ => Err(format!("the type `{ty}`").into()),
        }
    }

    /// The type and the width of each lane of a value.
    pub fn scalars(&self, ty: Type) -> Step<SmallVec<[(Type, u32); 1]>> {
        let (mut found, mut open, mut work) = (SmallVec::new(), SmallVec::<[Type; 2]>::from_elem(ty, 1), 0u64);
        while let Some(next) = open.pop() {
            match member_count(next) {
                Some(count) if work.saturating_add(count) > MAX_LANES as u64 => {
                    return Err(format!("a value as large as `{ty}`").into());
                }
                Some(count) => {
                    work += count;
                    open.extend((0..count).rev().filter_map(|index| next.member(index)));
                }
                None if next.is_void() => {}
                None => found.push((next, self.width(next)?)),
            }
        }
        Ok(found)
    }

    /// A value that the world supplies. It can point to the function's own objects that have escaped by `time`.
    pub(super) fn input(&self, name: impl std::hash::Hash, ty: Type, args: &[Term], time: Option<Term>) -> Step<Lanes> {
        let scalar = |(index, (ty, width)): (usize, (Type, u32))| {
            let [bits, poison, id] = self.world.scalar((&name, index), ty, width, args);
            if !ty.is_ptr() {
                return Lane::number(bits, poison);
            }
            let id = self.confine(id, time);
            self.world.admit(Term::TRUE, bits, id);
            Lane::pointer(bits, id).spoiled(poison)
        };
        Ok(self.scalars(ty)?.into_iter().enumerate().map(scalar).collect())
    }

    /// A lane that is another value at each use.
    pub(super) fn undef_lane(&self, name: impl std::hash::Hash, ty: Type, width: u32) -> Lane {
        let id = if ty.is_ptr() { self.undef((&name, "object"), OBJECT_BITS) } else { object(0) };
        Lane::pointer(self.undef(name, width), id)
    }

    /// The value of a constant operand.
    pub(super) fn leaf(&self, value: Value) -> Step<Lanes> {
        let (program, data) = (self.program, &self.program.func[value]);
        match data.op.code {
            Opcode::Int | Opcode::Float => {
                let bits = Term::new(program.func.pools.numbers[data.op.detail as usize], self.width(data.ty)?);
                Ok(smallvec![Lane::number(bits, Term::FALSE)])
            }
            Opcode::Global | Opcode::Table => {
                self.width(data.ty)?;
                Ok(smallvec![self.global(self.world.objects.by_value[self.side()][&value])])
            }
            Opcode::Literal if let Some(Some(constant)) = program.literals.get(&value) => {
                self.constant(data.ty, constant)
            }
            Opcode::Literal => {
                self.scalars(data.ty)?;
                Err(format!("the constant `{}`", program.func.pools.literals[data.op.detail as usize].text).into())
            }
            _ => self.constant(data.ty, &program.constant(value).ok_or("a use of a value that is not defined there")?),
        }
    }

    fn global(&self, id: u32) -> Lane {
        let (world, found) = (self.world, self.world.objects.get(id));
        let mut pointer = Lane::pointer(self.extent(object(id)).0, object(id));
        if found.is_some_and(|it| it.storage == Storage::Alias) {
            self.doubt(Term::TRUE, "an alias of a global");
            let [bits, _, id] = world.scalar(("alias", id), Type::ptr(), world.pointer_bits, &[]);
            pointer = Lane::pointer(bits, self.confine(id, None));
        }
        if found.is_some_and(|it| it.may_be_null) {
            pointer = Lane::select(world.ask(Ask::Rare, ("missing", id), 1, &[]), self.null(), pointer);
        }
        pointer
    }

    pub(super) fn null(&self) -> Lane {
        Lane::pointer(self.world.address(0), object(NULL))
    }

    pub(super) fn constant(&self, ty: Type, constant: &Constant) -> Step<Lanes> {
        let zero = |(ty, width): (Type, u32)| match ty.is_ptr() {
            true => self.null(),
            false => Lane::number(Term::small(0, width), Term::FALSE),
        };
        let scalars = self.scalars(ty)?.into_iter();
        let count = scalars.len();
        let lanes: Lanes = match constant {
            Constant::Zero => scalars.map(zero).collect(),
            Constant::Poison => scalars.map(|scalar| zero(scalar).spoiled(Term::TRUE)).collect(),
            Constant::Undef => scalars.map(|(ty, width)| self.undef_lane("undef", ty, width)).collect(),
            &Constant::Bits(bits) => smallvec![Lane::number(Term::new(bits, self.width(ty)?), Term::FALSE)],
            Constant::Global(name) => {
                smallvec![self.global(self.world.objects.named(name).ok_or("a constant that names many globals")?)]
            }
            Constant::Splat(member) => scalars.map(|(ty, _)| Ok(self.constant(ty, member)?[0])).collect::<Step<_>>()?,
            Constant::Members(members) => {
                let mut lanes = Lanes::new();
                for (index, member) in (0..).zip(members) {
                    lanes.extend(self.constant(ty.member(index).ok_or("a constant of the wrong type")?, member)?);
                }
                lanes
            }
            Constant::Expression(words, element, operands) => {
                let unknown = || format!("the constant expression `{}`", words.join(" "));
                let flag = |word: &String| Flags::from_name(&word.to_uppercase()).ok_or_else(unknown);
                let flags = words.iter().skip(1).map(flag).collect::<Result<Flags, _>>()?;
                let code = Opcode::ALL.iter().find(|code| words.first().is_some_and(|word| code.name() == word));
                let args =
                    operands.iter().map(|(ty, it)| Ok((*ty, self.constant(*ty, it)?))).collect::<Step<Vec<_>>>()?;
                match (code, element) {
                    (_, &Some(element)) => self.index(element, flags, ty, &args)?,
                    (Some(&code), _)
                        if code.is(crate::ir::Traits::CAST)
                            || matches!(code, Opcode::Add | Opcode::Sub | Opcode::Xor) =>
                    {
                        self.operate(code.into(), flags, ty, &args)?
                    }
                    _ => return Err(unknown().into()),
                }
            }
        };
        if lanes.len() == count { Ok(lanes) } else { Err("a constant of the wrong type".into()) }
    }
}
