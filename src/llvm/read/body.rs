//! Function bodies: blocks, edges and the inputs of phis.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::ReservedValue;
use smallvec::SmallVec;

use super::attributes::Parameter;
use super::declarations::Header;
use super::locals::{Local, Locals, Name};
use super::{Cache, Parser, skip_use_list_order};
use crate::Diagnostic;
use crate::collections::HashMap;
use crate::ir::{self, Args, Block, Edge, Flags, Function, Hole, Modes, Op, Opcode, Traits, Type, Value, ValueData};
use crate::llvm::Result;
use crate::llvm::index::{GlobalEntry, Index};
use crate::llvm::lexer::{Kind, Lexer, Token};
use crate::llvm::spelling::tidy;
use crate::llvm::write::push_number;

/// What has been read of the current instruction.
#[derive(Default)]
pub(super) struct Instruction {
    /// The offset of its keyword.
    pub start: u32,
    pub args: Args,
    pub labels: Vec<Block>,
    /// Where the operands and labels stand, in case it is kept as text.
    pub holes: Vec<(Range<u32>, Hole)>,
    /// The attributes of the arguments of a call.
    pub arguments: Vec<(Type, Parameter)>,
    pub flags: Flags,
    pub align_log2: u8,
    /// Whether it has a keyword that the IR cannot express.
    pub unmodelled: bool,
}

/// One `[ value, label ]` of a phi.
pub(super) struct Incoming {
    pub value: Value,
    pub from: Block,
    pub label: Token,
}

/// A parser with the function that it builds.
pub(super) struct Body<'m, 'a> {
    pub parser: Parser<'m, 'a>,
    pub func: Function,
    pub has_personality: bool,
    pub block: Block,
    pub inst: Instruction,
    pub locals: Locals<'a>,
    /// Where the text of each instruction starts.
    pub places: SecondaryMap<Value, u32>,
    pub incoming: Vec<Incoming>,
    /// Each phi with its part of `incoming`.
    phis: Vec<(Value, Range<usize>)>,
    /// The values that the debug records name, one record after the other. They are looked up last,
    /// so that debug information has no bearing on the order of the arenas.
    pub described: Vec<(Token, Type)>,
    /// Indices in the pools, by the numbers that the cache gives attachments.
    pub attachment_lists: HashMap<SmallVec<[u32; 4]>, u32>,
    pub shape_key: Vec<u8>,
}

impl<'m, 'a> Deref for Body<'m, 'a> {
    type Target = Parser<'m, 'a>;
    fn deref(&self) -> &Parser<'m, 'a> {
        &self.parser
    }
}

impl DerefMut for Body<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.parser
    }
}

/// Reads and verifies the definition at this position among the globals.
pub(in crate::llvm) fn function<'a>(index: &Index<'a>, position: usize, cache: &mut Cache<'a>) -> Result<Function> {
    let entry = &index.globals[position];
    let (Some(header), Some(brace)) = (&entry.declared.header, entry.body) else {
        unreachable!("only definitions are read")
    };
    cache.generation += 1;
    cache.globals.resize_with(index.globals.len(), || None);
    let bytes = entry.span.end - brace;
    let mut func = Function::new(&entry.declared.spelling[1..], header.result.0, index.target.clone());
    func.values.reserve(bytes as usize / 48 + 8);
    func.blocks.reserve(bytes as usize / 256);
    func.layout.reserve(bytes as usize / 256);
    func.edges.reserve(bytes as usize / 192);
    let mut body = Body {
        parser: Parser::new(index, cache, brace + 1),
        func,
        has_personality: header.has_personality,
        block: Block::from_u32(0),
        inst: Instruction::default(),
        locals: Locals::new(bytes),
        places: SecondaryMap::with_capacity(bytes as usize / 48 + 8),
        incoming: Vec::new(),
        phis: Vec::new(),
        described: Vec::new(),
        attachment_lists: HashMap::default(),
        shape_key: Vec::new(),
    };
    body.signature(entry, header)?;
    body.blocks()?;
    body.check_all_defined()?;
    body.mark_taken_addresses(entry)?;
    body.resolve_described()?;
    body.connect_phis()?;
    ir::verify(&body.func).map_err(|error| body.locate(&error, entry))?;
    Ok(body.func)
}

impl Body<'_, '_> {
    fn signature(&mut self, entry: &GlobalEntry, header: &Header) -> Result<()> {
        self.func.modes = header.attributes.modes;
        self.func.result_attributes = header.result.1.attributes;
        self.func.scope = header.scope.clone().map(|node| self.node_symbol(node));
        let mut numbered = Vec::new();
        let mut count = 0;
        for (position, &(ty, parameter, name)) in header.params.iter().enumerate() {
            let data = ValueData::new(Op::new(Opcode::Param, position), ty, &[]);
            let value = self.define_value(name, name.unwrap_or(entry.name), data)?;
            self.func.params.push((value, parameter.inside()));
            self.freeze_if(parameter.swift_error);
            if self.func[value].name.is_none() {
                numbered.extend(name.map(|token| (token.start..token.end, Hole::Operand(count))));
                count += 1;
            }
        }
        // The printer counts unnamed values from 0, whatever numbers they had.
        let mut text = String::new();
        tidy(self.text, entry.span.start..header.end, &numbered).fill(&mut text, |text, hole| {
            let (Hole::Operand(number) | Hole::Label(number)) = hole;
            text.push('%');
            push_number(text, number.into());
        });
        self.func.header = Some(Arc::from(text));
        Ok(())
    }

    pub(super) fn freeze_if(&mut self, condition: bool) {
        if condition {
            self.func.modes |= Modes::FROZEN;
        }
    }

