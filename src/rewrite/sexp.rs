//! The surface syntax of rule files: atoms and lists, with their positions.

use std::ops::Range;
use std::path::Path;

use crate::{Diagnostic, suggestion};

/// Lists may nest this deep, which bounds every recursion over a rule.
pub const MAX_DEPTH: usize = 32;

/// What stands on both sides of a piece of LLVM IR. Its own text may hold any other quote.
pub const QUOTE: char = '`';

/// A complaint about a stretch of a rule file, with what to do about it.
#[derive(Debug)]
pub struct Complaint {
    pub span: Range<usize>,
    pub message: String,
    pub help: String,
}

impl Complaint {
    pub fn new(span: &Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Complaint {
        Complaint { span: span.clone(), message: message.into(), help: help.into() }
    }

    /// Suggests the nearest of `choices` to a mistyped word instead, if one is near.
    pub fn suggest<'a>(self, word: &str, choices: impl IntoIterator<Item = &'a str>) -> Complaint {
        Complaint { help: suggestion(word, choices).unwrap_or(self.help), ..self }
    }

    pub fn locate(self, file: &Path, text: &str) -> Diagnostic {
        Diagnostic::new(text, self.span, self.message).in_file(file.display()).with_help(self.help)
    }
}

/// An atom, or a list if `atom` is empty.
#[derive(Clone, Debug)]
pub struct Sexp<'a> {
    pub atom: &'a str,
    pub items: Vec<Sexp<'a>>,
    /// Whether `...` follows it.
    pub repeated: bool,
    pub span: Range<usize>,
}

impl<'a> Sexp<'a> {
    pub fn is_list(&self) -> bool {
        self.atom.is_empty()
    }

    /// A copy with some atoms replaced.
    pub fn substitute(&self, replacements: &[(&str, &Sexp<'a>)]) -> Sexp<'a> {
        match replacements.iter().find(|(name, _)| *name == self.atom) {
            Some((_, replacement)) => Sexp { repeated: self.repeated, ..(*replacement).clone() },
            None => Sexp {
                items: self.items.iter().map(|item| item.substitute(replacements)).collect(),
                span: self.span.clone(),
                ..*self
            },
        }
    }
}

/// Reads all the expressions of a text. Of one that starts with the word `skimmed`, only the next item is read.
pub fn read<'a>(text: &'a str, skimmed: Option<&str>) -> Result<Vec<Sexp<'a>>, Complaint> {
    if text.contains('\0') {
        return Err(Complaint::new(&(0..0), "this is UTF-16 or binary", "save the file as UTF-8"));
    }
    let mut open: Vec<(usize, Vec<Sexp>)> = Vec::new();
    let mut items = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (start, rest) = (at, &text[at..]);
        at += first.len_utf8();
        match first {
            ';' => at = start + rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '(' if open.len() == MAX_DEPTH => {
                return Err(Complaint::new(
                    &(start..at),
                    format!("lists nest more than {MAX_DEPTH} deep"),
                    "split the rule in two",
                ));
            }
            '(' => open.push((start, std::mem::take(&mut items))),
            ')' => {
                let (start, outer) = open.pop().ok_or_else(|| {
                    Complaint::new(
                        &(start..at),
                        "this `)` closes nothing",
                        "remove it, or one that ends the rule too early",
                    )
                })?;
                let inner = std::mem::replace(&mut items, outer);
                items.push(Sexp { atom: "", items: inner, repeated: false, span: start..at });
            }
            QUOTE => {
                let unended =
                    || Complaint::new(&(start..at), "this quote is never closed", "end the LLVM IR with a backtick");
                at += text[at..].find(QUOTE).ok_or_else(unended)? + 1;
                items.push(Sexp { atom: &text[start..at], items: Vec::new(), repeated: false, span: start..at });
            }
            _ if is_blank(first) => {}
            _ => {
                at = start + rest.find(|c| is_blank(c) || matches!(c, '(' | ')' | ';' | QUOTE)).unwrap_or(rest.len());
                let word = &text[start..at];
                let stem = word.strip_suffix("...").or(word.strip_suffix('…'));
                let atom = stem.unwrap_or(word);
                if !atom.is_empty() {
                    items.push(Sexp { atom, items: Vec::new(), repeated: false, span: start..start + atom.len() });
                }
                if stem.is_some() {
                    let last = items.last_mut().filter(|last| !last.repeated);
                    last.ok_or_else(|| {
                        Complaint::new(
                            &(start..at),
                            "`...` has nothing to repeat",
                            "write it once, after an operand: `(phi ?B ?x...)`",
                        )
                    })?
                    .repeated = true;
                } else if open.len() == 1 && items.len() == 2 && Some(items[0].atom) == skimmed {
                    at += end_of_list(&text.as_bytes()[at..]).unwrap_or(0);
                }
            }
        }
    }
    match open.first() {
        Some(&(start, _)) => {
            Err(Complaint::new(&(start..start + 1), "this `(` is never closed", "add a `)` to this rule"))
        }
        None => Ok(items),
    }
}

/// Where the list that a text continues has its `)`.
fn end_of_list(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0usize);
    loop {
        match *text.get(at)? {
            b')' if depth == 0 => return Some(at),
            b')' => depth -= 1,
            b'(' => depth += 1,
            b';' => at += memchr::memchr2(b'\n', b'\r', &text[at..])?,
            byte if byte == QUOTE as u8 => at += 1 + memchr::memchr(byte, &text[at + 1..])?,
            _ => {}
        }
        at += 1;
    }
}

pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}
