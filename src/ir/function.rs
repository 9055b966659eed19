//! Functions: arenas of values, blocks and edges.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use bitflags::bitflags;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::{
    Attachment, Attributes, DebugRecord, Effects, Flags, Global, Literal, Location, Op, Opcode, Promises, Shape,
    Symbol, Target, Traits, Type, TypeKind, mask,
};
use crate::collections::{HashMap, IndexSet};

/// A parameter, a constant or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A way from one block to another. The cases of a switch that share a target share one edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge(u32);
entity_impl!(Edge, "e");

/// The operands of an instruction.
pub type Args = SmallVec<[Value; 4]>;

/// What a [`Value`] is.
#[derive(Clone, Debug)]
pub struct ValueData {
    /// Its operation.
    pub op: Op,
    /// Its type; `void` for an instruction without a result.
    pub ty: Type,
    /// Its operands; see [`Op`].
    pub args: Args,
    /// Its flags.
    pub flags: Flags,
    /// The alignment of a load, a store or an alloca, as a power of two.
    pub align_log2: u8,
    /// The block of an instruction; the entry block for a leaf.
    pub block: Block,
    /// Its spelling without the `%`, quoted if need be; `None` if it is numbered.
    pub name: Option<Symbol>,
    /// Its source location.
    pub location: Location,
    /// Index in [`Pools::attachments`]; 0 is the empty list.
    pub attachments: u32,
}

impl ValueData {
    /// A value with no flags, name or metadata.
    pub fn new(op: impl Into<Op>, ty: Type, args: &[Value]) -> ValueData {
        ValueData {
            op: op.into(),
            ty,
            args: Args::from_slice(args),
            flags: Flags::empty(),
            align_log2: 0,
            block: Block(0),
            name: None,
            location: Location::None,
            attachments: 0,
        }
    }
}

/// What a [`Block`] holds.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Its instructions: phis first, the terminator last.
    pub insts: Vec<Value>,
    /// The edges that enter it, in the order of the inputs of its phis.
    pub preds: SmallVec<[Edge; 4]>,
    /// The edge for each label of its terminator; see [`Op`]. An edge may stand here many times.
    pub exits: SmallVec<[Edge; 4]>,
    /// The branch weight of each of `exits`, or nothing.
    pub weights: Vec<u32>,
    /// The `!prof` node that states `weights`; `None` once they have changed.
    pub weights_node: Option<Symbol>,
    /// Its spelling without the `%`; `None` if it is numbered and free to be renumbered.
    pub name: Option<Symbol>,
    /// Whether a `blockaddress` names it. Such a block keeps its `name`, which may be a number.
    pub address_taken: bool,
}

/// Where an [`Edge`] leads.
///
/// In a finished function at most one edge joins two blocks.
#[derive(Clone, Copy, Debug)]
pub struct EdgeData {
    /// The block that it leaves.
    pub from: Block,
    /// The block that it enters.
    pub to: Block,
    /// Its position in the `preds` of `to`.
    pub index: u32,
    /// The `!llvm.loop` node of the terminator that it leaves.
    pub loop_id: Option<Symbol>,
}

bitflags! {
    /// The attributes of a function that bear on its optimization.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modes: u16 {
        /// `optnone`, `naked`, an unsplit coroutine, or a body that cannot be printed again.
        const FROZEN = 1;
        /// `optsize` or `minsize`.
        const SMALL = 1 << 1;
        /// `null_pointer_is_valid`.
        const NULL_IS_VALID = 1 << 2;
        /// `strictfp`, or a denormal mode other than IEEE.
        const STRICT_FP = 1 << 3;
        /// Any `sanitize_*` attribute, or `optforfuzzing`.
        const SANITIZED = 1 << 4;
        /// `"no-jump-tables"="true"`.
        const NO_TABLES = 1 << 5;
        /// `mustprogress`.
        const MUST_PROGRESS = 1 << 6;
        /// Its personality catches hardware faults, so a `nounwind` callee may still unwind.
        const ASYNC_EXCEPTIONS = 1 << 7;
    }
}

