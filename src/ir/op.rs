//! The table of facts per opcode.

use bitflags::bitflags;
use phisat_extract::Operation;

bitflags! {
    /// What holds for every instruction of an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Not an instruction: a parameter or a constant.
        const LEAF = 1;
        /// The same in every call of the function.
        const CONSTANT = 1 << 1;
        /// The result depends on the operands alone.
        const PURE = 1 << 2;
        /// The two operands may change places.
        const COMMUTES = 1 << 3;
        /// Undefined behaviour for some operands.
        const TRAPS = 1 << 4;
        /// A poison operand makes the result poison.
        const SPREADS = 1 << 5;
        /// Poison for some operands even without flags.
        const POISONS = 1 << 6;
        /// Converts its operand to another type.
        const CAST = 1 << 7;
        /// Ends a block.
        const TERMINATOR = 1 << 8;
        /// [`Op::detail`] names a [`Shape`](super::Shape).
        const SHAPED = 1 << 9;
    }
}

bitflags! {
    /// The keywords of an instruction that promise something about its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// The result does not wrap as an unsigned number.
        const NUW = 1;
        /// The result does not wrap as a signed number. On `abs`, this stands for a true second argument.
        const NSW = 1 << 1;
        /// A division or a shift to the right loses no bits.
        const EXACT = 1 << 2;
        /// The operands of an `or` have no bit in common.
        const DISJOINT = 1 << 3;
        /// The operand is not negative.
        const NNEG = 1 << 4;
        /// The operands of a comparison have the same sign.
        const SAMESIGN = 1 << 5;
        /// An address stays within its object. Always set together with `NUSW`, which it implies.
        const INBOUNDS = 1 << 6;
        /// An address and its signed offsets add up without wrapping.
        const NUSW = 1 << 7;
        /// No operand or result is NaN.
        const NNAN = 1 << 8;
        /// No operand or result is infinite.
        const NINF = 1 << 9;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 10;
        /// A division may multiply by the reciprocal.
        const ARCP = 1 << 11;
        /// Operations may be fused.
        const CONTRACT = 1 << 12;
        /// Functions may be approximated.
        const AFN = 1 << 13;
        /// Operations may be regrouped.
        const REASSOC = 1 << 14;
        /// The `tail` marker of a call; `musttail` and `notail` belong to its shape.
        const TAIL = 1 << 15;
        /// All fast-math flags.
        const FAST = 0x7f << 8;
    }
}

macro_rules! opcodes {
    ($($variant:ident $name:literal $operation:ident [$($trait:ident)*] [$($flag:ident)*];)*) => {
        /// The kind of a value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode { $(#[doc = concat!("`", $name, "`")] $variant,)* }

        const TABLE: &[(&str, Operation, Traits, Flags)] = &[$((
            $name,
            Operation::$operation,
            Traits::empty()$(.union(Traits::$trait))*,
            Flags::empty()$(.union(Flags::$flag))*,
        ),)*];

        impl Opcode {
            /// Every opcode, in the order of their numbers.
            pub const ALL: &[Opcode] = &[$(Opcode::$variant,)*];
        }
    };
}

