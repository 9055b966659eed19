//! The writer: functions to text, and that text into its module.

mod constants;
mod excerpt;
mod function;
mod lines;
mod listing;
mod names;

use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, io};

pub(super) use constants::push_number;
pub(super) use excerpt::stand_ins;
pub(super) use function::FLAG_KEYWORDS;
use function::Printer;
pub(crate) use lines::{constant_text, instruction_texts};
pub(crate) use listing::{InputNames, Speller, abridged};

use super::BOM;
use super::index::Index;
use super::lexer::{Lexer, Token, decimal};
use super::spelling::{block_addresses, key, spell};
use crate::collections::{HashMap, HashSet};
use crate::ir::{Function, Opcode, Type};

/// The text of a function, with what it adds to its module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    text: String,
    /// The definitions of its tables, each on a line.
    tables: String,
    /// The intrinsics that it calls in place of opcodes.
    intrinsics: Vec<(Opcode, Type)>,
    /// The names that its numbered blocks have been given because their addresses are taken.
    renamed: HashMap<u32, &'static str>,
}

impl Printed {
    /// The definition, from `define` through the closing brace.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// That, and the definitions of its tables.
    pub(crate) fn definitions(&self) -> [&str; 2] {
        [&self.text, &self.tables]
    }
}

/// The spellings that new tables of a function can take.
fn table_names(function: &[u8], in_use: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = String> {
    let names = (0u64..).map(move |number| [b"table.", function, format!(".{number}").as_bytes()].concat());
    names.filter(move |name| !in_use(name)).map(|name| spell("@", &name))
}

pub(super) fn print(index: &Index, position: usize, func: &Function) -> Printed {
    let name = index.globals.get_index(position).map_or(&[][..], |(name, _)| name);
    let printed = Printer::print(func, &mut table_names(name, |name| index.globals.contains_key(name)));
    // It is kept until the module is written, so it gives up the room that it has grown into.
    Printed { text: printed.text.as_str().into(), ..printed }
}

/// Replaces the label of each `blockaddress` for which `rename` has a name.
fn rename_addresses<'t>(text: &'t str, rename: impl Fn(&[u8], u32) -> Option<&'static str>) -> Cow<'t, str> {
    if !text.contains("blockaddress") {
        return Cow::Borrowed(text);
    }
    let (mut result, mut copied) = (String::new(), 0);
    for (function, label) in block_addresses(text.as_bytes(), 0..text.len() as u32) {
        if let Some(name) =
            label_number(text.as_bytes(), label).and_then(|n| rename(&key(text.as_bytes(), function), n))
        {
            result += &text[copied..=label.start as usize];
            result += name;
            copied = label.end as usize;
        }
    }
    Cow::Owned(result + &text[copied..])
}

fn label_number(text: &[u8], label: Token) -> Option<u32> {
    decimal(&text[label.span()][1..])
}

pub(super) fn module(index: &Index, replacements: &[Option<Printed>], out: &mut impl io::Write) -> io::Result<()> {
    let text = index.text;
    let replaced: Vec<(usize, &Printed)> = index
        .definitions
        .iter()
        .zip(replacements)
        .filter_map(|(&position, new)| Some((position, new.as_ref()?)))
        .collect();
    let renamed: HashMap<usize, _> = replaced
        .iter()
        .filter(|(_, new)| !new.renamed.is_empty())
        .map(|&(position, new)| (position, &new.renamed))
        .collect();
    let new_label = |function: usize, number: u32| renamed.get(&function)?.get(&number).copied();
    let relabelled = |text| match renamed.is_empty() {
        true => Cow::Borrowed(text),
        false => rename_addresses(text, |function, number| new_label(index.globals.get_index_of(function)?, number)),
    };

    let mut edits: Vec<(Range<u32>, Cow<str>)> = Vec::new();
    edits.extend(replaced.iter().map(|&(position, new)| (index.globals[position].span.clone(), relabelled(&new.text))));
    for &(function, label) in &index.block_addresses {
        let name = label_number(text, label).and_then(|number| new_label(function, number));
        edits.extend(name.map(|name| (label.start + 1..label.end, name.into())));
    }
    // These count the uses of values all over the module, and mean nothing to the program.
    if !replaced.is_empty() {
        edits.extend(index.use_list_orders.iter().map(|span| (span.clone(), "".into())));
    }
    edits.sort_by_key(|(span, _)| span.start);

    let mut copied = if text.starts_with(BOM) { BOM.len() } else { 0 };
    for (span, new) in edits {
        if span.start as usize >= copied {
            out.write_all(&text[copied..span.start as usize])?;
            out.write_all(new.as_bytes())?;
            copied = span.end as usize;
        }
    }
    out.write_all(&text[copied..])?;

    let mut additions: String = replaced.iter().map(|(_, new)| relabelled(&new.tables)).collect();
    let mut declared = HashSet::default();
    for &(code, ty) in replaced.iter().flat_map(|(_, new)| &new.intrinsics).filter(|&it| declared.insert(it)) {
        let name = format!("llvm.{}.{ty}", code.name());
        if !index.globals.contains_key(name.as_bytes()) {
            let second = if code == Opcode::Abs { Type::bool() } else { ty };
            additions += &format!("declare {ty} @{name}({ty}, {second})\n");
        }
    }
    if !additions.is_empty() {
        write!(out, "\n{additions}")?;
    }
    Ok(())
}

/// The definition in LLVM's syntax, then those of the function's new tables.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let own_key = |spelling: &str| key(spelling.as_bytes(), Lexer::new(spelling.as_bytes(), 0).token).into_owned();
        let name = own_key(&format!("@{}", function::name(self)));
        let in_use = |name: &[u8]| self.pools.globals.iter().any(|global| global.name.as_str() == spell("@", name));
        let Printed { text, tables, renamed, .. } = Printer::print(self, &mut table_names(&name, in_use));
        let text = text + "\n" + &tables;
        f.write_str(&rename_addresses(&text, |function, number| {
            renamed.get(&number).copied().filter(|_| function == name)
        }))
    }
}
