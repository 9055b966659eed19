//! The one serial pass that splits a module into its entities.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem};

use super::index::{GlobalEntry, Index, NamedType};
use super::lexer::{Kind, Lexer, Token, decimal};
use super::read::{self, Declared};
use super::spelling::{block_addresses, key, one_of};
use super::{BOM, MAX_INPUT_BYTES, Result, data_layout};
use crate::Diagnostic;

/// Finds the entities of a module and reads all but the function bodies and the metadata.
pub(super) fn scan(text: &[u8]) -> Result<Index<'_>> {
    refuse_other_formats(text)?;
    let start = if text.starts_with(BOM) { BOM.len() as u32 } else { 0 };
    let mut scanner = Scanner {
        lexer: Lexer::new(text, start),
        index: Index { text, ..Index::default() },
        layout: None,
        triple: None,
        addresses: Vec::new(),
        code_end: start,
        next_brace: Next::default(),
        next_comment: Next::default(),
        next_address: Next::default(),
        next_order: Next::default(),
    };
    while !scanner.lexer.at(Kind::End) {
        scanner.entity()?;
    }

    let Scanner { lexer, mut index, layout, triple, addresses, code_end, .. } = scanner;
    let (mut target, spaces) = data_layout::target(&lexer, layout, triple)?;
    target.typed_pointers = has_typed_pointers(text, start..code_end);
    (index.target, index.spaces) = (Arc::new(target), spaces);
    for (function, label) in addresses {
        let found = index.globals.get_full_mut(&key(text, function)).filter(|(.., entry)| entry.body.is_some());
        let (position, _, entry) = found.ok_or_else(|| lexer.error(function, "the function {} is not defined"))?;
        entry.taken.push(label);
        index.block_addresses.push((position, label));
    }
    read::declarations(&mut index)?;
    Ok(index)
}

fn refuse_other_formats(text: &[u8]) -> Result<()> {
    let (cause, help) = match text {
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            ("this is LLVM bitcode, not text", "convert it with `llvm-dis`")
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            ("this file is encoded as UTF-16", "save it as UTF-8")
        }
        [0x7F, b'E', b'L', b'F', ..] => ("this is an object file, not LLVM IR", "compile with `-S -emit-llvm`"),
        _ if text.len() > MAX_INPUT_BYTES => ("this module is larger than 2 GiB", "split it with `llvm-split`"),
        _ => return Ok(()),
    };
    Err(Diagnostic::new("", 0..0, cause).with_help(help))
}

/// Whether new pointers must be spelled `T*`. Every version of LLVM reads that spelling, so it also
/// serves a module without pointers that nothing shows to be newer than LLVM 14.
fn has_typed_pointers(text: &[u8], code: Range<u32>) -> bool {
    const NEWER: &str = "memory nocallback nneg disjoint samesign range splat nofpclass";
    let (mut starred, mut newer) = (false, false);
    for token in Lexer::tokens(text, code) {
        match (token.kind, &text[token.span()]) {
            (Kind::Word, b"ptr") => return false,
            (Kind::Sign(b'*'), _) => starred = true,
            (Kind::Word, word) if !starred => newer |= one_of!(NEWER, word),
            (Kind::Record, _) => return false,
            _ => {}
        }
    }
    starred || !newer
}

/// The next place of something rare, so that the text is searched for it only once.
#[derive(Default)]
struct Next(Option<usize>);

impl Next {
    #[inline]
    fn from(&mut self, text: &[u8], offset: usize, find: impl FnOnce(&[u8]) -> Option<usize>) -> usize {
        let known = self.0.filter(|&place| place >= offset);
        *self.0.insert(known.unwrap_or_else(|| find(&text[offset..]).map_or(text.len(), |found| offset + found)))
    }
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    index: Index<'a>,
    layout: Option<Token>,
    triple: Option<Token>,
    addresses: Vec<(Token, Token)>,
    /// Where the last entity that is not metadata ends.
    code_end: u32,
    next_brace: Next,
    next_comment: Next,
    next_address: Next,
    next_order: Next,
}

