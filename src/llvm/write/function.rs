//! Headers, blocks and instructions.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;

use super::names::{Name, Names, spelling};
use super::{Printed, push_number};
use crate::collections::{HashMap, IndexSet};
use crate::ir::{
    Attributes, Block, DebugRecord, Edge, FLOAT_PREDICATES, Flags, Function, Hole, Location, Modes, Opcode, Predicate,
    Promises, Template, Traits, Type, Value, ValueData, signed,
};
use crate::llvm::lexer::{Kind, Lexer};
use crate::llvm::spelling::spell;

/// The keyword of each flag, in LLVM's order. One that stands for several comes before its parts.
pub(in crate::llvm) const FLAG_KEYWORDS: [(Flags, &str); 16] = [
    (Flags::INBOUNDS.union(Flags::NUSW), "inbounds"),
    (Flags::NUSW, "nusw"),
    (Flags::NUW, "nuw"),
    (Flags::NSW, "nsw"),
    (Flags::EXACT, "exact"),
    (Flags::DISJOINT, "disjoint"),
    (Flags::NNEG, "nneg"),
    (Flags::SAMESIGN, "samesign"),
    (Flags::FAST, "fast"),
    (Flags::REASSOC, "reassoc"),
    (Flags::NNAN, "nnan"),
    (Flags::NINF, "ninf"),
    (Flags::NSZ, "nsz"),
    (Flags::ARCP, "arcp"),
    (Flags::CONTRACT, "contract"),
    (Flags::AFN, "afn"),
];

/// The spelling of a function's name, which a builder may have left unquoted.
pub(super) fn name(func: &Function) -> String {
    let text = format!("@{}", func.name);
    let token = Lexer::new(text.as_bytes(), 0).token;
    let valid = token.kind == Kind::Global && token.end as usize == text.len();
    if valid { func.name.to_string() } else { spell("", func.name.as_str().as_bytes()) }
}

pub(super) struct Printer<'f> {
    pub func: &'f Function,
    pub names: Names,
    pub text: String,
    pub tables: String,
    pub table_names: HashMap<usize, String>,
    pub unused_names: &'f mut dyn Iterator<Item = String>,
    intrinsics: IndexSet<(Opcode, Type)>,
    /// How often each edge stands among the exits of its block.
    repeats: SecondaryMap<Edge, u32>,
}

