//! Values, blocks and edges in words. What the input has keeps its name, and nothing changes its name on the way.

use crate::collections::HashMap;
use crate::ir::{Block, Edge, Flags, Function, Known, Op, Opcode, Symbol, Traits, Type, Value, mask, signed};
use crate::llvm::constant_text;
use crate::rewrite::vocabulary::spelling;
use crate::rewrite::with_flags;

/// A list shows this many items.
const MAX_ITEMS: usize = 8;
/// A term shows this many levels of values that have no name.
const MAX_DEPTH: u32 = 4;

/// What a line of a function stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Value(Value),
    Block(Block),
    /// However a block ends.
    Exit(Block),
    /// All the phis of a block.
    Phis(Block),
}

/// Where a rule is tried.
#[derive(Clone, Debug)]
pub struct Site {
    pub item: Option<Item>,
    pub text: String,
}

impl Site {
    /// Whether it speaks of a value or a block, if one is named.
    pub fn mentions(&self, name: Option<&str>) -> bool {
        let is_whole = |rest: &str| rest.is_empty() || rest.starts_with([' ', ')']) || rest.starts_with("->");
        name.is_none_or(|name| {
            self.text.match_indices(name).any(|(start, _)| is_whole(&self.text[start + name.len()..]))
        })
    }
}

#[derive(Clone, Default)]
pub struct Names {
    given: HashMap<Item, Symbol>,
    /// The last to have been given each name.
    holders: HashMap<Symbol, Item>,
    /// The last suffix of each stem.
    suffixes: HashMap<Symbol, u32>,
    /// The instruction that each node of this round's e-graph was made for, unless that is a part of an offer.
    pub nodes: HashMap<usize, Option<Value>>,
}

impl Names {
    pub fn new(func: &Function) -> Names {
        let mut names = Names::default();
        names.apply(&mut func.clone());
        names
    }

    /// Gives all of a function the names that it has here.
    pub fn apply(&mut self, func: &mut Function) {
        let values = func.params.iter().map(|param| param.0).chain(func.instructions());
        for value in values.filter(|&value| !func[value].ty.is_void()).collect::<Vec<_>>() {
            func[value].name = Some(self.name(func, Item::Value(value), func[value].name));
        }
        for block in func.layout.clone() {
            func[block].name = Some(self.name(func, Item::Block(block), func[block].name));
        }
    }

    /// A value that has taken the place of another takes its name too. Any other gets a suffix.
    fn name(&mut self, func: &Function, item: Item, wanted: Option<Symbol>) -> Symbol {
        if let Some(&name) = self.given.get(&item) {
            return name;
        }
        let is_free = |name: &Symbol| match self.holders.get(name) {
            Some(&Item::Value(holder)) => is_gone(func, holder),
            holder => holder.is_none(),
        };
        let name = wanted.filter(is_free).unwrap_or_else(|| self.variant(wanted.unwrap_or("new".into())));
        self.given.insert(item, name);
        self.holders.insert(name, item);
        name
    }

    fn variant(&mut self, name: Symbol) -> Symbol {
        let (stem, quote) = name.as_str().strip_suffix('"').map_or((name.as_str(), ""), |stem| (stem, "\""));
        let suffix = self.suffixes.entry(name).or_default();
        loop {
            *suffix += 1;
            let variant = Symbol::from(format!("{stem}.{suffix}{quote}"));
            if !self.holders.contains_key(&variant) {
                return variant;
            }
        }
    }

    pub fn block(&mut self, func: &Function, block: Block) -> String {
        format!("%{}", self.name(func, Item::Block(block), func[block].name))
    }

    pub fn edge(&mut self, func: &Function, edge: Edge) -> String {
        format!("{}->{}", self.block(func, func[edge].from), self.block(func, func[edge].to))
    }

    /// A constant or a name. What has no name, or is only a part of an offer, is spelled out.
    pub fn value(&mut self, func: &Function, value: Value, is_offered: &dyn Fn(Value) -> bool) -> String {
        self.value_within(func, value, is_offered, MAX_DEPTH)
    }

    /// A value as its operation on its operands.
    pub fn term(&mut self, func: &Function, value: Value, is_offered: &dyn Fn(Value) -> bool) -> String {
        self.term_within(func, value, is_offered, MAX_DEPTH)
    }

    /// A value with its definition.
    pub fn definition(&mut self, func: &Function, value: Value, is_offered: &dyn Fn(Value) -> bool) -> String {
        let (name, term) = (self.value(func, value, is_offered), self.term(func, value, is_offered));
        if name == term { name } else { format!("{name} = {term}") }
    }

    fn value_within(
        &mut self,
        func: &Function,
        value: Value,
        is_offered: &dyn Fn(Value) -> bool,
        depth: u32,
    ) -> String {
        let (value, data) = (func.resolve(value), &func[func.resolve(value)]);
        match data.op.code {
            Opcode::Table => {
                let elements = func.pools.tables[data.op.detail as usize].iter();
                format!("[{}]", abridge(elements.map(|&element| constant_text(func, element))))
            }
            Opcode::State => format!("(state {})", self.block(func, data.block)),
            code if code.is(Traits::CONSTANT) => constant_text(func, value),
            code if code == Opcode::Param || !data.ty.is_void() && !is_offered(value) => {
                format!("%{}", self.name(func, Item::Value(value), data.name))
            }
            _ if depth == 0 => "…".to_owned(),
            _ => self.term_within(func, value, is_offered, depth - 1),
        }
    }

