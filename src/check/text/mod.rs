//! The checker's own reading of what a [`Function`](crate::ir::Function) keeps as text or leaves in its module.
//!
//! The optimizer may overlook a promise and stay correct. A checker that overlooks one gives wrong verdicts, so here
//! every word is either understood or set aside as unknown.

mod attributes;
mod constants;
mod signature;

use std::hash::{BuildHasher, Hash};

pub(super) use attributes::{Behaviour, Memory, Promise};
pub(super) use constants::{Constant, Definition};
use rustc_hash::FxBuildHasher;
pub(super) use signature::Signature;

use crate::collections::HashMap;

/// What surrounds the functions of a module: globals, declarations, attribute groups, types and metadata.
#[derive(Debug, Default)]
pub struct Context<'a> {
    /// By name, sigil included: what follows the `=`, or a function's header.
    entities: HashMap<&'a str, &'a str>,
    bodies: HashMap<&'a str, &'a str>,
}

impl<'a> Context<'a> {
    /// Indexes the text of a module that [`llvm`](crate::llvm) accepts.
    pub fn new(text: &'a str) -> Context<'a> {
        let items: Vec<&str> = items(text).collect();
        let starts = |at: usize| match items[at] {
            "define" | "declare" | "attributes" | "target" | "source_filename" | "module" | "uselistorder" => true,
            item => item.starts_with(['@', '%', '!', '$', '^']) && items.get(at + 1) == Some(&"="),
        };
        let bounds: Vec<usize> = (0..items.len()).filter(|&at| starts(at)).chain([items.len()]).collect();
        let mut context = Context::default();
        for entity in bounds.windows(2).map(|pair| &items[pair[0]..pair[1]]) {
            let function = entity.iter().find(|item| item.starts_with('@'));
            let (name, rest) = match (entity, function) {
                (["define", header @ .., body], Some(name)) => {
                    context.bodies.insert(name, body);
                    (name, header)
                }
                (["declare", header @ ..], Some(name)) => (name, header),
                (["attributes", name, "=", rest @ ..] | [name, "=", rest @ ..], _) => (name, rest),
                _ => continue,
            };
            if let (Some(first), Some(last)) = (rest.first(), rest.last()) {
                let offset = |item: &str| item.as_ptr().addr() - text.as_ptr().addr();
                context.entities.insert(name, &text[offset(first)..offset(last) + last.len()]);
            }
        }
        context
    }

    /// Whether everything outside the bodies of functions is spelled the same in `other`, which may hold more.
    pub fn is_kept_in(&self, other: &Context) -> bool {
        self.entities.iter().all(|(name, text)| {
            other.get(name).is_some_and(|theirs| theirs == *text || unlabelled(text).eq(unlabelled(theirs)))
        })
    }

    /// The text between and including the braces of a function, by its name with the `@`.
    pub fn body(&self, name: &str) -> Option<&'a str> {
        self.bodies.get(name).copied()
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.entities.get(name).copied()
    }

    /// The operands of a metadata tuple, given by its number or spelled out.
    pub(super) fn tuple<'b>(&self, node: &'b str) -> Option<Vec<Vec<&'b str>>>
    where
        'a: 'b,
    {
        items(self.get(node).unwrap_or(node)).find(|item| item.starts_with('{')).map(fields)
    }

    /// A number for some text and the metadata that it leads to, whatever the numbers of those nodes.
    pub(super) fn fingerprint(&self, text: &str) -> u64 {
        let (mut nodes, mut words) = (vec![text], Vec::new());
        let mut numbers = HashMap::default();
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            next += 1;
            for word in tokens(node) {
                match self.get(word).filter(|_| word.starts_with('!')) {
                    Some(text) if nodes.len() < 256 || numbers.contains_key(word) => {
                        let number = *numbers.entry(word).or_insert_with(|| (nodes.len(), nodes.push(text)).0);
                        words.push(("", number));
                    }
                    _ => words.push((word, 0)),
                }
            }
        }
        hash(words)
    }
}

/// A hash that is the same on every run.
pub(super) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The tokens of a text but for the block of each `blockaddress`, whose name may change with its function.
fn unlabelled(text: &str) -> impl Iterator<Item = &str> {
    let mut since = usize::MAX;
    tokens(text).filter(move |&token| {
        since = if token == "blockaddress" { 0 } else { since.saturating_add(1) };
        since != 4
    })
}

/// Words, names, strings and single marks, without comments.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let end = if rest.starts_with("/*") { "*/" } else { "\n" };
            if !rest.starts_with(';') && end == "\n" {
                break;
            }
            rest = rest.split_once(end).map_or("", |(_, after)| after);
        }
        let first = rest.chars().next()?;
        let in_word = |c: char| c.is_ascii_alphanumeric() || "-+$._\\".contains(c);
        let prefix = usize::from("@%!#^".contains(first) || rest.starts_with("c\"") || rest.starts_with("$\""));
        let length = match rest[prefix..].strip_prefix('"') {
            Some(string) => string.find('"').map_or(rest.len(), |end| prefix + end + 2),
            None => rest[prefix..].find(|c| !in_word(c)).map_or(rest.len(), |end| prefix + end).max(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        Some(token)
    })
}

/// Like [`tokens`], but anything in brackets is one item, the brackets included.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut tokens = tokens(text);
    std::iter::from_fn(move || {
        let step = |token: &str| i32::from(matches!(token, "(" | "[" | "{" | "<")) - i32::from(")]}>".contains(token));
        let first = tokens.next()?;
        let (mut depth, mut last) = (step(first), first);
        while depth > 0 {
            last = tokens.next()?;
            depth += step(last);
        }
        let offset = |token: &str| token.as_ptr().addr() - text.as_ptr().addr();
        Some(&text[offset(first)..offset(last) + last.len()])
    })
}

/// What stands between the brackets of an item.
pub(super) fn inside(group: &str) -> &str {
    group.get(1..group.len().saturating_sub(1)).unwrap_or("")
}

/// The items between the commas of a bracketed list.
pub(super) fn fields(group: &str) -> Vec<Vec<&str>> {
    let all: Vec<&str> = items(inside(group)).collect();
    all.split(|&item| item == ",").filter(|field| !field.is_empty()).map(<[_]>::to_vec).collect()
}

/// The two's complement of an integer or a truth value.
pub(super) fn integer(word: &str) -> Option<u128> {
    match word {
        "true" => Some(1),
        "false" => Some(0),
        _ => word.parse().ok().or_else(|| word.parse::<i128>().ok().map(|value| value as u128)),
    }
}

/// Whether a word is in a list of words that spaces separate.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}
