//! The words of the rule language, with their signatures.
//!
//! A signature gives the sort of each operand, then `>` and the sort of the result. `a`, `b` and `c`
//! are the types of any values; `i`, `j` of integers; `s` of integers or pointers; `p`, `q` of
//! pointers; `1` is `i1`. `S` is a state, `E` an edge, `X` an exit, `B` a block, `O` an operator, `D`
//! an element type or a member path, and `x` anything. `*` repeats the operands since the last `|`.

use bitflags::bitflags;

use crate::ir::{FLOAT_PREDICATES, Flags, Op, Opcode, Predicate};

bitflags! {
    /// Where a word may stand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Usage: u8 {
        /// On the left-hand side.
        const PATTERN = 1;
        /// On the right-hand side, or in a guard.
        const RESULT = 1 << 1;
        /// It speaks of one place in the function, so no equality may use it.
        const PLACE = 1 << 2;
        /// It is worked out while the rule is applied, and makes no instruction.
        const STATIC = 1 << 3;
    }
}

macro_rules! forms {
    ($($variant:ident $name:literal $signature:literal [$($usage:ident)*];)*) => {
        /// A word of the rule language that is not an LLVM instruction. `rules/README.md` explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Form { $($variant,)* }

        const FORMS: &[(Form, &str, &str, Usage)] =
            &[$((Form::$variant, $name, $signature, Usage::empty()$(.union(Usage::$usage))*),)*];
    };
}

