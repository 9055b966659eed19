//! A name or a number for every value and block of a function.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;

use crate::collections::{HashMap, HashSet};
use crate::ir::{Block, Function, Symbol, Value};
use crate::llvm::lexer::decimal;

thread_local! {
    /// Spares the lock of the global table of symbols.
    static SPELLINGS: RefCell<HashMap<Symbol, &'static str>> = RefCell::default();
}

pub(super) fn spelling(symbol: Symbol) -> &'static str {
    SPELLINGS.with_borrow_mut(|spellings| *spellings.entry(symbol).or_insert_with(|| symbol.as_str()))
}

#[derive(Clone, Copy, Default)]
pub(super) enum Name {
    /// A constant, or something that is not part of the function.
    #[default]
    None,
    Number(u32),
    Text(&'static str),
}

#[derive(Default)]
pub(super) struct Names {
    pub values: SecondaryMap<Value, Name>,
    pub blocks: SecondaryMap<Block, Name>,
    /// The new names of numbered blocks whose addresses are taken.
    pub renamed: HashMap<u32, &'static str>,
    used: HashSet<Symbol>,
    pub next_number: u32,
    next_suffix: u32,
}

impl Names {
    pub fn new(func: &Function) -> Names {
        let mut names = Names::default();
        names.values.resize(func.values.len());
        names.blocks.resize(func.blocks.len());
        // Text that is not printed here names the parameters and the taken blocks, so they choose first.
        for &(param, _) in &func.params {
            names.values[param] = names.claim(func[param].name);
        }
        for &block in func.layout.iter().filter(|&&block| func[block].address_taken) {
            if let Some(name) = func[block].name.filter(|name| decimal::<u32>(name.as_str().as_bytes()).is_none()) {
                names.blocks[block] = names.claim(Some(name));
            }
        }
        let (mut value_clashes, mut block_clashes) = (Vec::new(), Vec::new());
        value_clashes
            .extend(func.params.iter().map(|param| param.0).filter(|&it| matches!(names.values[it], Name::None)));
        for &block in &func.layout {
            if let Name::None = names.blocks[block] {
                if !func[block].address_taken || func[block].name.is_none() {
                    names.blocks[block] = names.claim(func[block].name);
                }
                block_clashes.extend(matches!(names.blocks[block], Name::None).then_some(block));
            }
            for &inst in func[block].insts.iter().filter(|&&inst| !func[inst].ty.is_void()) {
                let name = names.claim(func[inst].name);
                names.values[inst] = name;
                value_clashes.extend(matches!(name, Name::None).then_some(inst));
            }
        }
        for block in block_clashes {
            let old = func[block].name.map_or("", spelling);
            let number = decimal(old.as_bytes());
            let new = names.fresh(if number.is_some() { "target" } else { old });
            names.blocks[block] = Name::Text(new);
            if let Some(number) = number.filter(|_| func[block].address_taken) {
                names.renamed.entry(number).or_insert(new);
            }
        }
        for value in value_clashes {
            names.values[value] = Name::Text(names.fresh(func[value].name.map_or("", spelling)));
        }
        names
    }

    /// The next number, or the name if it is still free.
    #[inline]
    fn claim(&mut self, name: Option<Symbol>) -> Name {
        let Some(name) = name else {
            self.next_number += 1;
            return Name::Number(self.next_number - 1);
        };
        let text = spelling(name);
        if !text.starts_with(|c: char| c.is_ascii_digit()) && self.used.insert(name) {
            Name::Text(text)
        } else {
            Name::None
        }
    }

    /// A variant of a name that nothing else has.
    fn fresh(&mut self, name: &str) -> &'static str {
        // LLVM refuses local names of more than 1024 bytes.
        let name = if name.len() > 1000 || name.starts_with(|c: char| c.is_ascii_digit()) { "copy" } else { name };
        let (stem, quote) = name.strip_suffix('"').map_or((name, ""), |stem| (stem, "\""));
        loop {
            self.next_suffix += 1;
            let symbol = Symbol::from(format!("{stem}.{}{quote}", self.next_suffix));
            if self.used.insert(symbol) {
                return symbol.as_str();
            }
        }
    }
}