impl<'f> Printer<'f> {
    /// A printer for anything but phis.
    pub fn blank(func: &'f Function, names: Names, unused_names: &'f mut dyn Iterator<Item = String>) -> Printer<'f> {
        let (text, tables, table_names, intrinsics, repeats) = Default::default();
        Printer { func, names, text, tables, table_names, unused_names, intrinsics, repeats }
    }

    pub fn new(func: &'f Function, names: Names, unused_names: &'f mut dyn Iterator<Item = String>) -> Printer<'f> {
        let mut repeats = SecondaryMap::with_capacity(func.edges.len());
        func.layout.iter().flat_map(|&block| &func[block].exits).for_each(|&edge| repeats[edge] += 1);
        Printer { repeats, ..Printer::blank(func, names, unused_names) }
    }

    /// Prints a function, whose tables take their names from `unused_names`.
    pub fn print(func: &'f Function, unused_names: &'f mut dyn Iterator<Item = String>) -> Printed {
        let mut printer = Printer::new(func, Names::new(func), unused_names);
        printer.text.reserve(256 + 56 * (func.instruction_count() + func.debug_records.len()));
        printer.header();
        printer.blocks();
        let Printer { text, tables, intrinsics, names, .. } = printer;
        Printed { text, tables, intrinsics: intrinsics.into_iter().collect(), renamed: names.renamed }
    }

    #[inline]
    pub fn separated<T: Copy>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, T)) {
        for (position, &item) in items.iter().enumerate() {
            if position > 0 {
                self.text += ", ";
            }
            print(self, item);
        }
    }

    pub fn header(&mut self) {
        let func = self.func;
        if let Some(header) = &func.header {
            return self.text += header;
        }
        self.text += "define";
        self.attributes(func.result_attributes, func.result);
        let _ = write!(self.text, " {} @{}(", func.result, name(func));
        self.separated(&func.params, |printer, (param, attributes)| {
            printer.text += func[param].ty.as_str();
            printer.attributes(attributes, func[param].ty);
            printer.text.push(' ');
            printer.value(param);
        });
        self.text.push(')');
        let modes = [
            (Modes::SMALL, " optsize"),
            (Modes::NULL_IS_VALID, " null_pointer_is_valid"),
            (Modes::STRICT_FP, " strictfp"),
            (Modes::NO_TABLES, " \"no-jump-tables\"=\"true\""),
            (Modes::MUST_PROGRESS, " mustprogress"),
        ];
        self.text.extend(modes.iter().filter(|(mode, _)| func.modes.contains(*mode)).map(|mode| mode.1));
    }

    fn attributes(&mut self, attributes: Attributes, ty: Type) {
        let Attributes { promises, dereferenceable, align_log2, range } = attributes;
        let keywords = [
            (Promises::NOUNDEF, " noundef"),
            (Promises::NONNULL, " nonnull"),
            (Promises::NOALIAS, " noalias"),
            (Promises::NOCAPTURE, " nocapture"),
        ];
        self.text.extend(keywords.iter().filter(|(promise, _)| promises.contains(*promise)).map(|keyword| keyword.1));
        self.text += match (promises.contains(Promises::NO_READ), promises.contains(Promises::NO_WRITE)) {
            (true, true) => " readnone",
            (true, false) => " writeonly",
            (false, true) => " readonly",
            (false, false) => "",
        };
        if align_log2 > 0 {
            let _ = write!(self.text, " align {}", 1u64 << align_log2);
        }
        if dereferenceable > 0 {
            let _ = write!(self.text, " dereferenceable({dereferenceable})");
        }
        if let Some(((low, high), bits)) = range.zip(ty.lane().bits()) {
            let _ = write!(self.text, " range({} {}, {})", ty.lane(), signed(low, bits), signed(high, bits));
        }
    }

    fn blocks(&mut self) {
        let func = self.func;
        // The records before each instruction, as a list linked through positions from 1.
        let mut first_record = SecondaryMap::<Value, u32>::new();
        let mut next_record = vec![0; func.debug_records.len()];
        for (position, record) in func.debug_records.iter().enumerate().rev() {
            next_record[position] = std::mem::replace(&mut first_record[record.before], position as u32 + 1);
        }
        let mut waiting: Vec<&DebugRecord> = Vec::new();
        self.text += " {";
        for (position, &block) in func.layout.iter().enumerate() {
            if position > 0 || !matches!(self.names.blocks[block], Name::Number(_)) {
                self.text += if position > 0 { "\n\n" } else { "\n" };
                self.block_name(block);
                self.text.push(':');
            }
            for &inst in &func[block].insts {
                let mut link = first_record[inst] as usize;
                while link > 0 {
                    waiting.push(&func.debug_records[link - 1]);
                    link = next_record[link - 1] as usize;
                }
                // Nothing may stand before a phi or a pad.
                if !waiting.is_empty() && func.code(inst) != Opcode::Phi && func.pad(block) != Some(inst) {
                    for record in waiting.drain(..) {
                        self.text += if record.template.text.starts_with('#') { "\n    " } else { "\n  " };
                        self.template(&record.template, 0, &record.args, &[]);
                    }
                }
                self.instruction(inst, block);
            }
            waiting.clear();
        }
        self.text += "\n}";
    }

    /// Prints a template from the byte `start` on.
    fn template(&mut self, template: &Template, mut start: usize, args: &[Value], exits: &[Edge]) {
        for &(offset, hole) in &template.holes {
            self.text += &template.text[start..offset as usize];
            start = offset as usize;
            match hole {
                Hole::Operand(index) if let Some(&arg) = args.get(index as usize) => self.value(arg),
                Hole::Label(index) if let Some(&edge) = exits.get(index as usize) => {
                    self.text.push('%');
                    self.block_name(self.func[edge].to);
                }
                _ => self.text += "<missing>",
            }
        }
        self.text += &template.text[start..];
    }

    /// Prints `before`, then the target of an exit.
    fn label(&mut self, before: &str, edge: Option<&Edge>) {
        self.text += before;
        self.text += "label %";
        match edge {
            Some(&edge) => self.block_name(self.func[edge].to),
            None => self.text += "<missing>",
        }
    }

    /// Prints a keyword and flags, each with a space after it.
    #[inline]
    pub fn keyword(&mut self, keyword: &str, mut flags: Flags) {
        self.text += keyword;
        self.text.push(' ');
        for (flag, keyword) in FLAG_KEYWORDS {
            if flags.is_empty() {
                break;
            } else if flags.contains(flag) {
                flags -= flag;
                self.text += keyword;
                self.text.push(' ');
            }
        }
    }

    pub fn instruction(&mut self, inst: Value, block: Block) {
        let data = &self.func[inst];
        self.text += "\n  ";
        if !data.ty.is_void() {
            self.value(inst);
            self.text += " = ";
        }
        let is_terminator = data.op.code.is(Traits::TERMINATOR);
        let exits = if is_terminator { &self.func[block].exits[..] } else { &[] };
        match self.func.shape(data.op) {
            Some(shape) if matches!(data.op.code, Opcode::Call | Opcode::Invoke) => {
                self.call(data, &shape.template, exits)
            }
            Some(shape) => self.template(&shape.template, 0, &data.args, exits),
            None if is_terminator => self.terminator(data, exits),
            None => self.operation(data, block),
        }
        self.attachments(inst, block, exits);
    }

    fn call(&mut self, data: &ValueData, template: &Template, exits: &[Edge]) {
        let marker = ["musttail ", "notail "].into_iter().find(|&marker| template.text.starts_with(marker));
        if data.op.code == Opcode::Call {
            self.text += marker.unwrap_or(if data.flags.contains(Flags::TAIL) { "tail " } else { "" });
        }
        self.keyword(data.op.code.name(), data.flags - Flags::TAIL);
        self.template(template, marker.map_or(0, str::len), &data.args, &[]);
        if data.op.code == Opcode::Invoke {
            self.label("\n          to ", exits.first());
            self.label(" unwind ", exits.get(1));
        }
    }

    fn terminator(&mut self, data: &ValueData, exits: &[Edge]) {
        match (data.op.code, &data.args[..]) {
            (Opcode::Jump, _) => self.label("br ", exits.first()),
            (Opcode::Ret, []) => self.text += "ret void",
            (Opcode::Unreachable, _) => self.text += "unreachable",
            (Opcode::CleanupRet, &[pad]) => {
                self.text += "cleanupret from ";
                self.value(pad);
                match exits.first() {
                    None => self.text += " unwind to caller",
                    exit => self.label(" unwind ", exit),
                }
            }
            (Opcode::Switch, &[scrutinee, ref cases @ ..]) => {
                self.text += "switch ";
                self.typed(scrutinee);
                self.label(", ", exits.first());
                self.text += " [";
                for (position, &case) in cases.iter().enumerate() {
                    self.text += "\n    ";
                    self.typed(case);
                    self.label(", ", exits.get(position + 1));
                }
                self.text += "\n  ]";
            }
            (code, args) => {
                self.keyword(code.name(), Flags::empty());
                self.separated(args, Printer::typed);
                exits.iter().for_each(|edge| self.label(", ", Some(edge)));
            }
        }
    }

    fn operation(&mut self, data: &ValueData, block: Block) {
        let (code, detail, pools) = (data.op.code, data.op.detail as usize, &self.func.pools);
        if matches!(code, Opcode::SMin | Opcode::SMax | Opcode::UMin | Opcode::UMax | Opcode::Abs) {
            self.intrinsics.insert((code, data.ty));
            let _ = write!(self.text, "call {0} @llvm.{1}.{0}(", data.ty, code.name());
            self.separated(&data.args, Printer::typed);
            return self.text += match (code, data.flags.contains(Flags::NSW)) {
                (Opcode::Abs, true) => ", i1 true)",
                (Opcode::Abs, false) => ", i1 false)",
                _ => ")",
            };
        }
        self.keyword(code.name(), data.flags);
        match code {
            Opcode::Phi => return self.phi(data, block),
            Opcode::ICmp => self.keyword(Predicate::ALL[detail].name(), Flags::empty()),
            Opcode::FCmp => self.keyword(FLOAT_PREDICATES[detail], Flags::empty()),
            Opcode::Load | Opcode::Gep => {
                self.text += if code == Opcode::Load { data.ty } else { pools.types[detail] }.as_str();
                self.text += ", ";
            }
            _ => {}
        }
        match data.args[..] {
            [address, value] if code == Opcode::Store => self.separated(&[value, address], Printer::typed),
            [left, right] if code.is(Traits::SPREADS) && code != Opcode::Gep => {
                self.typed(left);
                self.text += ", ";
                self.value(right);
            }
            _ => self.separated(&data.args, Printer::typed),
        }
        match code {
            Opcode::Load | Opcode::Store => {
                self.text += ", align ";
                push_number(&mut self.text, 1 << data.align_log2);
            }
            Opcode::ExtractValue | Opcode::InsertValue => {
                for &index in &pools.paths[detail] {
                    self.text += ", ";
                    push_number(&mut self.text, index.into());
                }
            }
            _ if code.is(Traits::CAST) => {
                self.text += " to ";
                self.text += data.ty.as_str();
            }
            _ => {}
        }
    }

    fn phi(&mut self, data: &ValueData, block: Block) {
        self.text += data.ty.as_str();
        let mut separator = " [ ";
        for (&edge, &input) in self.func[block].preds.iter().zip(&data.args) {
            for _ in 0..self.repeats[edge].max(1) {
                self.text += std::mem::replace(&mut separator, ", [ ");
                self.value(input);
                self.text += ", %";
                self.block_name(self.func[edge].from);
                self.text += " ]";
            }
        }
    }

    fn attachment(&mut self, kind: &str, node: &str) {
        self.text.extend([", !", kind, " ", node]);
    }

    fn attachments(&mut self, inst: Value, block: Block, exits: &[Edge]) {
        let func = self.func;
        match (func[inst].location, func.scope) {
            (Location::None, _) | (Location::Merged, None) => {}
            (Location::Node(number), _) => {
                self.text += ", !dbg !";
                push_number(&mut self.text, number.into());
            }
            (Location::Inline(node), _) => self.attachment("dbg", spelling(node)),
            (Location::Merged, Some(scope)) => {
                self.text.extend([", !dbg !DILocation(line: 0, scope: ", spelling(scope), ")"])
            }
        }
        let weights = &func[block].weights;
        let weighted = !exits.is_empty() && func.code(inst) != Opcode::Jump && weights.len() == exits.len();
        if func[inst].attachments != 0 {
            for attachment in func.attachments(inst) {
                let kind = spelling(attachment.kind);
                if kind != "prof" || !weighted && func.code(inst) != Opcode::Jump {
                    self.attachment(kind, spelling(attachment.node));
                }
            }
        }
        match func[block].weights_node {
            _ if !weighted => {}
            Some(node) => self.attachment("prof", spelling(node)),
            None => {
                self.attachment("prof", "!{!\"branch_weights\"");
                weights.iter().for_each(|&weight| _ = write!(self.text, ", i32 {}", weight as i32));
                self.text.push('}');
            }
        }
        if let Some(id) = exits.iter().find_map(|&edge| func[edge].loop_id) {
            self.attachment("llvm.loop", spelling(id));
        }
    }
}
