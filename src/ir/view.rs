//! Values as an enum to match on, in the words of the [`Builder`](super::Builder).

use bitflags::bitflags;

use super::{Block, Function, Global, Opcode, Predicate, Role, Type, Value};

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            /// Its opcode.
            pub fn code(self) -> Opcode {
                match self { $($name::$variant => Opcode::$variant,)* }
            }

            fn of(code: Opcode) -> Option<$name> {
                match code { $(Opcode::$variant => Some($name::$variant),)* _ => None }
            }
        }
    )*};
}

operations! {
    /// An operation on one value that keeps its type.
    UnaryOp {
        /// The magnitude of an integer; the least one stays as it is.
        Abs,
        /// A float with the other sign.
        FNeg,
        /// The operand, or any fixed value if that is poison. In an IR without poison, it is a copy.
        Freeze,
    }

    /// An operation on two values of one type. Integers wrap.
    BinaryOp {
        /// The sum.
        Add,
        /// The difference.
        Sub,
        /// The product.
        Mul,
        /// The unsigned quotient. Dividing by zero is undefined behaviour.
        UDiv,
        /// The signed quotient, towards zero. Dividing by zero, or an overflow, is undefined behaviour.
        SDiv,
        /// The remainder of `UDiv`.
        URem,
        /// The remainder of `SDiv`.
        SRem,
        /// A shift to the left. Each shift is poison if the distance is the width or more.
        Shl,
        /// A shift to the right that brings in zeros.
        LShr,
        /// A shift to the right that keeps the sign.
        AShr,
        /// The bits that both have.
        And,
        /// The bits that either has.
        Or,
        /// The bits that differ.
        Xor,
        /// The lesser, as signed numbers.
        SMin,
        /// The greater, as signed numbers.
        SMax,
        /// The lesser, as unsigned numbers.
        UMin,
        /// The greater, as unsigned numbers.
        UMax,
        /// The sum of floats.
        FAdd,
        /// The difference of floats.
        FSub,
        /// The product of floats.
        FMul,
        /// The quotient of floats.
        FDiv,
        /// The remainder of floats, as C's `fmod`.
        FRem,
    }

    /// A conversion to another type.
    CastOp {
        /// To a narrower integer.
        Trunc,
        /// To a wider integer, with zeros.
        ZExt,
        /// To a wider integer, with its sign.
        SExt,
        /// To a narrower float.
        FPTrunc,
        /// To a wider float.
        FPExt,
        /// From a float to an unsigned integer; poison if it does not fit.
        FPToUI,
        /// From a float to a signed integer; poison if it does not fit.
        FPToSI,
        /// From an unsigned integer to a float.
        UIToFP,
        /// From a signed integer to a float.
        SIToFP,
        /// From a pointer to its address.
        PtrToInt,
        /// From an address to a pointer.
        IntToPtr,
        /// To another type with the same bits.
        BitCast,
    }
}

bitflags! {
    /// The outcomes for which a comparison of floats is true. `LESS | EQUAL` is LLVM's `ole`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatPredicate: u8 {
        /// The operands are equal.
        const EQUAL = 1;
        /// The first is greater.
        const GREATER = 1 << 1;
        /// The first is less.
        const LESS = 1 << 2;
        /// One of them is NaN.
        const UNORDERED = 1 << 3;
    }
}