forms! {
    // Ways to match.
    As          "as"           "xx>x"     [PATTERN];
    Either      "either"       "xx>x"     [PATTERN];
    Using       "using"        "b>a"      [PATTERN];
    From        "from"         "Ex>x"     [PATTERN];
    Use         "use"          "a>a"      [PATTERN PLACE];
    Handed      "handed"       "a>a"      [PATTERN PLACE];
    Beside      "beside"       "a>a"      [PATTERN PLACE];
    AnyOf       "any-of"       "|1*>1"    [PATTERN PLACE];
    AllOf       "all-of"       "|1*>1"    [PATTERN PLACE];
    Into        "into"         "EX>E"     [PATTERN PLACE];
    Runs        "runs"         "xX>X"     [PATTERN PLACE];
    Last        "last"         "xX>X"     [PATTERN PLACE];
    Branch      "branch"       "11EE>X"   [PATTERN PLACE];
    Passing     "passing"      "Ea>E"     [PATTERN PLACE];
    // Values.
    Null        "null"         ">p"       [PATTERN RESULT];
    Undef       "undef"        ">a"       [PATTERN RESULT PLACE];
    Poison      "poison"       ">a"       [PATTERN RESULT PLACE];
    Offset      "offset"       "pi>q"     [PATTERN RESULT];
    Effect      "effect"       "OS|x*>S"  [PATTERN RESULT PLACE];
    Resize      "resize"       "i>j"      [RESULT];
    On          "on"           "Ea>a"     [RESULT];
    Given       "given"        "iia>a"    [RESULT];
    At          "at"           "Ea>a"     [RESULT PLACE];
    Table       "table"        "i|a*>a"   [RESULT PLACE];
    Hoist       "hoist"        "Bx>x"     [RESULT PLACE];
    Pin         "pin"          "ba>a"     [RESULT PLACE];
    Carried     "carried"      "a>a"      [RESULT PLACE];
    LastWrite   "last-write"   "S>S"      [RESULT PLACE STATIC];
    Decider     "decider"      "B>i"      [RESULT PLACE STATIC];
    Fork        "fork"         "x>B"      [RESULT PLACE STATIC];
    Input       "input"        "Ea>a"     [RESULT PLACE STATIC];
    Meeting     "meeting"      "a>B"      [RESULT PLACE STATIC];
    // Control flow.
    Do          "do"           "xX>X"     [PATTERN RESULT PLACE];
    Inline      "inline"       "EX>X"     [RESULT PLACE];
    Via         "via"          "EX>E"     [RESULT PLACE];
    Shared      "shared"       "EE>E"     [RESULT PLACE];
    Through     "through"      "EE>E"     [RESULT PLACE];
    Block       "block"        "X>E"      [RESULT PLACE];
    Pool        "pool"         "xX>X"     [RESULT PLACE];
    PoolAny     "pool-any"     "X>X"      [RESULT PLACE];
    Merge       "merge"        "1EE>E"    [RESULT PLACE];
    MergeCases  "merge-cases"  "i|iE*>E"  [RESULT PLACE];
    With        "with"         "Eaa>E"    [RESULT PLACE];
    Taken       "taken"        "Xi>E"     [RESULT PLACE STATIC];
    Twin        "twin"         "E>E"      [RESULT PLACE STATIC];
    // Numbers.
    Known       "known"        "a>a"      [RESULT STATIC];
    Width       "width"        "s>i"      [RESULT STATIC];
    Registers   "register-width" ">i"     [RESULT STATIC];
    Members     "members"      "a>i"      [RESULT STATIC];
    Spread      "spread"       "i>j"      [RESULT STATIC];
    SignBit     "sign-bit"     ">i"       [RESULT STATIC];
    Log2        "log2"         "i>i"      [RESULT STATIC];
    Least       "least"        "|i*>i"    [RESULT STATIC];
    Greatest    "greatest"     "|i*>i"    [RESULT STATIC];
    Union       "union"        "|i*>i"    [RESULT STATIC];
    Ones        "ones"         "i>j"      [RESULT STATIC];
    Sum         "sum"          "|i*>i"    [RESULT STATIC];
    Nth         "nth"          "j|x*>x"   [RESULT STATIC];
    Count       "count"        "|x*>i"    [RESULT STATIC];
    Gaps        "gaps"         "|i*>i"    [RESULT STATIC];
    Others      "others"       "i|i*>i"   [RESULT STATIC];
    Size        "size"         "E>i"      [RESULT PLACE STATIC];
    // Guards.
    Let         "let"          "xx>1"     [RESULT STATIC];
    Except      "except"       "1|x*>x"   [RESULT];
    Some        "some"         "|1*>1"    [RESULT STATIC];
    Unless      "unless"       "1>1"      [RESULT STATIC];
    Same        "same"         "xx>1"     [RESULT STATIC];
    Const       "const"        "a>1"      [RESULT STATIC];
    Exists      "exists"       "a>1"      [RESULT STATIC];
    Above       "above"        "aB>1"     [RESULT STATIC];
    Legal       "legal"        "i>1"      [RESULT STATIC];
    Compare     "compare"      "O>1"      [RESULT STATIC];
    Cast        "cast"         "O>1"      [RESULT STATIC];
    Call        "call"         "O>1"      [RESULT STATIC];
    Safe        "safe"         "O>1"      [RESULT STATIC];
    Apart       "apart"        "DD>1"     [RESULT STATIC];
    Covers      "covers"       "i|i*>1"   [RESULT STATIC];
    Defined     "defined"      "a>1"      [RESULT PLACE STATIC];
    Current     "current"      "a>1"      [RESULT PLACE STATIC];
    Unique      "unique"       "a>1"      [RESULT PLACE STATIC];
    Once        "once"         "a>1"      [RESULT PLACE STATIC];
    Congruent   "congruent"    "aa>1"     [RESULT PLACE STATIC];
    Alike       "alike"        "aa>1"     [RESULT PLACE STATIC];
    Invalid     "invalid"      "s>1"      [RESULT PLACE STATIC];
    Local       "local"        "p>1"      [RESULT PLACE STATIC];
    Overwritten "overwritten"  "S>1"      [RESULT PLACE STATIC];
    Retypes     "retypes"      "S>1"      [RESULT PLACE STATIC];
    Doomed      "doomed"       "S>1"      [RESULT PLACE STATIC];
    Assumption  "assumption"   "O>1"      [RESULT PLACE STATIC];
    NoReturn    "noreturn"     "O>1"      [RESULT PLACE STATIC];
    TailCall    "tail-call"    "S>1"      [RESULT PLACE STATIC];
    NoUnwind    "nounwind"     "a>1"      [RESULT PLACE STATIC];
    CleanupOnly "cleanup-only" "a>1"      [RESULT PLACE STATIC];
    Sole        "sole"         "E>1"      [RESULT PLACE STATIC];
    Header      "header"       "E>1"      [RESULT PLACE STATIC];
    Empty       "empty"        "E>1"      [RESULT PLACE STATIC];
    Pure        "pure"         "E>1"      [RESULT PLACE STATIC];
    Returns     "returns"      "E>1"      [RESULT PLACE STATIC];
    Meet        "meet"         "|E*>1"    [RESULT PLACE STATIC];
    DeadEnd     "dead-end"     "E>1"      [RESULT PLACE STATIC];
    Parallel    "parallel"     "EE>1"     [RESULT PLACE STATIC];
    Enters      "enters"       "EB>1"     [RESULT PLACE STATIC];
}

