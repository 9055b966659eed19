//! Builds a function from Rust, without text.

mod checks;
mod control;
mod values;

use std::panic::Location as Caller;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

pub use self::values::OpaqueOp;
use super::{
    Attributes, Block, BlockData, Flags, Function, Location, Modes, Op, Opcode, Promises, Target, Traits, Type, Value,
    ValueData, VerifyError, verify,
};
use crate::collections::{HashMap, IndexMap};
use crate::llvm::spell_name;

type Call = &'static Caller<'static>;

/// The first misuse of a [`Builder`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{call}: {cause}")]
pub struct BuildError {
    /// What is wrong, in words.
    pub cause: String,
    /// The call of the builder that is at fault, in your source.
    pub call: &'static Caller<'static>,
}

/// Builds a [`Function`], one instruction at a time.
///
/// No method fails or panics. The builder remembers the first misuse, and [`Builder::finish`] returns it with
/// the line of your code that caused it. Values and blocks are plain numbers, and mean nothing to another builder.
///
/// ```
/// use phisat::ir::{BinaryOp, Builder, Type, View};
///
/// let mut b = Builder::new("f", Type::int(32));
/// let x = b.param(Type::int(32));
/// let seven = b.int(Type::int(32), 7);
/// let sum = b.binary(BinaryOp::Add, x, seven);
/// let back = b.binary(BinaryOp::Sub, sum, x);
/// b.ret(Some(back));
///
/// let func = phisat::optimize(b.finish()?)?;
/// assert_eq!(func.view(func.terminator(func.entry())), View::Ret(Some(seven)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Builder {
    func: Function,
    current: Block,
    location: Location,
    /// What goes before the instructions of each block: its phis, or the entry block's stack slots.
    heads: SecondaryMap<Block, Vec<Value>>,
    /// The input of each phi from each block. The edges may come later.
    inputs: IndexMap<(Value, Block), (Value, Call)>,
    /// How deeply each type that has been found valid nests.
    depths: HashMap<Type, u32>,
    value_calls: SecondaryMap<Value, Option<Call>>,
    block_calls: Vec<Call>,
    error: Option<BuildError>,
}

impl Builder {
    /// Starts a function for a generic 64-bit machine. Instructions go into its entry block at first.
    #[track_caller]
    pub fn new(name: &str, result: Type) -> Builder {
        Builder::for_target(name, result, Arc::default())
    }

    /// Starts a function for a machine, such as one from [`Target::for_triple`].
    #[track_caller]
    pub fn for_target(name: &str, result: Type, target: Arc<Target>) -> Builder {
        let fault = checks::target_fault(&target);
        let mut func = Function::new(&spell_name(name), result, if fault.is_some() { Arc::default() } else { target });
        let entry = func.blocks.push(BlockData::default());
        func.layout.push(entry);
        let mut builder = Builder {
            func,
            current: entry,
            location: Location::None,
            heads: SecondaryMap::new(),
            inputs: IndexMap::default(),
            depths: HashMap::default(),
            value_calls: SecondaryMap::new(),
            block_calls: vec![Caller::caller()],
            error: None,
        };
        if let Some(fault) = fault {
            builder.fail(fault);
        }
        if !result.is_void() {
            builder.check_type(result);
        }
        builder
    }

    /// Sets the function's attributes, such as [`Modes::NO_TABLES`] if your IR has no constant arrays.
    pub fn set_modes(&mut self, modes: Modes) {
        self.func.modes = modes;
    }

    /// Adds a parameter that is never undef or poison.
    #[track_caller]
    pub fn param(&mut self, ty: Type) -> Value {
        self.param_with(ty, Attributes { promises: Promises::NOUNDEF, ..Attributes::default() })
    }

    /// Adds a parameter of which just this is known.
    #[track_caller]
    pub fn param_with(&mut self, ty: Type, attributes: Attributes) -> Value {
        self.check_type(ty);
        self.check_attributes(ty, attributes);
        let param = self.make(ValueData::new(Op::new(Opcode::Param, self.func.params.len()), ty, &[]));
        self.func.params.push((param, attributes));
        param
    }

    /// The block where the function starts. Nothing may branch to it.
    pub fn entry(&self) -> Block {
        self.func.entry()
    }

    /// Adds an empty block at the end of the function.
    #[track_caller]
    pub fn block(&mut self) -> Block {
        let block = self.func.blocks.push(BlockData::default());
        self.func.layout.push(block);
        self.block_calls.push(Caller::caller());
        block
    }