/// What a [`Value`] is. Its type, flags, alignment and location are in its [`ValueData`](super::ValueData).
///
/// The variants up to `Table` stand in no block. Those from `Jump` to `Unreachable` end one.
#[derive(Clone, Debug, PartialEq)]
pub enum View<'f> {
    /// The parameter at this position.
    Param(usize),
    /// An integer constant, zero-extended; see [`signed`](super::signed).
    Int(u128),
    /// The bits of a `float` or a `double`.
    Float(u64),
    /// The null pointer.
    Null,
    /// `undef` or `poison`: any value will do.
    Undefined,
    /// The address of a global.
    Global(&'f Global),
    /// The address of a new constant array with these elements, which takes the place of a switch.
    Table(&'f [Value]),
    /// An operation on one value.
    Unary(UnaryOp, Value),
    /// An operation on two values.
    Binary(BinaryOp, Value, Value),
    /// A conversion to the type of this value.
    Cast(CastOp, Value),
    /// A comparison of integers or pointers.
    ICmp(Predicate, Value, Value),
    /// A comparison of floats.
    FCmp(FloatPredicate, Value, Value),
    /// A condition, the result if it is true, and the result if it is false.
    Select(Value, Value, Value),
    /// The input from each block that branches to this one.
    Phi(Vec<(Block, Value)>),
    /// The address of room for one value of this type.
    StackSlot(Type),
    /// A read at this address.
    Load(Value),
    /// An address, and the value to write there.
    Store(Value, Value),
    /// The type of an element, a base and indices; see [`Function::gep_offset`] for the distance in bytes.
    Gep(Type, Value, &'f [Value]),
    /// A structure or an array, and the path to a part of it.
    ExtractValue(Value, &'f [u32]),
    /// A structure or an array, the path to a part of it, and the new part.
    InsertValue(Value, &'f [u32], Value),
    /// The tag of an [`OpaqueOp`](super::OpaqueOp), and its operands.
    Opaque(u64, &'f [Value]),
    /// A jump.
    Jump(Block),
    /// A condition, the target if it is true, and the target if it is false.
    Branch(Value, Block, Block),
    /// An integer, the default target, and the target for each number, which is zero-extended.
    Switch(Value, Block, Vec<(u128, Block)>),
    /// A return.
    Ret(Option<Value>),
    /// An end that is never reached.
    Unreachable,
    /// What only LLVM's text can hold, such as a call or an exception pad; see [`Op`](super::Op).
    /// Neither a built function nor its result has any.
    Llvm,
}

impl Function {
    /// What a constant, a parameter or an instruction of a valid function is.
    ///
    /// # Panics
    /// It may if the value is no longer part of the function. A [`Mapping`](crate::Mapping) tells which are.
    pub fn view(&self, value: Value) -> View<'_> {
        let (data, pools) = (&self[value], &self.pools);
        let (code, detail) = (data.op.code, data.op.detail as usize);
        let target = |index: usize| self[self[data.block].exits[index]].to;
        match (code, &data.args[..]) {
            (Opcode::Param, _) => View::Param(detail),
            (Opcode::Int, _) => View::Int(pools.numbers[detail]),
            (Opcode::Float, _) => View::Float(pools.numbers[detail] as u64),
            (Opcode::Null, _) => View::Null,
            (Opcode::Undef | Opcode::Poison, _) => View::Undefined,
            (Opcode::Global, _) => View::Global(&pools.globals[detail]),
            (Opcode::Table, _) => View::Table(&pools.tables[detail]),
            (_, &[a]) if let Some(op) = UnaryOp::of(code) => View::Unary(op, a),
            (_, &[a]) if let Some(op) = CastOp::of(code) => View::Cast(op, a),
            (_, &[a, b]) if let Some(op) = BinaryOp::of(code) => View::Binary(op, a, b),
            (Opcode::ICmp, &[a, b]) => View::ICmp(Predicate::ALL[detail], a, b),
            (Opcode::FCmp, &[a, b]) => View::FCmp(FloatPredicate::from_bits_retain(detail as u8), a, b),
            (Opcode::Select, &[condition, a, b]) => View::Select(condition, a, b),
            (Opcode::Phi, inputs) => {
                let sources = self[data.block].preds.iter().map(|&edge| self[edge].from);
                View::Phi(sources.zip(inputs.iter().copied()).collect())
            }
            (Opcode::Load, &[address]) => View::Load(address),
            (Opcode::Store, &[address, stored]) => View::Store(address, stored),
            (Opcode::Gep, [base, indices @ ..]) => View::Gep(pools.types[detail], *base, indices),
            (Opcode::ExtractValue, &[whole]) => View::ExtractValue(whole, &pools.paths[detail]),
            (Opcode::InsertValue, &[whole, part]) => View::InsertValue(whole, &pools.paths[detail], part),
            (Opcode::Jump, _) => View::Jump(target(0)),
            (Opcode::Br, &[condition]) => View::Branch(condition, target(0), target(1)),
            (Opcode::Switch, [scrutinee, cases @ ..]) => {
                let numbers = cases.iter().filter_map(|&case| self.as_int(case));
                View::Switch(*scrutinee, target(0), numbers.zip((1..=cases.len()).map(target)).collect())
            }
            (Opcode::Ret, result) => View::Ret(result.first().copied()),
            (Opcode::Unreachable, _) => View::Unreachable,
            (_, args) => match self.shape(data.op).map(|shape| shape.role) {
                Some(Role::Foreign { tag, .. }) => View::Opaque(tag, args),
                Some(Role::Alloca { element }) if args.is_empty() => View::StackSlot(element),
                _ => View::Llvm,
            },
        }
    }
}
