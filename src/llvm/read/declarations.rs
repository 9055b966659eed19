//! Global variables, aliases and the headers of functions.

use std::ops::Range;
use std::sync::Arc;

use super::attributes::Parameter;
use super::contents::MAX_CONTENTS;
use super::{Cache, FunctionAttributes, Parser};
use crate::ir::{Byte, Global, Modes, Symbol, Type};
use crate::llvm::Result;
use crate::llvm::index::{GlobalEntry, Index};
use crate::llvm::lexer::{Kind, Lexer, Token};
use crate::llvm::spelling::{Key, key, one_of, spell};

/// The keywords between `@name =` and `global` that say nothing of use.
const PREFIXES: &str =
    "available_externally dso_preemptable default protected dllexport unnamed_addr local_unnamed_addr";

/// Two threads share the reading of this many globals or more.
const MIN_SHARED: usize = 1024;

/// What the top level says about a global.
#[derive(Default)]
pub(in crate::llvm) struct Declared {
    /// With its `@`.
    pub spelling: Box<str>,
    alias: bool,
    may_be_null: bool,
    dynamic_address: bool,
    constant: bool,
    size: Option<u64>,
    align_log2: u8,
    contents: Option<Arc<[Byte]>>,
    pub(super) header: Option<Box<Header>>,
}

impl Declared {
    /// The facts about the global, whose pointers are in this address space.
    pub(super) fn global(&self, name: Symbol, space: u32) -> Global {
        let Declared { alias, may_be_null, dynamic_address, constant, size, align_log2, .. } = *self;
        let non_null = !alias && !may_be_null && space == 0;
        Global {
            name,
            distinct: !alias,
            non_null,
            dynamic_address,
            constant,
            size,
            align_log2,
            contents: self.contents.clone(),
        }
    }
}

/// All of a function but its body.
pub(super) struct Header {
    pub result: (Type, Parameter),
    pub params: Vec<(Type, Parameter, Option<Token>)>,
    pub variadic: bool,
    pub attributes: FunctionAttributes,
    pub has_personality: bool,
    /// Its `!dbg` node.
    pub scope: Option<Range<u32>>,
    pub end: u32,
}

/// Reads the named types and the globals that the scan found.
pub(in crate::llvm) fn declarations(index: &mut Index) -> Result<()> {
    let mut cache = Cache::default();
    let mut parser = Parser::new(index, &mut cache, 0);
    for entry in index.types.values() {
        parser.named_type(entry.name)?;
    }
    for offset in index.named_metadata.iter().copied().chain(index.nodes.naming_the_next(index.text)) {
        parser.seek(offset);
        parser.eat_word("distinct");
        parser.skip_metadata()?;
    }
    let read = |parser: &mut Parser, part: Range<usize>| -> Result<Vec<Declared>> {
        let read_one =
            |(name, entry): (&Key, _)| Ok(Declared { spelling: spell("@", name).into(), ..parser.declaration(entry)? });
        index.globals.as_slice()[part].iter().map(read_one).collect()
    };
    let (all, half) = (index.globals.len(), index.globals.len() / 2);
    let (first, second) = match all < MIN_SHARED {
        true => (read(&mut parser, 0..all), Ok(Vec::new())),
        false => rayon::join(
            || read(&mut parser, 0..half),
            || read(&mut Parser::new(index, &mut Cache::default(), 0), half..all),
        ),
    };
    for (entry, declared) in index.globals.values_mut().zip(first?.into_iter().chain(second?)) {
        entry.declared = declared;
    }
    Ok(())
}

impl Parser<'_, '_> {
    fn declaration(&mut self, entry: &GlobalEntry) -> Result<Declared> {
        self.seek(entry.span.start);
        let declared = if self.bump().kind == Kind::Global { self.variable()? } else { self.header(entry)? };
        match entry.body {
            Some(brace) if self.token.start != brace => Err(self.expected("`{`")),
            Some(_) => Ok(declared),
            None => self.expect_end(entry.span.end).map(|()| declared),
        }
    }

