//! Types, constants and the definitions of globals.

use super::{Context, fields, inside, integer, items, listed};
use crate::ir::{FloatKind, Type, TypeKind};

/// How deep types and constants may nest before they count as not understood.
const MAX_DEPTH: u32 = 32;

/// A constant of a type that is known from elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Zero,
    Undef,
    Poison,
    Bits(u128),
    Global(String),
    Members(Vec<Constant>),
    Splat(Box<Constant>),
    /// An instruction's keyword and flags, the source element type of a `getelementptr`, and the operands.
    Expression(Vec<String>, Option<Type>, Vec<(Type, Constant)>),
}

/// What a module says about a global.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    pub is_function: bool,
    pub ty: Option<Type>,
    /// Whether it has an initializer that no other definition can replace.
    pub definitive: bool,
    /// That initializer, for a constant, if it is understood.
    pub contents: Option<Constant>,
    /// Whether it states an alignment.
    pub aligned: bool,
    /// Whether it may share its address with another global.
    pub mergeable: bool,
}

impl Context<'_> {
    /// The type at the start of `items`, and what follows it.
    pub(in crate::check) fn parse_type<'i, 's>(&self, items: &'i [&'s str]) -> Option<(Type, &'i [&'s str])> {
        self.type_within(items, MAX_DEPTH)
    }

    fn type_within<'i, 's>(&self, all: &'i [&'s str], depth: u32) -> Option<(Type, &'i [&'s str])> {
        let ((&first, rest), depth) = (all.split_first()?, depth.checked_sub(1)?);
        if let Some(last) = rest.iter().rposition(|&item| item == "*") {
            return (!rest.contains(&"addrspace")).then(|| (Type::ptr(), &rest[last + 1..]));
        }
        let structure = |group: &str, packed| {
            let fields = fields(group).iter().map(|field| Some(self.type_within(field, depth)?.0)).collect();
            Some(TypeKind::Struct { name: None, fields: Option::into_iter(fields).next()?, packed })
        };
        let inner: Vec<&str> = items(inside(first)).collect();
        let kind = match (first.as_bytes()[0], &*inner) {
            _ if rest.first() == Some(&"addrspace") => return None,
            (b'{', _) => structure(first, false)?,
            (b'<', [group]) => structure(group, true)?,
            (b'[', [len, "x", element @ ..]) => {
                TypeKind::Array { element: self.type_within(element, depth)?.0, len: len.parse().ok()? }
            }
            (b'<', [len, "x", element @ ..]) => {
                let element = self.type_within(element, depth)?.0;
                TypeKind::Vector { element, len: len.parse().ok()?, scalable: false }
            }
            (b'%', _) => {
                let definition: Vec<&str> = items(self.get(first)?).skip(1).collect();
                return Some((self.type_within(&definition, depth)?.0, rest));
            }
            (b'i', _) => TypeKind::Int(first[1..].parse().ok()?),
            _ if first == "ptr" => return Some((Type::ptr(), rest)),
            _ => {
                use FloatKind::*;
                TypeKind::Float(
                    [Half, BFloat, Float, Double, X86Fp80, Fp128].into_iter().find(|it| it.name() == first)?,
                )
            }
        };
        Some((Type::new(kind), rest))
    }

    /// Reads a constant of type `ty`.
    pub(in crate::check) fn parse_constant(&self, ty: Type, text: &str) -> Option<Constant> {
        self.constant_within(ty, &items(text).collect::<Vec<_>>(), MAX_DEPTH)
    }

    fn constant_within(&self, ty: Type, all: &[&str], depth: u32) -> Option<Constant> {
        let depth = depth.checked_sub(1)?;
        let typed = |field: &[&str]| {
            let (ty, value) = self.parse_type(field.split(|&item| item == "to").next()?)?;
            Some((ty, self.constant_within(ty, value, depth)?))
        };
        Some(match *all {
            ["zeroinitializer" | "null"] => Constant::Zero,
            ["undef"] => Constant::Undef,
            ["poison"] => Constant::Poison,
            [name] if name.starts_with('@') => Constant::Global(name.to_owned()),
            [string] if string.starts_with("c\"") => Constant::Members(bytes(inside(&string[1..]))?),
            [group] if group.starts_with(['[', '{', '<']) => {
                let packed = matches!(ty.kind(), TypeKind::Struct { packed: true, .. });
                let members = fields(if packed { inside(group).trim() } else { group });
                Constant::Members(members.iter().map(|field| Some(typed(field)?.1)).collect::<Option<_>>()?)
            }
            [number] => Constant::Bits(match ty.kind() {
                TypeKind::Float(FloatKind::Double) => real(number)?.into(),
                TypeKind::Float(FloatKind::Float) => narrow(real(number)?).into(),
                TypeKind::Float(FloatKind::Half | FloatKind::BFloat) => {
                    u128::from_str_radix(number.strip_prefix("0xH").or(number.strip_prefix("0xR"))?, 16).ok()?
                }
                _ => ty.bits().and(integer(number))?,
            }),
            ["splat", group] => Constant::Splat(Box::new(typed(fields(group).first()?)?.1)),
            [ref words @ .., group] if group.starts_with('(') => {
                let (mut operands, mut element) = (fields(group), None);
                if words.first() == Some(&"getelementptr") && !operands.is_empty() {
                    element = Some(self.parse_type(&operands.remove(0))?.0);
                }
                let operands = operands.iter().map(|field| typed(field)).collect::<Option<_>>()?;
                Constant::Expression(words.iter().map(|&word| word.to_owned()).collect(), element, operands)
            }
            _ => return None,
        })
    }

    /// What the module says about a global variable or a function.
    pub(in crate::check) fn definition(&self, name: &str) -> Option<Definition> {
        let all: Vec<&str> = items(self.get(name)?).collect();
        let mergeable = all.contains(&"unnamed_addr");
        let Some(keyword) = all.iter().position(|&word| word == "global" || word == "constant") else {
            return Some(Definition { is_function: all.contains(&name), mergeable, ..Definition::default() });
        };
        let replaceable = "external extern_weak weak linkonce common appending externally_initialized";
        let definitive = !all[..keyword].iter().any(|word| listed(replaceable, word));
        let (ty, value) = self.parse_type(all[keyword + 1..].split(|&item| item == ",").next()?)?;
        let fixed = definitive && all[keyword] == "constant";
        let contents = fixed.then(|| self.constant_within(ty, value, MAX_DEPTH)).flatten();
        Some(Definition {
            is_function: false,
            ty: Some(ty),
            definitive,
            contents,
            aligned: all.contains(&"align"),
            mergeable,
        })
    }
}

/// The bits of the `double` that spells a `float` or a `double`.
fn real(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok().map(f64::to_bits),
    }
}

fn narrow(double: u64) -> u32 {
    match f64::from_bits(double) {
        // A conversion would quiet a signalling NaN.
        real if real.is_nan() => (double >> 32) as u32 & 0xff80_0000 | (double >> 29) as u32 & 0x7f_ffff,
        real => (real as f32).to_bits(),
    }
}

fn bytes(string: &str) -> Option<Vec<Constant>> {
    let (mut rest, mut bytes) = (string.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return Some(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', ..] => (u8::from_str_radix(str::from_utf8(rest.get(1..3)?).ok()?, 16).ok()?, 3),
            [byte, ..] => (byte, 1),
        };
        bytes.push(Constant::Bits(byte.into()));
        rest = &rest[length..];
    }
}