    fn blocks(&mut self) -> Result<()> {
        let mut insts = Vec::new();
        loop {
            self.block = self.define_block()?;
            loop {
                let anchored = self.func.debug_records.len();
                let inst = self.statement()?;
                for record in &mut self.func.debug_records[anchored..] {
                    record.before = inst;
                }
                insts.push(inst);
                if self.func.code(inst).is(Traits::TERMINATOR) {
                    break;
                }
            }
            self.func[self.block].insts = insts.clone();
            insts.clear();
            while skip_use_list_order(&mut self.lexer)? {}
            if self.at_sign(b'}') {
                return Ok(());
            }
        }
    }

    /// Reads an instruction and the debug records before it.
    #[inline]
    fn statement(&mut self) -> Result<Value> {
        while self.debug_record()? {}
        let first = self.token;
        let name = self.at(Kind::Local).then(|| self.bump());
        if name.is_some() {
            self.expect_sign(b'=')?;
        } else if matches!(first.kind, Kind::Label | Kind::Sign(b'}')) {
            let help = "a block ends with an instruction such as `br`, `ret` or `unreachable`";
            return Err(self.error(first, "the block before {} has no terminator").with_help(help));
        }
        self.inst.start = self.token.start;
        self.inst.labels.clear();
        self.inst.holes.clear();
        (self.inst.flags, self.inst.align_log2, self.inst.unmodelled) = (Flags::empty(), 0, false);
        let incoming = self.incoming.len();
        let (op, ty) = self.instruction()?;
        let Instruction { flags, align_log2, .. } = self.inst;
        let args = std::mem::take(&mut self.inst.args);
        let mut data = ValueData { args, flags, align_log2, block: self.block, ..ValueData::new(op, ty, &[]) };
        if op.code.is(Traits::TERMINATOR) {
            self.connect_exits();
        }
        if self.at_sign(b',') {
            self.attachments(&mut data)?;
        }
        let value = self.define_value(name, first, data)?;
        if op.code == Opcode::Phi {
            self.phis.push((value, incoming..self.incoming.len()));
        }
        Ok(value)
    }

    fn connect_exits(&mut self) {
        let (func, from) = (&mut self.func, self.block);
        for &to in &self.inst.labels {
            // An earlier label of this terminator has made the latest edge into its target.
            let known = func[to].preds.last().copied().filter(|&edge| func[edge].from == from);
            let edge = known.unwrap_or_else(|| func.connect(from, to));
            func[from].exits.push(edge);
        }
    }

    fn mark_taken_addresses(&mut self, entry: &GlobalEntry) -> Result<()> {
        for &label in &entry.taken {
            let Some(Local::Block(block)) = self.resolve(label)? else {
                return Err(self.error(label, &format!("{{}} is not a label of `{}`", entry.declared.spelling)));
            };
            self.func[block].address_taken = true;
            if let Name::Number(number) = self.name(label)? {
                self.func[block].name = Some(number.to_string().into());
            }
        }
        Ok(())
    }

    /// Orders the inputs of each phi by the edges into its block.
    fn connect_phis(&mut self) -> Result<()> {
        if self.phis.is_empty() {
            return Ok(());
        }
        let func = &self.func;
        let mut labels = SecondaryMap::<Block, usize>::with_capacity(func.blocks.len());
        func.blocks.values().flat_map(|block| &block.exits).for_each(|&edge| labels[func[edge].to] += 1);
        let mut edge_from = SecondaryMap::<Block, Option<Edge>>::with_capacity(func.blocks.len());
        for (phi, entries) in std::mem::take(&mut self.phis) {
            let (func, block) = (&self.func, self.func[phi].block);
            func[block].preds.iter().for_each(|&edge| edge_from[func[edge].from] = Some(edge));
            let mut args = Args::from_elem(Value::reserved_value(), func[block].preds.len());
            for entry in &self.incoming[entries.clone()] {
                let edge = edge_from[entry.from].filter(|&edge| func[edge].to == block);
                let edge = edge.ok_or_else(|| self.error(entry.label, "{} is not a predecessor of this block"))?;
                let earlier = std::mem::replace(&mut args[func[edge].index as usize], entry.value);
                if !earlier.is_reserved_value() && earlier != entry.value {
                    return Err(self.error(entry.label, "this phi has two different values for {}"));
                }
            }
            if let Some(missing) = args.iter().position(Value::is_reserved_value) {
                let branch = self.place(func.terminator(func[func[block].preds[missing]].from));
                let help = format!("the branch on line {} leads here", self.error(branch, "").line());
                return Err(self.error(self.place(phi), "this phi lacks a value for a predecessor").with_help(help));
            }
            if entries.len() != labels[block] {
                let message = format!("this phi has {} entries for {} branch targets", entries.len(), labels[block]);
                let help = "a predecessor needs one entry for each time that it names this block";
                return Err(self.error(self.place(phi), &message).with_help(help));
            }
            self.func[phi].args = args;
        }
        Ok(())
    }

    /// The first token of an instruction, or the first use of a value that is not yet defined.
    pub(super) fn place(&self, value: Value) -> Token {
        Lexer::new(self.text, self.places[value]).token
    }

    fn locate(&self, error: &ir::VerifyError, entry: &GlobalEntry) -> Diagnostic {
        let place = error.instruction.map_or(entry.name, |inst| self.place(inst));
        let diagnostic = Diagnostic::new(self.text, place.span(), error.cause.as_str());
        let Some(operand) = error.operand.filter(|&operand| self.places[operand] != 0) else { return diagnostic };
        let definition = self.error(self.place(operand), "{}");
        diagnostic.with_help(format!("the operand is {}, defined on line {}", definition.message(), definition.line()))
    }
}
