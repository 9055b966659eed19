//! Metadata: attachments and debug records.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::body::Body;
use super::constants::integer;
use super::locals::Local;
use super::{Parser, tbaa};
use crate::ir::{Attachment, DebugRecord, Hole, Location, Meaning, Opcode, Symbol, Value, ValueData, mask};
use crate::llvm::Result;
use crate::llvm::index::Index;
use crate::llvm::lexer::{Kind, Lexer, decimal};
use crate::llvm::spelling::{normalize, one_of, tidy};

/// The kinds of attachment that make no result poison.
const HARMLESS: &str = "tbaa tbaa.struct alias.scope noalias noalias.addrspace annotation prof unpredictable \
    nontemporal srcloc llvm.loop llvm.access.group llvm.mem.parallel_loop_access nosanitize make.implicit irr_loop \
    callees callsite memprof pcsections callee_type alloc_token inline_history";

/// An operand of a tuple `!{...}`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field<'a> {
    Node(u32),
    /// With its quotes.
    String(&'a [u8]),
    Int {
        bits: u32,
        value: u128,
    },
}

/// The fields of the node at `offset`, if it is a tuple of nodes, strings and integers, or names one.
pub(super) fn tuple<'a>(index: &Index<'a>, offset: u32) -> Option<SmallVec<[Field<'a>; 4]>> {
    let mut lexer = Lexer::new(index.text, offset);
    if lexer.at(Kind::Node) {
        lexer = Lexer::new(index.text, index.nodes.get(decimal(&lexer.spelling(lexer.token)[1..])?)?);
    }
    lexer.eat_word("distinct");
    (lexer.eat_sign(b'!') && lexer.eat_sign(b'{')).then_some(())?;
    let mut fields = SmallVec::new();
    while !lexer.at_sign(b'}') {
        let first = lexer.bump();
        let second = lexer.spelling(lexer.token);
        fields.push(match (first.kind, lexer.spelling(first)) {
            (Kind::Node, [_, digits @ ..]) => Field::Node(decimal(digits)?),
            (Kind::Sign(b'!'), _) if lexer.eat(Kind::String) => Field::String(second),
            (Kind::Word, [b'i', digits @ ..]) if lexer.eat(Kind::Int) => {
                let bits = decimal(digits).filter(|bits| (1..=128).contains(bits))?;
                Field::Int { bits, value: integer(second) & mask(bits) }
            }
            _ => return None,
        });
        lexer.eat_sign(b',');
    }
    Some(fields)
}

fn branch_weights(index: &Index, offset: u32) -> Option<Vec<u32>> {
    let fields = tuple(index, offset)?;
    let weights = match &fields[..] {
        [Field::String(b"\"branch_weights\""), Field::String(_), weights @ ..] => weights,
        [Field::String(b"\"branch_weights\""), weights @ ..] => weights,
        _ => return None,
    };
    weights
        .iter()
        .map(|field| if let Field::Int { value, .. } = *field { value.try_into().ok() } else { None })
        .collect()
}

/// The smallest range that covers all those of a `!range`, unless that is every value.
fn covering_range(index: &Index, offset: u32) -> Option<(u128, u128)> {
    let fields = tuple(index, offset)?;
    let &Field::Int { bits, .. } = fields.first()? else { return None };
    let pairs = fields.chunks(2).map(|pair| match *pair {
        [Field::Int { value: low, .. }, Field::Int { value: high, .. }] if low != high => Some((low, high)),
        _ => None,
    });
    let mut ranges = pairs.collect::<Option<Vec<_>>>()?;
    // LLVM requires them to be disjoint, so what is left out is the widest gap between neighbours.
    ranges.sort_unstable();
    let around = ranges.iter().zip(ranges.iter().cycle().skip(1)).map(|(range, next)| (next.0, range.1));
    around.max_by_key(|&(low, high)| low.wrapping_sub(high) & mask(bits)).filter(|(low, high)| low != high)
}

impl Parser<'_, '_> {
    pub(super) fn at_metadata(&self) -> bool {
        matches!(self.token.kind, Kind::Node | Kind::Meta | Kind::Sign(b'!'))
    }

    /// Passes a node or a metadata string, and returns where it stands.
    #[inline]
    pub(super) fn skip_metadata(&mut self) -> Result<Range<u32>> {
        if !self.at_metadata() {
            return Err(self.expected("a metadata node"));
        }
        let first = self.bump();
        if first.kind == Kind::Node {
            self.index.node(self, first)?;
        } else if first.kind == Kind::Meta || !self.eat(Kind::String) {
            self.checked_brackets()?;
        }
        Ok(first.start..self.previous_end)
    }

    /// The spelling of the node that stands in `span`.
    pub(super) fn node_symbol(&mut self, span: Range<u32>) -> Symbol {
        let text = self.text;
        let spelling = &text[span.start as usize..span.end as usize];
        *self.cache.nodes.entry(spelling).or_insert_with(|| normalize(text, span, &[]).text.into())
    }

