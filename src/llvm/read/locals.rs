//! The names and numbers of a function's values and blocks.

use super::body::Body;
use crate::collections::HashMap;
use crate::ir::{Block, BlockData, Opcode, Symbol, Type, Value, ValueData};
use crate::llvm::Result;
use crate::llvm::lexer::{Kind, Token, decimal};
use crate::llvm::spelling::{Key, is_number, key};

#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Value),
    Block(Block),
}

/// What a name stands for.
#[derive(Clone, Copy)]
struct Binding {
    local: Local,
    defined: bool,
}

pub(super) enum Name<'a> {
    Number(u32),
    Text(Key<'a>),
}

/// Values and blocks share one set of names.
#[derive(Default)]
pub(super) struct Locals<'a> {
    dense: Vec<Option<Binding>>,
    /// The numbers from `dense_limit` on.
    sparse: HashMap<u32, Option<Binding>>,
    dense_limit: u32,
    named: HashMap<Key<'a>, Option<Binding>>,
    next_number: u32,
    /// The first use of each name that was not defined by then.
    forward: Vec<Token>,
    /// How many of those still are not.
    undefined: usize,
}

impl<'a> Locals<'a> {
    /// The names of a body of this many bytes.
    pub fn new(bytes: u32) -> Locals<'a> {
        Locals { dense_limit: bytes, dense: Vec::with_capacity(bytes as usize / 48 + 8), ..Locals::default() }
    }

    #[inline(always)]
    fn slot(&mut self, name: Name<'a>) -> &mut Option<Binding> {
        match name {
            Name::Number(number) if number < self.dense_limit => {
                if self.dense.len() <= number as usize {
                    self.dense.resize(self.dense.capacity().max(number as usize + 1), None);
                }
                &mut self.dense[number as usize]
            }
            Name::Number(number) => self.sparse.entry(number).or_default(),
            Name::Text(key) => self.named.entry(key).or_default(),
        }
    }
}

