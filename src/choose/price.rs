//! What instructions, edges and whole functions cost.

use phisat_extract::{Cost, CostModel, Instruction, Operation, Price};

use super::extras::Pay;
use crate::draft::Draft;
use crate::ir::{Block, Edge, Function, Opcode, Role, Traits, Value, signed};
use crate::rewrite::Phase;

/// A cost model, applied to one function.
#[derive(Clone, Copy)]
pub(crate) struct Prices<'a> {
    pub model: &'a dyn CostModel,
    pub draft: &'a Draft<'a>,
}

impl Prices<'_> {
    pub(super) fn func(&self) -> &Function {
        &self.draft.func
    }

    pub fn plain(&self, operation: Operation) -> Price {
        self.model.price(plain(operation))
    }

    /// How a cost model sees some operands: their widest type in registers, their widest constant.
    pub(super) fn describe(&self, operation: Operation, operands: &[Value]) -> Instruction {
        let func = self.func();
        let mut instruction = plain(operation);
        for &operand in operands {
            let Some(bits) = func[operand].ty.bits() else { continue };
            if bits > 32 {
                instruction.words = instruction.words.max(bits.div_ceil(func.target.register_bits()));
            }
            if let Some(number) = func.as_int(operand).map(|number| signed(number, bits)) {
                instruction.constant_bits = instruction.constant_bits.max(signed_bits(number));
            }
        }
        instruction
    }

    /// What it costs to have the result of a comparison in a register, where its user cannot take it in.
    fn held(&self, value: Value) -> Price {
        let func = self.func();
        match func.code(value) {
            Opcode::ICmp | Opcode::FCmp => self.plain(Operation::Flag),
            _ => Price::default(),
        }
    }

    /// The price of an instruction; of a phi, without its inputs.
    pub fn instruction(&self, inst: Value) -> Price {
        let (func, data) = (self.func(), &self.func()[inst]);
        let code = data.op.code;
        let args = if code == Opcode::Phi { &[] } else { &data.args[..] };
        let mut instruction = self.describe(code.operation(), if code == Opcode::Gep { &[] } else { args });
        instruction.words = instruction.words.max(self.describe(Operation::Free, &[inst]).words);
        match code {
            Opcode::Gep => {
                instruction.operands =
                    args[1..].iter().filter(|&&index| func.code(index) != Opcode::Int).count() as u32;
                if instruction.operands == 0 {
                    instruction.operation = Operation::Offset;
                }
            }
            Opcode::Select
                if data.ty.bits() == Some(1) && args[1..].iter().any(|&arm| func.code(arm) == Opcode::Int) =>
            {
                (instruction.operation, instruction.constant_bits) = (Operation::Logic, 0);
            }
            Opcode::ZExt | Opcode::SExt | Opcode::Select if self.draft.rules.phase() == Phase::Speed => {
                instruction.operands = self.awkward_operands(inst);
            }
            Opcode::Switch | Opcode::Call | Opcode::Invoke => instruction.operands = args.len() as u32 - 1,
            Opcode::Opaque if let Some(Role::Foreign { priced_as, .. }) = func.shape(data.op).map(|it| it.role) => {
                instruction.operation = priced_as;
                instruction.operands = if priced_as == Operation::Call { args.len() as u32 } else { 0 };
            }
            Opcode::Table => {
                let elements = &func.pools.tables[data.op.detail as usize];
                let size = func.target.size_of(func[elements[0]].ty).unwrap_or(1);
                (instruction.operation, instruction.operands) = (Operation::Table, elements.len() as u32 * size as u32);
            }
            _ => {}
        }
        if func
            .shape(data.op)
            .is_some_and(|shape| matches!(shape.role, Role::Assume | Role::LifetimeStart | Role::LifetimeEnd))
        {
            instruction.operation = Operation::Marker;
        }
        let tested = match instruction.operation {
            Operation::Logic | Operation::Marker | Operation::Freeze => args.len(),
            operation => usize::from(matches!(operation, Operation::Branch | Operation::Select)),
        };
        let price = args.iter().skip(tested).map(|&arg| self.held(arg)).fold(self.model.price(instruction), add);
        add(price, self.extras(|pay| self.context(inst, instruction.operation, pay)))
    }

    /// The operands of an extension or a select that take machine instructions of their own.
    fn awkward_operands(&self, inst: Value) -> u32 {
        let (func, data) = (self.func(), &self.func()[inst]);
        if data.op.code == Opcode::Select {
            return data.args[1..].iter().filter(|&&arm| matches!(func.code(arm), Opcode::ICmp | Opcode::FCmp)).count()
                as u32;
        }
        // A load extends as it loads, and arithmetic on half a register clears the other half.
        let source = &func[data.args[0]];
        let computes = source.op.code.is(Traits::PURE) && source.op.code != Opcode::Trunc && source.block == data.block;
        let clears = computes && data.op.code == Opcode::ZExt && source.ty.bits() == Some(32);
        u32::from(source.op.code != Opcode::Load && !clears)
    }

    /// The cost of an instruction in its block.
    pub fn in_place(&self, inst: Value) -> Cost {
        self.instruction(inst).at(self.draft.runs[self.func()[inst].block])
    }

    /// The cost of handing a value to a phi along an edge.
    pub fn input(&self, input: Value, edge: Edge) -> Cost {
        let price = add(self.model.price(self.describe(Operation::PhiInput, &[input])), self.held(input));
        add(price, self.extras(|pay| self.input_context(input, edge, pay))).at(self.draft.flow[edge])
    }

    /// The sum of the extras that `find` reports, if the model has any.
    pub(super) fn extras(&self, find: impl FnOnce(Pay)) -> Price {
        let mut sum = Price::default();
        if self.model.has_extras() {
            find(&mut |extra| sum = add(sum, self.model.price(extra)));
        }
        sum
    }

    /// The cost of the block that each of some edges needs for leading where an earlier one does.
    pub fn detours(&self, edges: &[Edge]) -> Vec<Cost> {
        let mut targets = crate::collections::HashSet::<Block>::default();
        let is_second = |&edge: &Edge| match edges {
            [_] => false,
            [first, _] => edge != *first && self.func()[edge].to == self.func()[*first].to,
            _ => !targets.insert(self.func()[edge].to),
        };
        let jump = |edge: Edge| self.plain(Operation::Jump).at(self.draft.flow[edge]);
        edges
            .iter()
            .map(is_second)
            .zip(edges)
            .map(|(is_second, &edge)| if is_second { jump(edge) } else { 0 })
            .collect()
    }

    /// The cost of the whole function.
    pub fn total(&self) -> Cost {
        let func = self.func();
        let mut total = if self.model.has_extras() { self.function_extras() } else { 0 };
        for &block in &func.layout {
            total += self.detours(&func.out_edges(block)).iter().sum::<Cost>();
            for &inst in &func[block].insts {
                total += self.in_place(inst);
                if func.code(inst) == Opcode::Phi {
                    total += func[inst]
                        .args
                        .iter()
                        .zip(&func[block].preds)
                        .map(|(&input, &edge)| self.input(input, edge))
                        .sum::<Cost>();
                } else if let Some(&table) = func[inst].args.first().filter(|&&arg| func.code(arg) == Opcode::Table) {
                    total += self.instruction(table).fixed;
                }
            }
        }
        total
    }

    /// Whether extraction accounts for a value on its own: a leaf is free, and the result of a
    /// terminator comes with it.
    pub fn is_priced(&self, value: Value) -> bool {
        let code = self.func().code(value);
        code == Opcode::Table || !code.is(Traits::LEAF | Traits::TERMINATOR)
    }
}

fn add(a: Price, b: Price) -> Price {
    Price { fixed: a.fixed + b.fixed, per_run: a.per_run + b.per_run }
}

pub(super) fn plain(operation: Operation) -> Instruction {
    Instruction { operation, words: 1, operands: 0, constant_bits: 0 }
}

pub(super) fn signed_bits(number: i128) -> u32 {
    129 - (number ^ number >> 127).leading_zeros()
}
