//! Types, interned for the whole process so that they copy and compare as pointers.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock};

use rustc_hash::FxBuildHasher;

use super::Symbol;
use crate::collections::HashMap;

/// The widest integer whose constants and bits are modelled. Wider ones pass through untouched.
pub const MAX_INT_BITS: u32 = 128;

/// The type of a value.
#[derive(Clone, Copy)]
pub struct Type(&'static Interned);

struct Interned {
    kind: TypeKind,
    hash: u64,
    spelling: OnceLock<Box<str>>,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// No value.
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer.
    Ptr {
        /// Its address space.
        space: u32,
        /// The spelling of the pointee of a typed pointer; `None` for `ptr`.
        pointee: Option<Symbol>,
    },
    /// `<len x element>` or `<vscale x len x element>`.
    Vector {
        /// The type of a lane.
        element: Type,
        /// The number of lanes, or its factor if scalable.
        len: u32,
        /// Whether `vscale` multiplies the length.
        scalable: bool,
    },
    /// `[len x element]`.
    Array {
        /// The type of an element.
        element: Type,
        /// The number of elements.
        len: u64,
    },
    /// A literal or named structure.
    Struct {
        /// The spelling of a named structure, `%` included.
        name: Option<Symbol>,
        /// The types of its fields.
        fields: Box<[Type]>,
        /// Whether the fields have no padding.
        packed: bool,
    },
    /// LLVM's `token`, which no phi or select may carry.
    Token,
    /// The state of memory and the outside world. Only the optimizer makes values of this type.
    State,
    /// Any other type, by its spelling.
    Other(Symbol),
}

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    /// IEEE 754 binary16.
    Half,
    /// The upper half of a binary32.
    BFloat,
    /// IEEE 754 binary32.
    Float,
    /// IEEE 754 binary64.
    Double,
    /// The x87's extended format.
    X86Fp80,
    /// IEEE 754 binary128.
    Fp128,
    /// PowerPC's pair of doubles.
    PpcFp128,
}

impl FloatKind {
    /// The keyword of the format.
    pub fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][self as usize]
    }

    /// The width of the format.
    pub fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }
}

static TYPES: LazyLock<RwLock<HashMap<TypeKind, Type>>> = LazyLock::new(RwLock::default);
static INTS: LazyLock<Vec<Type>> =
    LazyLock::new(|| (0..=MAX_INT_BITS).map(|bits| Type::new(TypeKind::Int(bits))).collect());
static COMMON: LazyLock<[Type; 3]> =
    LazyLock::new(|| [TypeKind::Void, TypeKind::Ptr { space: 0, pointee: None }, TypeKind::State].map(Type::new));

impl Type {
    /// Interns a type.
    pub fn new(kind: TypeKind) -> Type {
        if let Some(&known) = TYPES.read().unwrap_or_else(PoisonError::into_inner).get(&kind) {
            return known;
        }
        let mut types = TYPES.write().unwrap_or_else(PoisonError::into_inner);
        *types.entry(kind).or_insert_with_key(|kind| {
            // Symbols are numbered in the order threads meet them, so hash the spelling instead.
            let hash = match kind {
                TypeKind::Int(bits) => u64::from(*bits),
                TypeKind::Array { element, len } => FxBuildHasher.hash_one((element, len)),
                TypeKind::Struct { name: None, fields, .. } => FxBuildHasher.hash_one(fields),
                _ => FxBuildHasher.hash_one(kind.to_string()),
            };
            Type(Box::leak(Box::new(Interned { kind: kind.clone(), hash, spelling: OnceLock::new() })))
        })
    }

    /// `void`.
    pub fn void() -> Type {
        COMMON[0]
    }

    /// `ptr`.
    pub fn ptr() -> Type {
        COMMON[1]
    }

    /// See [`TypeKind::State`].
    pub fn state() -> Type {
        COMMON[2]
    }

    /// `i1`.
    pub fn bool() -> Type {
        Type::int(1)
    }

    /// The integer type of this width.
    pub fn int(bits: u32) -> Type {
        INTS.get(bits as usize).copied().unwrap_or_else(|| Type::new(TypeKind::Int(bits)))
    }

    /// What the type is made of.
    pub fn kind(self) -> &'static TypeKind {
        &self.0.kind
    }

    /// Its spelling in LLVM's text.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.spelling.get_or_init(|| self.0.kind.to_string().into())
    }

    /// The width of a scalar integer of at most [`MAX_INT_BITS`].
    pub fn bits(self) -> Option<u32> {
        match *self.kind() {
            TypeKind::Int(bits) if bits <= MAX_INT_BITS => Some(bits),
            _ => None,
        }
    }

    /// Whether this is `void`.
    pub fn is_void(self) -> bool {
        matches!(self.kind(), TypeKind::Void)
    }

    /// Whether this is a scalar pointer.
    pub fn is_ptr(self) -> bool {
        matches!(self.kind(), TypeKind::Ptr { .. })
    }

    /// Whether a phi or a select may be made of this type.
    pub fn is_choosable(self) -> bool {
        !matches!(self.kind(), TypeKind::Token | TypeKind::Other(_))
    }

    /// Whether this is a vector.
    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector { .. })
    }

    /// The type of a vector's lanes; any other type is its own.
    pub fn lane(self) -> Type {
        match *self.kind() {
            TypeKind::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// The type that `extractvalue` finds at `index` of a structure or an array.
    pub fn field(self, index: u32) -> Option<Type> {
        match *self.kind() {
            TypeKind::Array { len, .. } if u64::from(index) >= len => None,
            TypeKind::Vector { .. } => None,
            _ => self.member(index.into()),
        }
    }

    /// The type at `index` of a structure, array or vector.
    pub fn member(self, index: u64) -> Option<Type> {
        match self.kind() {
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }
}

/// The value with the low `bits` bits set.
pub fn mask(bits: u32) -> u128 {
    if bits >= 128 { u128::MAX } else { (1 << bits) - 1 }
}

/// Reads the low `bits` bits of `value` as a signed number.
pub fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Type {
    fn cmp(&self, other: &Type) -> std::cmp::Ordering {
        let key = |ty: &Type| (ty.0.hash, std::ptr::from_ref(ty.0));
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Type {
    fn partial_cmp(&self, other: &Type) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(kind) => f.write_str(kind.name()),
            TypeKind::Ptr { space: 0, pointee: None } => f.write_str("ptr"),
            TypeKind::Ptr { space, pointee: None } => write!(f, "ptr addrspace({space})"),
            TypeKind::Ptr { space: 0, pointee: Some(pointee) } => write!(f, "{pointee}*"),
            TypeKind::Ptr { space, pointee: Some(pointee) } => write!(f, "{pointee} addrspace({space})*"),
            TypeKind::Vector { element, len, scalable: false } => write!(f, "<{len} x {element}>"),
            TypeKind::Vector { element, len, scalable: true } => write!(f, "<vscale x {len} x {element}>"),
            TypeKind::Array { element, len } => write!(f, "[{len} x {element}]"),
            TypeKind::Struct { name: Some(name), .. } | TypeKind::Other(name) => f.write_str(name.as_str()),
            TypeKind::Struct { name: None, fields, packed } => {
                f.write_str(if *packed { "<{" } else { "{" })?;
                for (index, field) in fields.iter().enumerate() {
                    write!(f, "{} {field}", if index == 0 { "" } else { "," })?;
                }
                f.write_str(if fields.is_empty() { "" } else { " " })?;
                f.write_str(if *packed { "}>" } else { "}" })
            }
            TypeKind::Token => f.write_str("token"),
            TypeKind::State => f.write_str("state"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