/// The interned details of a function's operations; see [`Op`].
#[derive(Clone, Debug, Default)]
pub struct Pools {
    /// The bits of integer and float constants.
    pub numbers: IndexSet<u128>,
    /// The globals that it names.
    pub globals: IndexSet<Global>,
    /// The constants that are kept as text.
    pub literals: IndexSet<Literal>,
    /// The source element types of `getelementptr`s.
    pub types: IndexSet<Type>,
    /// The indices of `extractvalue`s and `insertvalue`s.
    pub paths: IndexSet<SmallVec<[u32; 2]>>,
    /// Calls and unmodelled instructions, without their operands.
    pub shapes: IndexSet<Arc<Shape>>,
    /// Lists of metadata; the first is empty.
    pub attachments: IndexSet<Vec<Attachment>>,
    /// The elements of each new constant array: constants of one type.
    pub tables: IndexSet<Vec<Value>>,
}

/// A function definition.
///
/// The arenas may hold values, blocks and edges that are no longer part of it: only what `layout`
/// reaches counts.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its spelling without the `@`.
    pub name: Symbol,
    /// Its text from `define` up to the opening brace, if it was read from text.
    pub header: Option<Arc<str>>,
    /// The spelling of its `!dbg` node.
    pub scope: Option<Symbol>,
    /// The machine that it is for.
    pub target: Arc<Target>,
    /// Its attributes.
    pub modes: Modes,
    /// Its result type.
    pub result: Type,
    /// The attributes of its result.
    pub result_attributes: Attributes,
    /// Its parameters.
    pub params: Vec<(Value, Attributes)>,
    /// Its blocks in the order of the text, the entry block first.
    pub layout: Vec<Block>,
    /// The arena of values.
    pub values: PrimaryMap<Value, ValueData>,
    /// The arena of blocks.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The arena of edges.
    pub edges: PrimaryMap<Edge, EdgeData>,
    /// The details of its operations.
    pub pools: Pools,
    /// Its debug records; those before one instruction stand in order.
    pub debug_records: Vec<DebugRecord>,
    constants: HashMap<(Op, Type), Value>,
}

macro_rules! index_arena {
    ($($key:ty => $arena:ident: $data:ty),*) => {$(
        impl Index<$key> for Function {
            type Output = $data;
            #[inline]
            fn index(&self, key: $key) -> &$data {
                &self.$arena[key]
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$arena[key]
            }
        }
    )*};
}

index_arena!(Value => values: ValueData, Block => blocks: BlockData, Edge => edges: EdgeData);

impl Function {
    /// A function without parameters or blocks.
    pub fn new(name: &str, result: Type, target: Arc<Target>) -> Function {
        let mut pools = Pools::default();
        pools.attachments.insert(Vec::new());
        Function {
            name: name.into(),
            header: None,
            scope: None,
            target,
            modes: Modes::empty(),
            result,
            result_attributes: Attributes::default(),
            params: Vec::new(),
            layout: Vec::new(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            edges: PrimaryMap::new(),
            pools,
            debug_records: Vec::new(),
            constants: HashMap::default(),
        }
    }

    /// The block where the function starts.
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// The number of instructions.
    pub fn instruction_count(&self) -> usize {
        self.layout.iter().map(|&block| self[block].insts.len()).sum()
    }

    /// Every instruction, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self[block].insts.iter().copied())
    }

    /// The opcode of a value.
    #[inline]
    pub fn code(&self, value: Value) -> Opcode {
        self[value].op.code
    }