impl<'a> Body<'_, 'a> {
    #[inline(always)]
    pub(super) fn name(&self, token: Token) -> Result<Name<'a>> {
        if let [b'%', digits @ ..] = self.spelling(token)
            && let Some(number) = decimal(digits)
        {
            return Ok(Name::Number(number));
        }
        self.other_name(token)
    }

    fn other_name(&self, token: Token) -> Result<Name<'a>> {
        let key = key(self.text, token);
        match decimal(&key) {
            Some(number) => Ok(Name::Number(number)),
            _ if is_number(&key) => Err(self.error(token, "the number of {} is too large")),
            _ => Ok(Name::Text(key)),
        }
    }

    /// What a name stands for once the whole body has been read.
    pub(super) fn resolve(&mut self, token: Token) -> Result<Option<Local>> {
        let name = self.name(token)?;
        Ok(self.locals.slot(name).filter(|binding| binding.defined).map(|binding| binding.local))
    }

    /// The value that a name stands for, which may be defined later.
    #[inline]
    pub(super) fn use_value(&mut self, token: Token, ty: Type) -> Result<Value> {
        let name = self.name(token)?;
        let slot = self.locals.slot(name);
        match slot.map(|binding| binding.local) {
            Some(Local::Value(value)) if self.func[value].ty == ty => Ok(value),
            Some(Local::Value(value)) => Err(self.wrong_type(token, self.func[value].ty, ty)),
            Some(Local::Block(_)) => Err(self.error(token, "{} is a label, not a value")),
            None => {
                let value = self.func.values.push(ValueData::new(Opcode::Poison, ty, &[]));
                *slot = Some(Binding { local: Local::Value(value), defined: false });
                self.places[value] = token.start;
                self.note_forward(token);
                Ok(value)
            }
        }
    }

    pub(super) fn wrong_type(&self, token: Token, actual: Type, stated: Type) -> crate::Diagnostic {
        self.error(token, &format!("{{}} has type `{actual}`, but is used as `{stated}`"))
    }

    /// Reads the name of a block, which may be defined later.
    #[inline]
    pub(super) fn use_block(&mut self) -> Result<Block> {
        let token = self.expect(Kind::Local, "a label")?;
        let name = self.name(token)?;
        let slot = self.locals.slot(name);
        match slot.map(|binding| binding.local) {
            Some(Local::Block(block)) => Ok(block),
            Some(Local::Value(_)) => Err(self.error(token, "{} is a value, not a label")),
            None => {
                let block = self.func.blocks.push(BlockData::default());
                *slot = Some(Binding { local: Local::Block(block), defined: false });
                self.note_forward(token);
                Ok(block)
            }
        }
    }

    fn note_forward(&mut self, token: Token) {
        self.locals.forward.push(token);
        self.locals.undefined += 1;
    }

    /// Defines a name, or else the next number, as `new` unless it has been used before. Returns the
    /// spelling and what an earlier use took it for.
    #[inline(always)]
    fn define(&mut self, token: Option<Token>, new: Local) -> Result<(Option<Symbol>, Option<Local>)> {
        let next = self.locals.next_number;
        let place = token.unwrap_or(self.token);
        let named = token.filter(|&token| !matches!(self.spelling(token), b"%\"\"" | b"\"\":"));
        let name = named.map_or(Ok(Name::Number(next)), |token| self.name(token))?;
        let symbol = match &name {
            &Name::Number(number) if number < next || number == u32::MAX => {
                let help = format!(
                    "the next free number is {next}: unnamed parameters, blocks and results each take one, even if it \
                     is not written"
                );
                return Err(self.error(place, "the number of {} is out of order").with_help(help));
            }
            Name::Number(number) => {
                self.locals.next_number = number + 1;
                self.parser.cache.keeps_numbers.then(|| number.to_string().into())
            }
            Name::Text(key) => Some(self.parser.symbol(key.clone())),
        };
        let slot = self.locals.slot(name);
        let earlier = slot.replace(Binding { local: slot.map_or(new, |binding| binding.local), defined: true });
        match earlier {
            Some(Binding { defined: true, .. }) => Err(self.error(place, "{} is defined twice")),
            _ => {
                self.locals.undefined -= usize::from(earlier.is_some());
                Ok((symbol, earlier.map(|binding| binding.local)))
            }
        }
    }

    /// Adds a value whose text begins with `first`, under the name `token` or the next number.
    #[inline(always)]
    pub(super) fn define_value(&mut self, token: Option<Token>, first: Token, mut data: ValueData) -> Result<Value> {
        let mut earlier = None;
        if !data.ty.is_void() {
            (data.name, earlier) = self.define(token, Local::Value(self.func.values.next_key()))?;
        } else if let Some(token) = token {
            return Err(self.error(token, "{} cannot name an instruction without a result"));
        }
        let value = match earlier {
            None => self.func.values.push(data),
            Some(Local::Value(value)) if self.func[value].ty == data.ty => {
                self.func[value] = data;
                value
            }
            Some(Local::Value(value)) => return Err(self.wrong_type(self.place(value), data.ty, self.func[value].ty)),
            Some(Local::Block(_)) => return Err(self.error(first, "this value is used as a label")),
        };
        self.places[value] = first.start;
        Ok(value)
    }

    /// Starts a block, at its label if it has one.
    pub(super) fn define_block(&mut self) -> Result<Block> {
        let first = self.token;
        let label = self.at(Kind::Label).then(|| self.bump());
        let (name, earlier) = self.define(label, Local::Block(self.func.blocks.next_key()))?;
        let block = match earlier {
            None => self.func.blocks.push(BlockData::default()),
            Some(Local::Block(block)) => block,
            Some(Local::Value(_)) => return Err(self.error(first, "this block is used as a value")),
        };
        self.func[block].name = name;
        self.func.layout.push(block);
        Ok(block)
    }

    /// Fails on the first use of a name that was never defined.
    pub(super) fn check_all_defined(&mut self) -> Result<()> {
        if self.locals.undefined == 0 {
            return Ok(());
        }
        for token in std::mem::take(&mut self.locals.forward) {
            let name = self.name(token)?;
            match *self.locals.slot(name) {
                Some(Binding { defined: true, .. }) => {}
                Some(Binding { local: Local::Block(_), .. }) => {
                    return Err(self.error(token, "the label {} is not defined"));
                }
                _ => return Err(self.error(token, "the value {} is not defined")),
            }
        }
        Ok(())
    }
}
