//! Cost models: what one instruction costs.

/// A cost, in thousandths of the model's unit.
pub type Cost = i64;

/// The kinds of instruction that a cost model tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A parameter, a constant or a copy.
    Free,
    /// An addition or a subtraction of integers.
    Add,
    /// `and`, `or`, `xor`, or a select that does their work on conditions.
    Logic,
    /// A shift.
    Shift,
    /// A multiplication of integers.
    Multiply,
    /// A division or a remainder of integers.
    Divide,
    /// A minimum, a maximum or a magnitude.
    MinMax,
    /// A comparison of integers or pointers.
    Compare,
    /// A select.
    Select,
    /// Any operation on floats but a division.
    Float,
    /// A division or a remainder of floats.
    FloatDivide,
    /// A conversion to a narrower integer.
    Truncate,
    /// A conversion to a wider integer.
    Extend,
    /// A `bitcast`, or a conversion between a pointer and an integer.
    Reinterpret,
    /// An address at a constant distance from another.
    Offset,
    /// An address with variable indices.
    Index,
    /// An `extractvalue` or an `insertvalue`.
    Aggregate,
    /// A `freeze`.
    Freeze,
    /// A load.
    Load,
    /// A store.
    Store,
    /// A stack slot.
    Alloca,
    /// A call, an `invoke` or a `resume`.
    Call,
    /// An intrinsic that makes no code, such as a lifetime marker or an assumption.
    Marker,
    /// The start of an exception handler.
    Pad,
    /// An instruction that is not modelled.
    Other,
    /// A phi, without its inputs.
    Phi,
    /// One input of a phi, paid on its edge.
    PhiInput,
    /// A comparison's result kept as a value instead of being branched on or selected by at once.
    Flag,
    /// An unconditional branch.
    Jump,
    /// A conditional branch.
    Branch,
    /// A switch.
    Switch,
    /// A return.
    Return,
    /// An `unreachable`.
    Unreachable,
    /// A constant table; its `operands` are its bytes.
    Table,

    // The rest are extras; see `CostModel::has_extras`.
    /// A load or a store through a computed address, described by its offset and its variable indices.
    Displacement,
    /// Any other use of such an address or of a stack slot, which needs it in a register.
    Address,
    /// A variable index that is scaled by a power of two above 1.
    Scale,
    /// A variable index that is scaled by any other number.
    Stride,
    /// A use of a global's address, other than to call it.
    Symbol,
    /// A constant operand of a call or a select, or a null pointer that is not just compared with.
    Constant,
    /// An operand of 8 or 16 bits whose upper bits matter and that no load has extended.
    Narrow,
    /// Logic on conditions.
    Combine,
    /// A branch or a select on a condition that is neither a comparison nor such logic.
    Test,
    /// A branch or a select on a comparison from another block, described as that comparison.
    Retest,
    /// An edge from a block with several exits to one with phis.
    Split,
    /// An input of a phi that has other uses too.
    Copy,
    /// A value with several uses.
    Shared,
    /// A value that is used outside its block.
    Carried,
    /// A value that has to outlive a call.
    Saved,
    /// A use of a value beyond a call.
    Reload,
    /// An input of a phi that steps that phi, which makes it a counter that a code generator may reshape.
    Counter,
    /// A frozen address at a constant distance from another, which takes a register of its own.
    Pin,
    /// A copy or fill of memory whose length is no constant.
    Runtime,
    /// The jump table of a dense switch; its `operands` are its entries.
    JumpTable,
    /// In any other switch, a run of keys with one edge. It has an operand if it is more than one key.
    Cluster,
    /// The default of a switch, unless it is unreachable.
    Bound,
    /// A call that another block makes too, with the same code after it, so that a code generator can merge
    /// the two. Its `operands` are the arguments that are equal. Its price is a credit.
    Twin,
    /// Likewise any other instruction, if all its operands are equal.
    Echo,
    /// What the replacement of a value has to gain, for the doubt in all these prices.
    Change,
    /// What it has to gain besides, if it moves instructions up by more than one block.
    Hoist,
    /// What a change to the control flow has to gain.
    Reroute,
    /// What all the changes to a function have to gain.
    Margin,
}

/// An instruction as a cost model sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Its kind.
    pub operation: Operation,
    /// How many machine registers its widest operand or result fills; at least 1.
    pub words: u32,
    /// The arguments of a call, the cases of a switch, the variable indices of an address; for the
    /// rules for speed, the arms of a select that are comparisons, and the operand of an extension unless that comes extended.
    pub operands: u32,
    /// The width, as a signed number, of its widest constant operand; 0 without one.
    pub constant_bits: u32,
}

/// The cost of an instruction is `fixed`, plus `per_run` times how often it runs in one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Price {
    /// What it costs to exist.
    pub fixed: Cost,
    /// What it costs to run once.
    pub per_run: Cost,
}

impl Price {
    /// The cost at a frequency, where 1 is once a call.
    pub fn at(self, frequency: f32) -> Cost {
        self.fixed + (self.per_run as f32 * frequency) as Cost
    }
}

/// Prices instructions.
pub trait CostModel: Send + Sync {
    /// The price of one instruction.
    fn price(&self, instruction: Instruction) -> Price;

    /// Whether to ask for the operations from [`Operation::Displacement`] on. They are paid on top of the
    /// instructions, for what a code generator makes of their context, and take time to find.
    fn has_extras(&self) -> bool {
        false
    }

    /// Whether it prices the time that code takes, and not just the code.
    fn prices_time(&self) -> bool {
        self.price(Instruction { operation: Operation::Add, words: 1, operands: 0, constant_bits: 0 }).per_run > 0
    }

    /// The share of its cost that a function has to save for each time that its length doubles, from
    /// 16 to 1,024 instructions. Any change to a long function has its registers assigned anew.
    fn noise(&self) -> f32 {
        0.0
    }
}