    fn variable(&mut self) -> Result<Declared> {
        self.expect_sign(b'=')?;
        let mut declared = Declared::default();
        let (mut external, mut replaceable, mut is_bound, mut is_filled_later) = (false, false, false, false);
        let keyword = loop {
            match self.word() {
                keyword @ (b"global" | b"constant" | b"alias" | b"ifunc") => break keyword,
                b"external" => external = true,
                b"extern_weak" => (external, declared.may_be_null) = (true, true),
                b"weak" | b"linkonce" | b"common" | b"appending" => replaceable = true,
                b"private" | b"internal" | b"dso_local" | b"hidden" | b"linkonce_odr" | b"weak_odr" => is_bound = true,
                b"externally_initialized" => is_filled_later = true,
                b"thread_local" | b"dllimport" => declared.dynamic_address = true,
                word if word == b"addrspace" || one_of!(PREFIXES, word) => {}
                _ => return Err(self.expected("`global`, `constant`, `alias` or `ifunc`")),
            }
            self.bump();
            if self.at_sign(b'(') {
                self.skip_brackets()?;
            }
        };
        self.bump();
        declared.constant = keyword == b"constant";
        declared.alias = matches!(keyword, b"alias" | b"ifunc");
        let ty = self.any_type()?;
        if declared.alias {
            self.expect_sign(b',')?;
            if !matches!(self.word(), b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr") {
                self.ty()?;
            }
        } else if !external && !replaceable {
            declared.size = self.index.target.size_of(ty);
        }
        if declared.alias {
            self.skip_constant()?;
        } else if !external {
            let start = self.lexer;
            self.check_constant(ty)?;
            let is_final = declared.constant && is_bound && !is_filled_later;
            if let Some(size) = declared.size.filter(|&size| is_final && size <= MAX_CONTENTS) {
                let mut bytes = vec![Byte::Unknown; size as usize];
                self.lexer = start;
                self.contents(ty, &mut bytes)?;
                declared.contents = Some(bytes.into());
            }
        }
        while self.eat_sign(b',') {
            if self.at(Kind::Meta) {
                declared.may_be_null |= self.spelling(self.token) == b"!absolute_symbol";
                self.bump();
                self.skip_metadata()?;
            } else if self.eat_word("align") {
                declared.align_log2 = self.alignment()?;
            } else {
                self.expect(Kind::Word, "a property of the global")?;
                if !self.eat(Kind::String) && self.at_sign(b'(') {
                    self.skip_brackets()?;
                }
            }
        }
        if matches!(self.token.kind, Kind::Group | Kind::String) {
            FunctionAttributes::default().read(&mut self.lexer, &self.index.groups)?;
        }
        Ok(declared)
    }

    fn header(&mut self, entry: &GlobalEntry) -> Result<Declared> {
        while self.eat(Kind::Meta) {
            self.skip_metadata()?;
        }
        let result = self.parameter_attributes()?;
        let mut header = Header {
            result: (self.result_type()?, result),
            params: Vec::new(),
            variadic: false,
            attributes: FunctionAttributes::default(),
            has_personality: false,
            scope: None,
            end: 0,
        };
        self.expect(Kind::Global, "the name of the function")?;
        self.expect_sign(b'(')?;
        self.list(b')', |parser| {
            header.variadic = parser.eat(Kind::Dots);
            if !header.variadic {
                let (ty, parameter) = (parser.ty()?, parser.parameter_attributes()?);
                header.params.push((ty, parameter, parser.at(Kind::Local).then(|| parser.bump())));
            }
            Ok(())
        })?;
        loop {
            header.attributes.read(&mut self.lexer, &self.index.groups)?;
            if self.at(Kind::Meta) && entry.body.is_some() {
                let kind = self.bump();
                let node = self.skip_metadata()?;
                if self.spelling(kind) == b"!dbg" {
                    header.scope = Some(node);
                }
            } else if self.eat_word("section") || self.eat_word("partition") || self.eat_word("gc") {
                self.expect(Kind::String, "a string")?;
            } else if self.eat_word("align") {
                self.alignment()?;
            } else if self.eat_word("prefix") || self.eat_word("prologue") {
                self.ty()?;
                self.skip_constant()?;
            } else if self.eat_word("personality") {
                header.has_personality = true;
                header.attributes.modes.set(Modes::ASYNC_EXCEPTIONS, self.personality()?);
            } else {
                break;
            }
        }
        header.end = self.previous_end;
        let header = Some(Box::new(header));
        Ok(Declared {
            may_be_null: result.extern_weak,
            dynamic_address: result.imported,
            header,
            ..Declared::default()
        })
    }

    /// Reads a personality, and returns whether it catches hardware faults.
    fn personality(&mut self) -> Result<bool> {
        self.ty()?;
        let start = self.token.start;
        self.skip_constant()?;
        let mut tokens = Lexer::tokens(self.text, start..self.previous_end);
        let routine = tokens.find(|token| token.kind == Kind::Global).map(|token| key(self.text, token));
        let has_flag = || memchr::memmem::find(self.text, b"!\"eh-asynch\"").is_some();
        Ok(matches!(routine.as_deref(), Some(b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4"))
            || *self.index.catches_faults.get_or_init(has_flag))
    }
}