    fn term_within(&mut self, func: &Function, value: Value, is_offered: &dyn Fn(Value) -> bool, depth: u32) -> String {
        let (value, data) = (func.resolve(value), &func[func.resolve(value)]);
        if data.op.code.is(Traits::LEAF) || data.op.code == Opcode::State {
            return self.value_within(func, value, is_offered, depth);
        }
        let args = data.args.iter().take(MAX_ITEMS + 1).map(|&arg| self.value_within(func, arg, is_offered, depth));
        let mut operands: Vec<String> = args.collect();
        if data.op.code.is(Traits::TERMINATOR) && !is_offered(value) {
            let exits = func[data.block].exits.iter().take(MAX_ITEMS + 1);
            operands = exit_operands(data.op, operands, exits.map(|&edge| self.block(func, func[edge].to)).collect());
        }
        let op = if data.op.code == Opcode::Phi { Op { detail: data.block.as_u32(), ..data.op } } else { data.op };
        self.operation(func, op, data.flags, data.ty, operands)
    }

    /// An operation in the language of rules. A phi has its block as its detail.
    pub fn operation(&mut self, func: &Function, op: Op, flags: Flags, ty: Type, operands: Vec<String>) -> String {
        let is_offset = op.code == Opcode::Gep && func.pools.types[op.detail as usize] == Type::int(8);
        let detail = match op.code {
            Opcode::Phi => Some(self.block(func, Block::from_u32(op.detail))),
            Opcode::Gep if !is_offset => Some(func.pools.types[op.detail as usize].to_string()),
            Opcode::ExtractValue | Opcode::InsertValue => {
                Some(format!("{:?}", &func.pools.paths[op.detail as usize][..]))
            }
            _ => None,
        };
        let head = with_flags(if is_offset { "offset" } else { operator(func, op) }, flags);
        let term = format!("({})", abridge([head].into_iter().chain(detail).chain(operands)));
        if op.code.is(Traits::CAST) && ty.bits().is_some() { format!("({ty} {term})") } else { term }
    }
}

/// The operands of a terminator in the order of rules.
pub fn exit_operands(op: Op, args: Vec<String>, targets: Vec<String>) -> Vec<String> {
    if op.code != Opcode::Switch {
        return [args, targets].concat();
    }
    let cases = args.iter().zip(&targets).skip(1).map(|(key, target)| format!("(case {key} {target})"));
    args.iter().take(1).chain(targets.first()).cloned().chain(cases).collect()
}

/// The word for an operation; for one that is not modelled, its keyword.
pub fn operator(func: &Function, op: Op) -> &str {
    match func.shape(op).filter(|_| matches!(op.code, Opcode::Opaque | Opcode::OpaqueExit)) {
        Some(shape) => shape.template.text.split(' ').next().unwrap_or_default(),
        None => spelling(op),
    }
}

fn is_gone(func: &Function, value: Value) -> bool {
    let block = func[value].block;
    let is_cut_off = block != func.entry() && func[block].preds.is_empty();
    func.code(value) == Opcode::Copy
        || func.code(value) != Opcode::Param && (is_cut_off || !func[block].insts.contains(&value))
}

/// The first few items of a list.
pub fn abridge(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().take(MAX_ITEMS + 1).collect();
    if let Some(last) = items.get_mut(MAX_ITEMS) {
        *last = "…".to_owned();
    }
    items.join(" ")
}

/// A value as a term over the parameters of its function, which are its variables.
pub fn as_term(func: &Function, value: Value) -> String {
    Names::new(func).value_within(func, value, &|_| true, 2 * MAX_DEPTH).replace('%', "?")
}

/// What is known of a value, to follow "is"; `None` if nothing is.
pub fn describe_known(known: Known, ty: Type) -> Option<String> {
    let bits = known.bits();
    let (unsigned, signed_span) = (known.umax().wrapping_sub(known.umin()), known.smax().abs_diff(known.smin()));
    let range = match known.as_constant() {
        _ if known.is_unknown() => return None,
        _ if known.is_empty() => return Some("never computed".to_owned()),
        _ if ty.is_ptr() => return (!known.contains(0) || known.umax() == 0).then(|| nullness(known)),
        Some(bit) if bits == 1 => return Some((bit == 1).to_string()),
        Some(number) => return Some(signed(number, bits).to_string()),
        None if known.umin() == 1 && known.umax() == mask(bits) => Some("not 0".to_owned()),
        None if unsigned.min(signed_span) == mask(bits) => Some(format!("one of {} values", known.count())),
        None if signed_span <= unsigned => Some(format!("in [{}, {}]", known.smin(), known.smax())),
        None => Some(format!("in [{}, {}] unsigned", known.umin(), known.umax())),
    };
    // The high bits that the range implies go without saying.
    let told = (known.zeros() | known.ones()) & mask(128 - (known.umin() ^ known.umax()).leading_zeros());
    let masked = (told != 0).then(|| format!("{:#x} under the mask {told:#x}", known.ones() & told));
    let parts: Vec<String> = range.into_iter().chain(masked).collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}

fn nullness(known: Known) -> String {
    if known.contains(0) { "null" } else { "not null" }.to_owned()
}