opcodes! {
//  opcode       name             priced as    traits                          flags
    Param        "param"          Free         [LEAF]                          [];
    Int          "int"            Free         [LEAF CONSTANT]                 [];
    Float        "float"          Free         [LEAF CONSTANT]                 [];
    Null         "null"           Free         [LEAF CONSTANT]                 [];
    Undef        "undef"          Free         [LEAF CONSTANT]                 [];
    Poison       "poison"         Free         [LEAF CONSTANT]                 [];
    Global       "global"         Free         [LEAF CONSTANT]                 [];
    Literal      "literal"        Free         [LEAF CONSTANT]                 [];
    Table        "table"          Free         [LEAF CONSTANT]                 [];
    Add          "add"            Add          [PURE SPREADS COMMUTES]         [NUW NSW];
    Sub          "sub"            Add          [PURE SPREADS]                  [NUW NSW];
    Mul          "mul"            Multiply     [PURE SPREADS COMMUTES]         [NUW NSW];
    UDiv         "udiv"           Divide       [PURE SPREADS TRAPS]            [EXACT];
    SDiv         "sdiv"           Divide       [PURE SPREADS TRAPS]            [EXACT];
    URem         "urem"           Divide       [PURE SPREADS TRAPS]            [];
    SRem         "srem"           Divide       [PURE SPREADS TRAPS]            [];
    Shl          "shl"            Shift        [PURE SPREADS POISONS]          [NUW NSW];
    LShr         "lshr"           Shift        [PURE SPREADS POISONS]          [EXACT];
    AShr         "ashr"           Shift        [PURE SPREADS POISONS]          [EXACT];
    And          "and"            Logic        [PURE SPREADS COMMUTES]         [];
    Or           "or"             Logic        [PURE SPREADS COMMUTES]         [DISJOINT];
    Xor          "xor"            Logic        [PURE SPREADS COMMUTES]         [];
    SMin         "smin"           MinMax       [PURE SPREADS COMMUTES]         [];
    SMax         "smax"           MinMax       [PURE SPREADS COMMUTES]         [];
    UMin         "umin"           MinMax       [PURE SPREADS COMMUTES]         [];
    UMax         "umax"           MinMax       [PURE SPREADS COMMUTES]         [];
    Abs          "abs"            MinMax       [PURE SPREADS]                  [NSW];
    ICmp         "icmp"           Compare      [PURE SPREADS]                  [SAMESIGN];
    FNeg         "fneg"           Float        [PURE SPREADS]                  [FAST];
    FAdd         "fadd"           Float        [PURE SPREADS COMMUTES]         [FAST];
    FSub         "fsub"           Float        [PURE SPREADS]                  [FAST];
    FMul         "fmul"           Float        [PURE SPREADS COMMUTES]         [FAST];
    FDiv         "fdiv"           FloatDivide  [PURE SPREADS]                  [FAST];
    FRem         "frem"           FloatDivide  [PURE SPREADS]                  [FAST];
    FCmp         "fcmp"           Float        [PURE SPREADS]                  [FAST];
    Trunc        "trunc"          Truncate     [PURE SPREADS CAST]             [NUW NSW];
    ZExt         "zext"           Extend       [PURE SPREADS CAST]             [NNEG];
    SExt         "sext"           Extend       [PURE SPREADS CAST]             [];
    FPTrunc      "fptrunc"        Float        [PURE SPREADS CAST]             [FAST];
    FPExt        "fpext"          Float        [PURE SPREADS CAST]             [FAST];
    FPToUI       "fptoui"         Float        [PURE SPREADS CAST POISONS]     [];
    FPToSI       "fptosi"         Float        [PURE SPREADS CAST POISONS]     [];
    UIToFP       "uitofp"         Float        [PURE SPREADS CAST]             [NNEG];
    SIToFP       "sitofp"         Float        [PURE SPREADS CAST]             [];
    PtrToInt     "ptrtoint"       Reinterpret  [PURE SPREADS CAST]             [];
    IntToPtr     "inttoptr"       Reinterpret  [PURE SPREADS CAST]             [];
    BitCast      "bitcast"        Reinterpret  [PURE SPREADS CAST]             [];
    Select       "select"         Select       [PURE]                          [FAST];
    Gep          "getelementptr"  Index        [PURE SPREADS]                  [INBOUNDS NUSW NUW];
    ExtractValue "extractvalue"   Aggregate    [PURE]                          [];
    InsertValue  "insertvalue"    Aggregate    [PURE]                          [];
    Phi          "phi"            Phi          []                              [FAST];
    Freeze       "freeze"         Freeze       []                              [];
    Load         "load"           Load         [TRAPS]                         [];
    Store        "store"          Store        [TRAPS]                         [];
    Alloca       "alloca"         Alloca       [SHAPED]                        [];
    Call         "call"           Call         [SHAPED]                        [FAST TAIL];
    LandingPad   "landingpad"     Pad          [SHAPED]                        [];
    CleanupPad   "cleanuppad"     Pad          [SHAPED]                        [];
    CatchPad     "catchpad"       Pad          [SHAPED]                        [];
    Opaque       "opaque"         Other        [SHAPED]                        [];
    Jump         "jump"           Jump         [TERMINATOR]                    [];
    Br           "br"             Branch       [TERMINATOR]                    [];
    Switch       "switch"         Switch       [TERMINATOR]                    [];
    Ret          "ret"            Return       [TERMINATOR]                    [];
    Unreachable  "unreachable"    Unreachable  [TERMINATOR]                    [];
    Resume       "resume"         Call         [TERMINATOR]                    [];
    Invoke       "invoke"         Call         [TERMINATOR SHAPED]             [];
    CleanupRet   "cleanupret"     Return       [TERMINATOR]                    [];
    CatchSwitch  "catchswitch"    Pad          [TERMINATOR SHAPED]             [];
    OpaqueExit   "opaque-exit"    Other        [TERMINATOR SHAPED]             [];
    Copy         "copy"           Free         []                              [];
    State        "state"          Free         []                              [];
    Lookup       "lookup"         Other        []                              [];
}

impl Opcode {
    /// The keyword in LLVM's text, or a name of ours where it has none.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].0
    }

    /// What a cost model prices this opcode as.
    pub fn operation(self) -> Operation {
        TABLE[self as usize].1
    }

    /// Whether the opcode has any of these traits.
    #[inline]
    pub const fn is(self, traits: Traits) -> bool {
        TABLE[self as usize].2.intersects(traits)
    }

    /// The flags that an instruction of this opcode may carry.
    pub fn flags(self) -> Flags {
        TABLE[self as usize].3
    }
}