    /// The last instruction of a block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        let insts = &self[block].insts;
        insts[insts.len() - 1]
    }

    /// The phis of a block.
    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[..insts.iter().take_while(|&&inst| self.code(inst) == Opcode::Phi).count()]
    }

    /// The instructions of a block between its phis and its terminator.
    pub fn body(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[self.phis(block).len()..insts.len() - 1]
    }

    /// The exception pad that opens a block.
    pub fn pad(&self, block: Block) -> Option<Value> {
        // While the function is optimized, a phi that has been replaced stays behind as a copy.
        let first = *self[block].insts.iter().find(|&&inst| !matches!(self.code(inst), Opcode::Phi | Opcode::Copy))?;
        matches!(self.code(first), Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchPad | Opcode::CatchSwitch)
            .then_some(first)
    }

    /// The input of a phi on an edge into its block.
    #[inline]
    pub fn input(&self, phi: Value, edge: Edge) -> Value {
        self[phi].args[self[edge].index as usize]
    }

    /// The one value for a constant.
    pub fn constant(&mut self, op: impl Into<Op>, ty: Type) -> Value {
        let op = op.into();
        *self.constants.entry((op, ty)).or_insert_with(|| self.values.push(ValueData::new(op, ty, &[])))
    }

    /// The integer constant with the low bits of `value`. The type must have [`Type::bits`].
    pub fn int(&mut self, ty: Type, value: u128) -> Value {
        let (index, _) = self.pools.numbers.insert_full(value & mask(ty.bits().unwrap_or(128)));
        self.constant(Op::new(Opcode::Int, index), ty)
    }

    /// The bits of an integer constant, zero-extended.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<u128> {
        let op = self[value].op;
        (op.code == Opcode::Int).then(|| self.pools.numbers[op.detail as usize])
    }

    /// The part of `ty` that an index of a `getelementptr`, other than its first, selects.
    pub fn indexed_type(&self, ty: Type, index: Value) -> Option<Type> {
        if !matches!(ty.kind(), super::TypeKind::Struct { .. }) {
            return ty.member(0);
        }
        let ValueData { op, ty: index_type, .. } = self[index];
        let field = match op.code {
            _ if index_type.lane() != Type::int(32) => return None,
            // All lanes of a vector of field numbers are equal, so the last will do.
            Opcode::Literal => match &*self.pools.literals.get_index(op.detail as usize)?.text {
                "zeroinitializer" => 0,
                text => text.trim_end_matches(['>', ')']).rsplit(' ').next()?.parse().ok()?,
            },
            _ => self.as_int(index)? as u64,
        };
        ty.member(field)
    }

    /// The shape of a call or an unmodelled instruction.
    #[inline]
    pub fn shape(&self, op: Op) -> Option<&Shape> {
        op.code.is(Traits::SHAPED).then(|| &*self.pools.shapes[op.detail as usize])
    }

    /// What an operation may do.
    #[inline]
    pub fn effects(&self, op: Op) -> Effects {
        match op.code {
            Opcode::Load => Effects::READS_ARGS | Effects::TRAPS,
            Opcode::Store => Effects::WRITES_ARGS | Effects::TRAPS,
            code if code.is(Traits::TRAPS) => Effects::TRAPS,
            _ => self.shape(op).map_or(Effects::empty(), |shape| shape.effects),
        }
    }

    /// Whether an operation's result depends on its operands alone. It may still trap.
    #[inline]
    pub fn is_pure(&self, op: Op) -> bool {
        op.code.is(Traits::PURE)
            || matches!(op.code, Opcode::Call | Opcode::Opaque) && Effects::TRAPS.contains(self.effects(op))
    }

    /// Whether every operand that may not vary passes a test: the fields that a `getelementptr`
    /// picks from structures, and those that a shape promises to be fixed. `int` gives the value
    /// of an operand that is an integer constant.
    pub fn fixed_operands_all(
        &self,
        op: Op,
        arity: usize,
        int: impl Fn(usize) -> Option<u128>,
        mut test: impl FnMut(usize) -> bool,
    ) -> bool {
        if op.code == Opcode::Gep {
            let descend = |ty: Type, index: usize| match ty.kind() {
                TypeKind::Struct { .. } => ty.member(int(index).filter(|_| test(index))? as u64),
                _ => ty.member(0),
            };
            return (2..arity).try_fold(self.pools.types[op.detail as usize], descend).is_some();
        }
        let operands = self.shape(op).map_or(&[][..], |shape| &shape.operands);
        operands.iter().enumerate().all(|(index, operand)| !operand.promises.contains(Promises::FIXED) || test(index))
    }

    /// The attachments of an instruction.
    pub fn attachments(&self, value: Value) -> &[Attachment] {
        &self.pools.attachments[self[value].attachments as usize]
    }

    /// Adds an edge to the `preds` of `to`. The caller extends that block's phis and the `exits`
    /// of `from`.
    pub fn connect(&mut self, from: Block, to: Block) -> Edge {
        let index = self[to].preds.len() as u32;
        let edge = self.edges.push(EdgeData { from, to, index, loop_id: None });
        self[to].preds.push(edge);
        edge
    }

    /// Removes an edge from the `preds` and the phis of its target. The last edge takes its place.
    pub fn disconnect(&mut self, edge: Edge) {
        let EdgeData { to, index, .. } = self[edge];
        self[to].preds.swap_remove(index as usize);
        if let Some(&moved) = self[to].preds.get(index as usize) {
            self[moved].index = index;
        }
        for position in 0..self.phis(to).len() {
            let phi = self[to].insts[position];
            self[phi].args.swap_remove(index as usize);
        }
    }
}
