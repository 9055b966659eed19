//! Stand-ins for definitions, so that a module can be compiled for a few of its functions.

use super::Printed;
use crate::collections::HashSet;
use crate::llvm::index::{GlobalEntry, Index};
use crate::llvm::lexer::{Kind, Lexer, Token};
use crate::llvm::spelling::{key, one_of};

const LOCAL: &str = "private internal";
const LINKAGES: &str = "available_externally linkonce linkonce_odr weak weak_odr external";
/// What may follow the attributes of a definition and is of no use to its callers.
const TRAILERS: &str = "section partition gc prefix prologue personality";

/// The least text that can take the place of each definition. A function whose blocks have their
/// addresses taken has none.
pub(in crate::llvm) fn stand_ins(index: &Index) -> Vec<Option<Printed>> {
    let text = index.text;
    let is_alias = |token: Token| token.kind == Kind::Word && one_of!("alias ifunc", &text[token.span()]);
    let tokens = |entry: &GlobalEntry| Lexer::tokens(text, entry.span.clone());
    let aliases = index.globals.values().filter(|entry| entry.body.is_none() && tokens(entry).take(16).any(is_alias));
    let aliased: HashSet<_> =
        aliases.flat_map(tokens).filter(|token| token.kind == Kind::Global).map(|token| key(text, token)).collect();
    let stand_in = |&position: &usize| {
        let entry = &index.globals[position];
        let brace = entry.body.filter(|_| entry.taken.is_empty())?;
        let declared = (!aliased.contains(&key(text, entry.name))).then(|| declaration(text, entry, brace)).flatten();
        let stub = || [&text[entry.span.start as usize..brace as usize], b"{ unreachable }"].concat();
        Some(Printed { text: String::from_utf8(declared.unwrap_or_else(stub)).ok()?, ..Printed::default() })
    };
    index.definitions.iter().map(stand_in).collect()
}

/// A definition as a declaration, unless it is in a comdat, whose other members may need it.
fn declaration(text: &[u8], entry: &GlobalEntry, brace: u32) -> Option<Vec<u8>> {
    let mut lexer = Lexer::new(text, entry.span.start);
    lexer.bump();
    let is_local = one_of!(LOCAL, lexer.word());
    if is_local || one_of!(LINKAGES, lexer.word()) {
        lexer.bump();
    }
    let keywords: &[u8] = if lexer.eat_word("dso_local") || is_local { b"declare dso_local " } else { b"declare " };
    let mut end = brace;
    for token in Lexer::tokens(text, entry.name.end..brace) {
        match (token.kind, &text[token.span()]) {
            (Kind::Word, b"comdat") => return None,
            (Kind::Word, word) if !one_of!(TRAILERS, word) => {}
            (Kind::Word | Kind::Meta, _) => end = end.min(token.start),
            _ => {}
        }
    }
    Some([keywords, &text[lexer.token.start as usize..end as usize]].concat())
}
