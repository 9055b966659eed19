//! Instructions and constants that are kept as text, with the facts that are known about them.

use bitflags::bitflags;

use super::{Symbol, Type};

/// Text with holes for operands and labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Template {
    /// Everything but the holes.
    pub text: String,
    /// Byte offsets into `text`, ascending, with what goes there.
    pub holes: Vec<(u32, Hole)>,
}

impl Template {
    /// Appends the text to `out`, and lets `fill` append what goes in each hole.
    pub fn fill(&self, out: &mut String, mut fill: impl FnMut(&mut String, Hole)) {
        let mut copied = 0;
        for &(offset, hole) in &self.holes {
            *out += &self.text[copied..offset as usize];
            copied = offset as usize;
            fill(out, hole);
        }
        *out += &self.text[copied..];
    }
}

/// What fills a hole of a [`Template`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hole {
    /// The operand at this index, without its type.
    Operand(u32),
    /// The target of the edge at this index, as `%name`.
    Label(u32),
}

bitflags! {
    /// What running an instruction may do, and what may not be done to it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u16 {
        /// Reads memory through its pointer operands.
        const READS_ARGS = 1;
        /// Writes memory through its pointer operands.
        const WRITES_ARGS = 1 << 1;
        /// Reads any memory that has escaped.
        const READS_ANY = 1 << 2;
        /// Writes any memory that has escaped, or synchronizes with another thread.
        const WRITES_ANY = 1 << 3;
        /// Reads or changes state that no load or store can reach.
        const HIDDEN = 1 << 4;
        /// May throw.
        const UNWINDS = 1 << 5;
        /// May neither return nor throw.
        const DIVERGES = 1 << 6;
        /// May be undefined behaviour where the original program did not run it.
        const TRAPS = 1 << 7;
        /// Must not be copied.
        const NO_COPY = 1 << 8;
        /// Must not be moved to another block or merged with another instruction.
        const NO_MERGE = 1 << 9;
        /// Never returns, though it may throw.
        const NO_RETURN = 1 << 10;
        /// May return a second time, like `setjmp`.
        const RETURNS_TWICE = 1 << 11;
        /// A `musttail` or deoptimizing call: nothing after it in its block may change.
        const ENDS_BLOCK = 1 << 12;
        /// Must not come to depend on other branch conditions.
        const CONVERGENT = 1 << 13;

        /// Reads memory that loads can reach.
        const READS = Self::READS_ARGS.bits() | Self::READS_ANY.bits();
        /// Writes memory that loads can reach.
        const WRITES = Self::WRITES_ARGS.bits() | Self::WRITES_ANY.bits();
        /// May not pass control to the next instruction.
        const LEAVES = Self::UNWINDS.bits() | Self::DIVERGES.bits();
        /// Any of these keeps an instruction where it is.
        const IMMOVABLE = Self::NO_MERGE.bits() | Self::CONVERGENT.bits() | Self::RETURNS_TWICE.bits()
            | Self::ENDS_BLOCK.bits();
        /// Any of these puts an instruction on the chain of effects: it runs even if unused.
        const ORDERED = Self::WRITES.bits() | Self::HIDDEN.bits() | Self::LEAVES.bits()
            | Self::RETURNS_TWICE.bits() | Self::ENDS_BLOCK.bits();
    }
}

bitflags! {
    /// What is promised about a parameter, an argument or a result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Promises: u16 {
        /// Undef or poison here is undefined behaviour.
        const NOUNDEF = 1;
        /// Null here is poison.
        const NONNULL = 1 << 1;
        /// The only way to reach its object.
        const NOALIAS = 1 << 2;
        /// The callee keeps no copy of the pointer, and does not return it.
        const NOCAPTURE = 1 << 3;
        /// The callee does not write through the pointer.
        const NO_WRITE = 1 << 4;
        /// The callee does not read through the pointer.
        const NO_READ = 1 << 5;
        /// The operand must stay the very value that it is, never a phi or a select.
        const FIXED = 1 << 6;
        /// Some attribute turns some values here into poison.
        const MAY_POISON = 1 << 7;
        /// The operand must be a constant. Always set together with `FIXED`.
        const CONSTANT = 1 << 8;
        /// The operand must be an `alloca`. Always set together with `FIXED`.
        const ALLOCA = 1 << 9;
    }
}