    /// Lets further instructions go at the end of a block.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        if self.check_block(block) {
            self.current = block;
        }
    }

    /// The block that instructions go into.
    pub fn current(&self) -> Block {
        self.current
    }

    /// The type of a value; `void` for an instruction without a result.
    pub fn type_of(&self, value: Value) -> Type {
        self.func.values.get(value).map_or(Type::void(), |data| data.ty)
    }

    /// Gives further instructions a number of yours, such as a source line, as their [`Location::Node`].
    /// Copies keep it, and new instructions take it from those that they replace.
    pub fn set_location(&mut self, number: u32) {
        self.location = Location::Node(number);
    }

    /// Lets an instruction promise something, such as [`Flags::NSW`]. It is poison where that does not hold.
    #[track_caller]
    pub fn set_flags(&mut self, inst: Value, flags: Flags) {
        if !self.check_value(inst) {
            return;
        }
        let code = self.func.code(inst);
        let flags = if flags.contains(Flags::INBOUNDS) { flags | Flags::NUSW } else { flags };
        match code.flags().contains(flags) {
            true => self.func[inst].flags = flags,
            false => self.fail(format!("`{}` cannot have the flags {flags:?}", code.name())),
        }
    }

    /// Names a parameter or an instruction in the function's text. Names need not differ.
    #[track_caller]
    pub fn name_value(&mut self, value: Value, name: &str) {
        if self.check_value(value) && !self.func.code(value).is(Traits::CONSTANT) {
            self.func[value].name = Some(spell_name(name).into()).filter(|_| !name.is_empty());
        }
    }

    /// Names a block in the function's text. Names need not differ.
    #[track_caller]
    pub fn name_block(&mut self, block: Block, name: &str) {
        if self.check_block(block) {
            self.func[block].name = Some(spell_name(name).into()).filter(|_| !name.is_empty());
        }
    }

    /// The function, which has passed the [verifier](verify), or else the first misuse.
    pub fn finish(mut self) -> Result<Function, BuildError> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        if let Some(open) = self.func.blocks.keys().find(|&block| !self.is_ended(block)) {
            let call = self.block_calls[open.as_u32() as usize];
            return Err(BuildError { cause: format!("{} has no terminator", self.describe(open)), call });
        }
        for (block, head) in self.heads.iter() {
            if !head.is_empty() {
                self.func[block].insts.splice(..0, head.iter().copied());
            }
        }
        self.complete_phis()?;
        verify(&self.func).map_err(|error| self.blame(error))?;
        Ok(self.func)
    }

    fn blame(&self, VerifyError { mut cause, instruction, operand }: VerifyError) -> BuildError {
        if let Some(call) = operand.and_then(|operand| self.value_calls[operand]) {
            cause += &format!("; that operand was made at {call}");
        }
        BuildError { cause, call: instruction.and_then(|inst| self.value_calls[inst]).unwrap_or(self.block_calls[0]) }
    }

    #[track_caller]
    fn fail(&mut self, cause: impl Into<String>) {
        if self.error.is_none() {
            self.error = Some(BuildError { cause: cause.into(), call: Caller::caller() });
        }
    }

    /// A block, as messages call it.
    fn describe(&self, block: Block) -> String {
        self.func[block].name.map_or_else(|| format!("the block {block}"), |name| format!("the block `{name}`"))
    }

    fn is_ended(&self, block: Block) -> bool {
        self.func[block].insts.last().is_some_and(|&last| self.func.code(last).is(Traits::TERMINATOR))
    }

    /// Adds a value that stands in no block yet.
    #[track_caller]
    fn make(&mut self, data: ValueData) -> Value {
        for &arg in &data.args {
            self.check_value(arg);
        }
        let value = self.func.values.push(data);
        self.value_calls[value] = Some(Caller::caller());
        value
    }

    /// Adds an instruction at the end of the current block.
    #[track_caller]
    fn append(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        let block = self.current;
        if self.is_ended(block) {
            self.fail(format!("{} has ended already; call `switch_to` first", self.describe(block)));
        }
        let inst = self.make(ValueData { block, location: self.location, ..ValueData::new(op, ty, args) });
        self.func[block].insts.push(inst);
        inst
    }

    /// Adds an instruction before all that have been appended to a block.
    #[track_caller]
    fn prepend(&mut self, block: Block, op: impl Into<Op>, ty: Type) -> Value {
        let inst = self.make(ValueData { block, location: self.location, ..ValueData::new(op, ty, &[]) });
        self.heads[block].push(inst);
        inst
    }
}
