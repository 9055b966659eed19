//! Text for people, in which a value has one name however the function changes around it.

use super::function::Printer;
use super::names::{Name, Names, spelling};
use crate::collections::IndexMap;
use crate::ir::{Block, FLOAT_PREDICATES, Function, Opcode, Symbol, Traits, Value};
use crate::study::{ListedBlock, Listing};

/// A label lists this many operands or cases.
const MAX_LISTED: usize = 4;

/// The names and numbers that a function came with.
pub(crate) struct InputNames {
    names: Names,
    values: u32,
    blocks: u32,
}

/// Spells the parts of one function.
pub(crate) struct Speller<'f>(Printer<'f>);

impl InputNames {
    pub fn new(func: &Function) -> InputNames {
        InputNames { names: Names::new(func), values: func.values.len() as u32, blocks: func.blocks.len() as u32 }
    }

    // New values take the even numbers after the input's last, and new blocks the odd ones.
    fn value(&self, value: Value) -> Name {
        let new = value.as_u32().checked_sub(self.values);
        new.map_or(self.names.values[value], |new| Name::Number(self.names.next_number + 2 * new))
    }

    fn block(&self, block: Block) -> Name {
        let new = block.as_u32().checked_sub(self.blocks);
        new.map_or(self.names.blocks[block], |new| Name::Number(self.names.next_number + 2 * new + 1))
    }

    /// The text of the input or of a result.
    pub fn listing(&self, func: &Function) -> Listing {
        let mut names = Names::new(func);
        for (value, name) in names.values.iter_mut().filter(|entry| matches!(entry.1, Name::Number(_))) {
            *name = self.value(value);
        }
        for (block, name) in names.blocks.iter_mut().filter(|entry| matches!(entry.1, Name::Number(_))) {
            *name = self.block(block);
        }
        Speller::with(func, names, |speller| Listing {
            header: speller.text(Printer::header),
            blocks: func.layout.iter().map(|&block| speller.listed(block)).collect(),
            tables: speller.0.tables.lines().map(str::to_owned).collect(),
        })
    }

    /// Spells a function that is being optimized. What is new and has taken over a name gets a prime.
    pub fn spell<T>(&self, func: &Function, body: impl FnOnce(&mut Speller) -> T) -> T {
        let primed = |name: Symbol| Name::Text(spelling(format!("{name}'").into()));
        let mut names = Names::default();
        for (value, data) in func.values.iter().filter(|(_, data)| !data.op.code.is(Traits::CONSTANT)) {
            names.values[value] = data.name.filter(|_| value.as_u32() >= self.values).map_or(self.value(value), primed);
        }
        for (block, data) in &func.blocks {
            names.blocks[block] = data.name.filter(|_| block.as_u32() >= self.blocks).map_or(self.block(block), primed);
        }
        Speller::with(func, names, body)
    }
}

/// The first few items, and how many more there are.
pub(crate) fn abridged<T>(items: impl ExactSizeIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    let more = items.len().saturating_sub(MAX_LISTED);
    let listed = items.take(MAX_LISTED).map(spell).chain((more > 0).then(|| format!("+{more} more")));
    listed.collect::<Vec<_>>().join(", ")
}

impl<'f> Speller<'f> {
    fn with<T>(func: &Function, names: Names, body: impl FnOnce(&mut Speller) -> T) -> T {
        let mut table_names = (0u64..).map(|number| format!("@table.{number}"));
        body(&mut Speller(Printer::new(func, names, &mut table_names)))
    }

    fn text(&mut self, print: impl FnOnce(&mut Printer<'f>)) -> String {
        self.0.text.clear();
        print(&mut self.0);
        self.0.text.trim().to_owned()
    }

    /// An operand, without its type.
    pub fn value(&mut self, value: Value) -> String {
        let value = self.0.func.resolve(value);
        if self.0.func.code(value) == Opcode::State { "memory".to_owned() } else { self.text(|it| it.value(value)) }
    }

    /// A block, with its `%`.
    pub fn block(&mut self, block: Block) -> String {
        format!("%{}", self.text(|printer| printer.block_name(block)))
    }

    /// An instruction without its name, types, attributes and targets.
    pub fn brief(&mut self, inst: Value) -> String {
        let (func, data) = (self.0.func, &self.0.func[inst]);
        let operands = |this: &mut Self, args: &[Value]| abridged(args.iter(), |&arg| this.value(arg));
        let (keyword, operands) = match (data.op.code, &data.args[..]) {
            (Opcode::Call | Opcode::Invoke, [callee, args @ ..]) => {
                (data.op.code.name(), format!("{}({})", self.value(*callee), operands(self, args)))
            }
            (Opcode::Store, &[address, value]) => ("store", operands(self, &[value, address])),
            (Opcode::Switch, args) => ("switch", operands(self, &args[..1])),
            (Opcode::Gep, args) => ("gep", operands(self, args)),
            (code, args) => {
                let stated = func.shape(data.op).and_then(|shape| shape.template.text.split(' ').next());
                (stated.unwrap_or(code.name()), operands(self, args))
            }
        };
        let predicate = match data.op.code {
            Opcode::FCmp => Some(FLOAT_PREDICATES[data.op.detail as usize]),
            _ => data.op.predicate().map(|predicate| predicate.name()),
        };
        self.text(|printer| {
            printer.keyword(keyword, data.flags - crate::ir::Flags::TAIL);
            printer.text.extend(predicate.into_iter().flat_map(|predicate| [predicate, " "]).chain([&*operands]));
        })
    }

    fn listed(&mut self, block: Block) -> ListedBlock {
        let func = self.0.func;
        let exit = &func[func.terminator(block)];
        let mut positions = IndexMap::<Block, Vec<usize>>::default();
        for (position, &edge) in func[block].exits.iter().enumerate() {
            positions.entry(func[edge].to).or_default().push(position);
        }
        let mut label = |position: usize| match (exit.op.code, position) {
            (Opcode::Br, _) => ["T", "F"][position].to_owned(),
            (Opcode::Invoke, 1) => "unwind".to_owned(),
            (Opcode::Switch, 0) => "default".to_owned(),
            (Opcode::Switch, _) => self.value(exit.args[position]),
            _ => String::new(),
        };
        let exits = positions.into_iter().map(|(to, at)| (to.as_u32(), abridged(at.into_iter(), &mut label))).collect();
        let mut line = |&inst: &Value| (inst.as_u32(), self.text(|printer| printer.instruction(inst, block)));
        let lines = func[block].insts.iter().map(&mut line).collect();
        ListedBlock { id: block.as_u32(), name: self.text(|printer| printer.block_name(block)), lines, exits }
    }
}
