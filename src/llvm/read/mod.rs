//! The reader: from tokens to types, declarations and functions.

mod attributes;
mod body;
mod calls;
mod constants;
mod contents;
mod declarations;
mod effects;
mod instructions;
mod intrinsics;
mod locals;
mod metadata;
mod opaque;
mod tbaa;
mod types;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub(super) use body::function;
pub(super) use declarations::{Declared, declarations};
pub(super) use effects::FunctionAttributes;

use super::Result;
use super::index::Index;
use super::lexer::{Kind, Lexer, Token, decimal};
use super::spelling::{Key, key, spell};
use crate::collections::HashMap;
use crate::ir::{Attachment, Shape, Symbol, Type, TypeKind};

/// What one thread has worked out about a module. It spares the locks of the global tables of
/// symbols and types, and never changes a result.
#[derive(Default)]
pub(super) struct Cache<'a> {
    names: HashMap<Key<'a>, Symbol>,
    nodes: HashMap<&'a [u8], Symbol>,
    types: HashMap<TypeKind, Type>,
    typed_pointers: HashMap<(Type, u32), Type>,
    /// By the text of an instruction without its operands.
    shapes: HashMap<Box<[u8]>, Pooled<Arc<Shape>>>,
    /// By the text of `!kind !node`.
    attachment_ids: HashMap<&'a [u8], u32>,
    attachments: Vec<Attachment>,
    /// By position in the index.
    globals: Vec<Option<Pooled<Symbol>>>,
    /// Counts the functions read.
    generation: u32,
    keeps_numbers: bool,
}

impl Cache<'_> {
    /// A cache for reading functions whose numbered values and blocks are named by their numbers.
    pub(super) fn keeping_numbers() -> Self {
        Cache { keeps_numbers: true, ..Cache::default() }
    }
}

/// A cached item, with its index in the pools of the function that used it last.
struct Pooled<T> {
    item: T,
    generation: u32,
    index: u32,
}

/// A lexer that knows the names of its module.
struct Parser<'m, 'a> {
    lexer: Lexer<'a>,
    index: &'m Index<'a>,
    cache: &'m mut Cache<'a>,
    nesting: types::Nesting,
}

impl<'a> Deref for Parser<'_, 'a> {
    type Target = Lexer<'a>;
    fn deref(&self) -> &Lexer<'a> {
        &self.lexer
    }
}

impl<'a> DerefMut for Parser<'_, 'a> {
    fn deref_mut(&mut self) -> &mut Lexer<'a> {
        &mut self.lexer
    }
}

impl<'m, 'a> Parser<'m, 'a> {
    fn new(index: &'m Index<'a>, cache: &'m mut Cache<'a>, offset: u32) -> Parser<'m, 'a> {
        Parser { lexer: Lexer::new(index.text, offset), index, cache, nesting: types::Nesting::default() }
    }

    fn seek(&mut self, offset: u32) {
        self.lexer = Lexer::new(self.text, offset);
    }

    /// Fails unless the entity that ends at `end` has been read up to there.
    fn expect_end(&self, end: u32) -> Result<()> {
        if self.token.start >= end { Ok(()) } else { Err(self.expected("a top-level entity")) }
    }

    /// The spelling of a local name.
    fn symbol(&mut self, name: Key<'a>) -> Symbol {
        *self.cache.names.entry(name).or_insert_with_key(|name| spell("", name).into())
    }

    /// Passes items that commas separate, and then `closer`.
    fn list(&mut self, closer: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut first = true;
        while self.next_item(closer, &mut first)? {
            item(self)?;
        }
        Ok(())
    }

    /// Goes to the next item of a list, or else past its `closer`.
    #[inline]
    fn next_item(&mut self, closer: u8, first: &mut bool) -> Result<bool> {
        if self.eat_sign(closer) {
            Ok(false)
        } else if std::mem::take(first) || self.eat_sign(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", closer as char)))
        }
    }
}

impl Index<'_> {
    /// The position of a global; `None` for an intrinsic, which needs no declaration.
    fn global(&self, lexer: &Lexer, name: Token) -> Result<Option<usize>> {
        let key = key(self.text, name);
        match self.globals.get_index_of(&key) {
            None if !key.starts_with(b"llvm.") => Err(lexer.error(name, "{} is neither defined nor declared")),
            position => Ok(position),
        }
    }

    /// The number of the metadata node `!N`, and the offset of its content.
    #[inline]
    fn node(&self, lexer: &Lexer, name: Token) -> Result<(u32, u32)> {
        let found = decimal(&lexer.spelling(name)[1..]).and_then(|number| Some((number, self.nodes.get(number)?)));
        found.ok_or_else(|| lexer.error(name, "the metadata node {} is not defined"))
    }
}

/// Passes a `uselistorder` directive, if one starts here.
pub(super) fn skip_use_list_order(lexer: &mut Lexer) -> Result<bool> {
    if !lexer.word().starts_with(b"uselistorder") {
        return Ok(false);
    }
    lexer.bump();
    // The directive ends with the only braces that hold bare numbers.
    while !(lexer.at_sign(b'{') && lexer.peek().is_ascii_digit()) {
        if matches!(lexer.token.kind, Kind::End | Kind::Bad | Kind::Sign(b'=')) {
            return Err(lexer.expected("a list of indices"));
        }
        lexer.bump();
    }
    lexer.skip_brackets().map(|()| true)
}