    /// The number of an attachment in the cache.
    fn attachment(&mut self, start: u32, kind: &[u8], node: Range<u32>) -> u32 {
        let spelling = self.since(start);
        if let Some(&known) = self.cache.attachment_ids.get(spelling) {
            return known;
        }
        let meaning = match kind {
            b"tbaa" if let Some(tag) = tbaa::access_tag(self.index, node.start) => Meaning::Access(Arc::new(tag)),
            b"range" if let Some((low, high)) = covering_range(self.index, node.start) => Meaning::Range(low, high),
            b"nonnull" => Meaning::NonNull,
            b"noundef" => Meaning::NoUndef,
            b"invariant.load" => Meaning::Invariant,
            b"DIAssignID" | b"heapallocsite" => Meaning::Debug,
            _ if one_of!(HARMLESS, kind) => Meaning::Harmless,
            _ => Meaning::Unknown,
        };
        let attachment =
            Attachment { kind: Symbol::new(String::from_utf8_lossy(kind)), node: self.node_symbol(node), meaning };
        let id = self.cache.attachments.len() as u32;
        self.cache.attachments.push(attachment);
        self.cache.attachment_ids.insert(spelling, id);
        id
    }
}

impl Body<'_, '_> {
    /// Reads the attachments of an instruction, whose edges exist by now.
    pub(super) fn attachments(&mut self, inst: &mut ValueData) -> Result<()> {
        let mut ids = SmallVec::<[u32; 4]>::new();
        let block = self.block;
        while self.eat_sign(b',') {
            let token = self.expect(Kind::Meta, "a metadata attachment")?;
            let kind = &self.spelling(token)[1..];
            if kind == b"dbg" && self.at(Kind::Node) {
                let node = self.bump();
                inst.location = Location::Node(self.index.node(self, node)?.0);
                continue;
            }
            let node = self.skip_metadata()?;
            let exits = self.inst.labels.len();
            match kind {
                b"dbg" => inst.location = Location::Inline(self.node_symbol(node)),
                b"llvm.loop" if exits > 0 => {
                    let id = Some(self.node_symbol(node));
                    self.func.blocks[block].exits.iter().for_each(|&edge| self.func.edges[edge].loop_id = id);
                }
                b"prof"
                    if matches!(inst.op.code, Opcode::Br | Opcode::Switch | Opcode::Invoke)
                        && let Some(weights) = branch_weights(self.index, node.start)
                        && weights.len() == exits =>
                {
                    self.func[block].weights = weights;
                    self.func[block].weights_node = Some(self.node_symbol(node));
                }
                _ => ids.push(self.attachment(token.start, kind, node)),
            }
        }
        if !ids.is_empty() {
            let (known, pool) = (&self.parser.cache.attachments, &mut self.func.pools.attachments);
            inst.attachments = *self.attachment_lists.entry(ids).or_insert_with_key(|ids| {
                pool.insert_full(ids.iter().map(|&id| known[id as usize].clone()).collect()).0 as u32
            });
        }
        Ok(())
    }

    /// Reads a debug record or a call of `llvm.dbg.*`, if one stands here.
    #[inline]
    pub(super) fn debug_record(&mut self) -> Result<bool> {
        let start = self.token.start;
        if !self.eat(Kind::Record) && !self.eat_debug_callee() {
            return Ok(false);
        }
        self.inst.holes.clear();
        self.expect_sign(b'(')?;
        let mut first = true;
        while self.next_item(b')', &mut first)? {
            self.eat_word("metadata");
            if self.spelling(self.token) == b"!DIArgList" {
                self.bump();
                self.expect_sign(b'(')?;
                let mut first = true;
                while self.next_item(b')', &mut first)? {
                    self.described_value()?;
                }
            } else if self.at_metadata() {
                self.skip_metadata()?;
            } else {
                self.described_value()?;
            }
        }
        if self.text[start as usize] != b'#' {
            super::FunctionAttributes::default().read(&mut self.parser.lexer, &self.parser.index.groups)?;
            while self.eat_sign(b',') {
                self.expect(Kind::Meta, "a metadata attachment")?;
                self.skip_metadata()?;
            }
        }
        let template = Arc::new(tidy(self.text, start..self.previous_end, &self.inst.holes));
        self.func.debug_records.push(DebugRecord { before: Value::from_u32(0), template, args: SmallVec::new() });
        Ok(true)
    }

    #[inline]
    fn eat_debug_callee(&mut self) -> bool {
        if !matches!(self.word(), b"call" | b"tail") {
            return false;
        }
        let mut ahead = self.lexer;
        while ahead.eat(Kind::Word) {}
        if ahead.at_sign(b'(') && ahead.text[..ahead.previous_end as usize].ends_with(b"addrspace") {
            let _ = ahead.skip_brackets();
            ahead.eat_word("void");
        }
        let kind = ahead.spelling(ahead.token).strip_prefix(b"@llvm.dbg.");
        let found = matches!(kind, Some(b"value" | b"declare" | b"assign" | b"label" | b"addr"));
        if found {
            self.lexer = ahead.ahead();
        }
        found
    }

    fn described_value(&mut self) -> Result<()> {
        let ty = self.ty()?;
        if !self.at(Kind::Local) {
            return self.skip_constant();
        }
        let token = self.bump();
        self.inst.holes.push((token.start..token.end, Hole::Operand(self.inst.holes.len() as u32)));
        self.described.push((token, ty));
        Ok(())
    }

    /// Gives the debug records their values.
    pub(super) fn resolve_described(&mut self) -> Result<()> {
        let mut described = std::mem::take(&mut self.described).into_iter();
        for record in 0..self.func.debug_records.len() {
            for (token, ty) in described.by_ref().take(self.func.debug_records[record].template.holes.len()) {
                let Some(Local::Value(value)) = self.resolve(token)? else {
                    return Err(self.error(token, "the value {} is not defined"));
                };
                if self.func[value].ty != ty {
                    return Err(self.wrong_type(token, self.func[value].ty, ty));
                }
                self.func.debug_records[record].args.push(value);
            }
        }
        Ok(())
    }
}