impl Form {
    pub fn named(name: &str) -> Option<Form> {
        FORMS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        FORMS[self as usize].1
    }

    pub fn signature(self) -> &'static str {
        FORMS[self as usize].2
    }

    pub fn usage(self) -> Usage {
        FORMS[self as usize].3
    }
}

/// Words that the reader of rules expands itself.
pub const SHORTHANDS: [&str; 8] = ["true", "false", "not", "neg", "like", "int", "case", "inverse"];

pub const FLAGS: [(&str, Flags); 7] = [
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("inbounds", Flags::INBOUNDS.union(Flags::NUSW)),
];

/// The signature of an instruction that rules may name, and whether it belongs to a place.
pub fn instruction(code: Opcode) -> Option<(&'static str, bool)> {
    use Opcode::*;
    Some(match code {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => ("ii>i", false),
        SMin | SMax | UMin | UMax => ("ii>i", false),
        Abs => ("i>i", false),
        ICmp => ("ss>1", false),
        Trunc | ZExt | SExt => ("i>j", false),
        PtrToInt => ("p>i", false),
        IntToPtr => ("i>p", false),
        BitCast => ("a>b", false),
        Select => ("1aa>a", false),
        Gep => ("Dp|x*>q", false),
        ExtractValue => ("Da>b", false),
        InsertValue => ("Dab>a", false),
        Phi => ("B|x*>x", false),
        Freeze => ("a>a", true),
        Load => ("Sp>a", true),
        Store => ("Spa>S", true),
        Lookup => ("i|ia*>a", true),
        Jump => ("E>X", true),
        Br => ("1EE>X", true),
        Switch => ("iE|iE*>X", true),
        Ret => ("|a*>X", true),
        Unreachable => (">X", true),
        Resume => ("a>X", true),
        Invoke => ("aEE>X", true),
        CleanupRet => ("a|E*>X", true),
        _ => return None,
    })
}

/// Whether the first operand that a rule writes for this opcode is its [`Op::detail`].
pub fn has_detail(code: Opcode) -> bool {
    matches!(code, Opcode::Phi | Opcode::Gep | Opcode::ExtractValue | Opcode::InsertValue)
}

/// The word for an operation in rules and reports.
pub fn spelling(op: Op) -> &'static str {
    match op.code {
        Opcode::Gep => "gep",
        Opcode::FCmp => FLOAT_PREDICATES[op.detail as usize],
        code => op.predicate().map_or(code.name(), Predicate::name),
    }
}

/// Every operation that rules may name.
pub fn operations() -> impl Iterator<Item = Op> {
    let plain = Opcode::ALL.iter().filter(|&&code| code != Opcode::ICmp && instruction(code).is_some());
    Predicate::ALL.into_iter().map(Op::icmp).chain(plain.map(|&code| Op::from(code)))
}

/// Every word of the language.
pub fn words() -> impl Iterator<Item = &'static str> {
    operations().map(spelling).chain(FORMS.iter().map(|row| row.1)).chain(SHORTHANDS)
}