/// An opcode with what else, besides type and operands, tells two values apart.
///
/// | opcode | `detail` | operands | edges |
/// | --- | --- | --- | --- |
/// | `Param` | its position | | |
/// | `Int`, `Float` | index of its bits in [`Pools::numbers`](super::Pools) | | |
/// | `Null` (a scalar pointer), `Undef`, `Poison` | | | |
/// | `Global` | index in `Pools::globals` | | |
/// | `Literal`: any other constant, or inline assembly | index in `Pools::literals` | | |
/// | `Table`: the address of a new constant array | index in `Pools::tables` | | |
/// | `SMin` … `Abs`: those intrinsics on scalar integers | | without the callee | |
/// | `ICmp` | [`Predicate`] | | |
/// | `FCmp` | 1 equal, 2 greater, 4 less, 8 unordered, summed | | |
/// | `Gep` | index of the source element type in `Pools::types` | base, indices | |
/// | `ExtractValue`, `InsertValue` | index in `Pools::paths` | aggregate, element | |
/// | `Phi` | | one for each of its block's `preds` | |
/// | `Load`, `Store`: neither volatile nor atomic | | address, then the stored value | |
/// | `Call`, `Invoke` | index in `Pools::shapes` | callee, arguments, bundle operands | normal, unwind |
/// | other shaped opcodes | likewise | the shape's holes | its label holes |
/// | `Br` | | condition | true, false |
/// | `Switch` | | scrutinee, one `Int` for each case | default, one for each case |
/// | `CleanupRet` | | its pad | unwind, if not to the caller |
///
/// `Copy`, `State` and `Lookup` exist only while a function is being optimized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op {
    /// The opcode.
    pub code: Opcode,
    /// See the table above; 0 where it is blank.
    pub detail: u32,
}

impl Op {
    /// An opcode with a detail.
    pub fn new(code: Opcode, detail: usize) -> Op {
        Op { code, detail: detail as u32 }
    }

    /// An integer or pointer comparison.
    pub fn icmp(predicate: Predicate) -> Op {
        Op::new(Opcode::ICmp, predicate as usize)
    }

    /// The predicate of an `icmp`.
    pub fn predicate(self) -> Option<Predicate> {
        (self.code == Opcode::ICmp).then(|| Predicate::ALL[self.detail as usize])
    }

    /// The operation that gives the same result with the two operands exchanged.
    pub fn mirrored(self) -> Option<Op> {
        match self.code {
            Opcode::ICmp => self.predicate().map(|predicate| Op::icmp(predicate.swapped())),
            Opcode::FCmp => {
                Some(Op { detail: self.detail & 9 | (self.detail & 2) << 1 | (self.detail & 4) >> 1, ..self })
            }
            code => code.is(Traits::COMMUTES).then_some(self),
        }
    }

    /// The comparison with the opposite result.
    pub fn inverted(self) -> Option<Op> {
        match self.code {
            Opcode::FCmp => Some(Op { detail: self.detail ^ 15, ..self }),
            _ => self.predicate().map(|predicate| Op::icmp(predicate.inverse())),
        }
    }
}

impl From<Opcode> for Op {
    fn from(code: Opcode) -> Op {
        Op { code, detail: 0 }
    }
}

/// The keywords of `fcmp`, by [`Op::detail`].
pub const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];

/// The question that an `icmp` asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// Equal.
    Eq,
    /// Not equal.
    Ne,
    /// Less, unsigned.
    Ult,
    /// Greater or equal, unsigned.
    Uge,
    /// Greater, unsigned.
    Ugt,
    /// Less or equal, unsigned.
    Ule,
    /// Less, signed.
    Slt,
    /// Greater or equal, signed.
    Sge,
    /// Greater, signed.
    Sgt,
    /// Less or equal, signed.
    Sle,
}

impl Predicate {
    /// Every predicate, in the order of their numbers.
    pub const ALL: [Predicate; 10] = {
        use Predicate::*;
        [Eq, Ne, Ult, Uge, Ugt, Ule, Slt, Sge, Sgt, Sle]
    };

    /// The keyword.
    pub fn name(self) -> &'static str {
        ["eq", "ne", "ult", "uge", "ugt", "ule", "slt", "sge", "sgt", "sle"][self as usize]
    }

    /// The predicate with the opposite result.
    pub fn inverse(self) -> Predicate {
        Predicate::ALL[self as usize ^ 1]
    }

    /// The predicate with the same result for exchanged operands.
    pub fn swapped(self) -> Predicate {
        Predicate::ALL[[0, 1, 4, 5, 2, 3, 8, 9, 6, 7][self as usize]]
    }

    /// Whether the operands are read as signed.
    pub fn is_signed(self) -> bool {
        self as usize >= Predicate::Slt as usize
    }
}