/// The attributes of a parameter, an argument or a result that the optimizer understands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// Those that take no number.
    pub promises: Promises,
    /// How many bytes are `dereferenceable`.
    pub dereferenceable: u64,
    /// The `align` of a pointer, as a power of two.
    pub align_log2: u8,
    /// Values outside this half-open range, which may wrap, are poison.
    pub range: Option<(u128, u128)>,
}

/// All of a call or an unmodelled instruction but its operands. Equal shapes with equal operands
/// do the same thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Its text. For a call or an invoke, only what follows the keyword and fast-math flags, up to
    /// `to label`, so that one shape serves both; `musttail ` or `notail ` goes in front of that.
    pub template: Template,
    /// What it may do, from the attributes of both call and callee.
    pub effects: Effects,
    /// The attributes of its result.
    pub result: Attributes,
    /// The attributes of each operand, the callee included.
    pub operands: Vec<Attributes>,
    /// The type that the template states for each operand; empty if it states none.
    pub operand_types: Vec<Type>,
    /// What it is, where that is known.
    pub role: Role,
}

/// The meanings of a [`Shape`] that the optimizer and the checker tell apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// Only its effects are known.
    #[default]
    Unknown,
    /// An `alloca` of this type; its one operand, if any, is the number of elements.
    Alloca {
        /// The type of an element.
        element: Type,
    },
    /// `llvm.assume`.
    Assume,
    /// `llvm.lifetime.start`; the pointer is its last operand.
    LifetimeStart,
    /// `llvm.lifetime.end`; the pointer is its last operand.
    LifetimeEnd,
    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, not volatile: operand 3 is the length.
    MemoryBlock,
    /// `llvm.is.constant`.
    IsConstant,
    /// Any other intrinsic.
    Intrinsic,
    /// A `landingpad` that is only a `cleanup`.
    CleanupOnly,
    /// An `indirectbr`.
    IndirectBranch,
    /// An [`OpaqueOp`](super::OpaqueOp) from a builder.
    Foreign {
        /// Its owner's number for it.
        tag: u64,
        /// What a cost model is asked for its price.
        priced_as: phisat_extract::Operation,
    },
}

/// A global variable, function or alias that a function names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    /// Its spelling, `@` included.
    pub name: Symbol,
    /// Whether it is an object of its own: not an alias or an ifunc.
    pub distinct: bool,
    /// Whether its address is never null.
    pub non_null: bool,
    /// Whether its address differs between threads, or takes code to compute (`dllimport`).
    pub dynamic_address: bool,
    /// Whether it is declared `constant`.
    pub constant: bool,
    /// Its size in bytes, if no other definition can replace it.
    pub size: Option<u64>,
    /// Its alignment, as a power of two; 0 if not stated.
    pub align_log2: u8,
    /// What it holds, if it is a small constant that no other definition can replace.
    pub contents: Option<std::sync::Arc<[Byte]>>,
}

/// A byte of a constant global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Byte {
    /// This number.
    Number(u8),
    /// `undef` or poison.
    Undefined,
    /// Anything else, such as a part of an address.
    Unknown,
}

/// A constant that is kept as text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    /// Its spelling, without its type.
    pub text: Box<str>,
    /// Whether it holds no `undef`, no `poison` and no expression that could be poison.
    pub defined: bool,
    /// Whether evaluating it may trap, as a constant division could up to LLVM 14.
    pub traps: bool,
    /// The global (an index in `Pools::globals`) and byte offset, if it is such an address.
    pub address: Option<(u32, i64)>,
    /// The number, if it is an `inttoptr` of one.
    pub number: Option<u128>,
}