impl Scanner<'_> {
    fn entity(&mut self) -> Result<()> {
        let first = self.lexer.token;
        if !self.at_entity() {
            return Err(self.lexer.expected("a top-level entity such as `define`, `declare` or `@name =`"));
        }
        self.lexer.bump();
        if first.kind != Kind::Word {
            self.lexer.expect_sign(b'=')?;
        }
        match (first.kind, self.lexer.spelling(first)) {
            (Kind::Node, _) => self.node(first)?,
            (Kind::Meta, _) => {
                self.index.named_metadata.push(self.lexer.token.start);
                self.metadata()?;
            }
            (Kind::Summary, _) => self.skip_entity()?,
            (Kind::Local, _) => self.named_type(first)?,
            (Kind::Global, _) => {
                self.skip_entity()?;
                self.add_global(first, first, None)?;
            }
            (Kind::Comdat, _) => {
                self.lexer.expect_word("comdat")?;
                self.lexer.expect(Kind::Word, "a selection kind")?;
            }
            (_, b"define" | b"declare") => self.function(first)?,
            (_, b"attributes") => self.attribute_group()?,
            (_, b"target") if self.lexer.eat_word("triple") => self.triple = Some(self.assigned_string()?),
            (_, b"target") => {
                self.lexer.expect_word("datalayout")?;
                self.layout = Some(self.assigned_string()?);
            }
            (_, b"source_filename") => _ = self.assigned_string()?,
            (_, b"module") => {
                self.lexer.expect_word("asm")?;
                self.lexer.expect(Kind::String, "a string")?;
            }
            _ => self.skip_entity()?,
        }
        if !matches!(first.kind, Kind::Node | Kind::Meta | Kind::Summary) {
            self.code_end = self.lexer.previous_end;
        }
        self.note_references(first.start..self.lexer.previous_end)
    }

    fn at_entity(&self) -> bool {
        match self.lexer.token.kind {
            Kind::Word => match self.lexer.word() {
                b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
                b"target" => self.lexer.peek() != b'(',
                word => word.starts_with(b"uselistorder"),
            },
            Kind::Global | Kind::Local | Kind::Node | Kind::Meta | Kind::Comdat | Kind::Summary => {
                self.lexer.peek() == b'='
            }
            _ => false,
        }
    }

    /// Goes to the start of the next entity.
    fn skip_entity(&mut self) -> Result<()> {
        while !self.lexer.at(Kind::End) && !self.at_entity() {
            if self.lexer.at(Kind::Bad) {
                return Err(self.lexer.expected("LLVM IR"));
            }
            self.lexer.bump();
        }
        Ok(())
    }

    fn assigned_string(&mut self) -> Result<Token> {
        self.lexer.expect_sign(b'=')?;
        self.lexer.expect(Kind::String, "a string")
    }

    fn named_type(&mut self, name: Token) -> Result<()> {
        self.lexer.expect_word("type")?;
        let start = self.lexer.token.start;
        self.skip_entity()?;
        let entry = NamedType { name, body: start..self.lexer.previous_end, resolved: OnceLock::new() };
        match self.index.types.insert(key(self.lexer.text, name), entry) {
            Some(_) => Err(self.lexer.error(name, "the type {} is defined twice")),
            None => Ok(()),
        }
    }

    fn attribute_group(&mut self) -> Result<()> {
        let name = self.lexer.expect(Kind::Group, "a number such as `#0`")?;
        let number =
            decimal(&self.lexer.spelling(name)[1..]).ok_or_else(|| self.lexer.error(name, "{} is too large"))?;
        self.lexer.expect_sign(b'=')?;
        self.lexer.expect_sign(b'{')?;
        self.index.groups.entry(number).or_default().read_group(&mut self.lexer)?;
        self.lexer.expect_sign(b'}')
    }

    fn add_global(&mut self, first: Token, name: Token, body: Option<u32>) -> Result<()> {
        let span = first.start..self.lexer.previous_end;
        let entry = GlobalEntry { name, span, body, taken: Vec::new(), declared: Declared::default() };
        let (position, earlier) = self.index.globals.insert_full(key(self.lexer.text, name), entry);
        self.index.definitions.extend(body.map(|_| position));
        earlier.map_or(Ok(()), |_| Err(self.lexer.error(name, "{} is defined twice")))
    }

    fn function(&mut self, keyword: Token) -> Result<()> {
        while !matches!(self.lexer.token.kind, Kind::Global | Kind::End | Kind::Bad) && !self.at_entity() {
            self.lexer.bump();
        }
        let name = self.lexer.expect(Kind::Global, "the name of the function")?;
        if self.lexer.spelling(keyword) == b"declare" {
            self.skip_entity()?;
            return self.add_global(keyword, name, None);
        }
        // Prefix and prologue data may have braces too. The body is what the next entity follows.
        let mut has_data = false;
        loop {
            if matches!(self.lexer.token.kind, Kind::End | Kind::Bad) || self.at_entity() {
                return Err(self.lexer.expected("`{` and the body of the function"));
            } else if self.lexer.eat_sign(b'!') && self.lexer.at_sign(b'{') || self.lexer.at_sign(b'(') {
                self.lexer.skip_brackets()?;
            } else if self.lexer.at_sign(b'{') {
                let brace = self.lexer.token;
                self.skip_body(name)?;
                if !has_data || self.lexer.at(Kind::End) || self.at_entity() {
                    return self.add_global(keyword, name, Some(brace.start));
                }
            } else {
                has_data |= matches!(self.lexer.word(), b"prefix" | b"prologue");
                self.lexer.bump();
            }
        }
    }

    /// Passes the braces that open here, looking only at braces, strings and comments.
    fn skip_body(&mut self, function: Token) -> Result<()> {
        let text = self.lexer.text;
        let (mut offset, mut depth) = (self.lexer.token.end as usize, 1usize);
        while depth > 0 {
            let rare = self.next_brace.from(text, offset, |rest| memchr2(b'{', b'/', rest));
            offset = memchr3(b'}', b'"', b';', &text[offset..rare]).map_or(rare, |found| offset + found);
            let length = match &text[offset..] {
                [b'"', rest @ ..] => memchr(b'"', rest).map(|length| length + 2),
                [b';', rest @ ..] => memchr2(b'\n', b'\r', rest).map(|length| length + 2),
                [b'/', b'*', rest @ ..] => memmem::find(rest, b"*/").map(|length| length + 4),
                [sign, ..] => {
                    depth = depth + usize::from(*sign == b'{') - usize::from(*sign == b'}');
                    Some(1)
                }
                [] => None,
            };
            offset += length.ok_or_else(|| {
                let help = "a `}` or a `\"` is missing, or the file is truncated";
                self.lexer.error(function, "the body of {} never ends").with_help(help)
            })?;
        }
        self.lexer = Lexer::new(text, offset as u32);
        Ok(())
    }

    /// Indexes the node named `name`, and those on the lines after it.
    fn node(&mut self, mut name: Token) -> Result<()> {
        let text = self.lexer.text;
        let mut content = self.lexer.token.start;
        loop {
            let number = decimal(&text[name.span()][1..]).ok_or_else(|| self.lexer.error(name, "{} is too large"))?;
            if !self.index.nodes.insert(number, content) {
                return Err(self.lexer.error(name, "{} is defined twice"));
            }
            let Some(next) = self.node_on_next_line(content as usize) else { break };
            (name, content) = (next, next.end + 3);
        }
        self.lexer = Lexer::new(text, content);
        self.metadata()
    }

    /// The name in `!N = ` at the start of the next line, if the rest of this line is plainly one node.
    fn node_on_next_line(&mut self, start: usize) -> Option<Token> {
        let text = self.lexer.text;
        let end = start + memchr3(b'\n', b'=', b'@', &text[start..])?;
        let [b'\n', b'!', rest @ ..] = &text[end..] else { return None };
        let digits = rest.iter().position(|byte| !byte.is_ascii_digit()).filter(|&digits| digits > 0)?;
        let plain = rest[digits..].starts_with(b" = ")
            && matches!(text[start..end], [.., b')' | b'}'] | [.., b')' | b'}', b'\r'])
            && memchr_iter(b'"', &text[start..end]).count().is_multiple_of(2)
            && self.next_comment.from(text, start, |rest| memmem::find(rest, b"/*")) > end;
        plain.then_some(Token { kind: Kind::Node, start: end as u32 + 1, end: (end + 2 + digits) as u32 })
    }

    fn metadata(&mut self) -> Result<()> {
        self.lexer.eat_word("distinct");
        if !self.lexer.eat(Kind::Meta) && !self.lexer.eat_sign(b'!') {
            return Err(self.lexer.expected("a metadata node"));
        }
        self.lexer.skip_brackets()
    }

    /// Notes what in an entity must change when a function does.
    fn note_references(&mut self, span: Range<u32>) -> Result<()> {
        let (text, start, end) = (self.lexer.text, span.start as usize, span.end as usize);
        if self.next_address.from(text, start, |rest| memmem::find(rest, b"blockaddress")) < end {
            self.addresses.extend(block_addresses(text, span.clone()));
        }
        if self.next_order.from(text, start, |rest| memmem::find(rest, b"uselistorder")) < end {
            let mut lexer = Lexer::new(text, span.start);
            while lexer.token.start < span.end {
                let start = lexer.token.start;
                if read::skip_use_list_order(&mut lexer)? {
                    self.index.use_list_orders.push(start..lexer.previous_end);
                } else {
                    lexer.bump();
                }
            }
        }
        Ok(())
    }
}
