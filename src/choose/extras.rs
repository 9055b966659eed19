//! What a code generator adds to the instructions, or saves, because of their context.

use cranelift_entity::SecondaryMap;
use phisat_extract::{Cost, Instruction, Operation};

use super::price::{Prices, plain, signed_bits};
use crate::collections::HashMap;
use crate::ir::{Block, Cfg, Function, Opcode, Role, Traits, Value};

/// Takes each extra that is found.
pub(super) type Pay<'p> = &'p mut dyn FnMut(Instruction);

/// Where a value is defined and how it is used.
#[derive(Clone, Default)]
struct Life {
    /// The calls that dominate its definition, itself included.
    calls: u32,
    uses: u32,
    /// Its uses that more calls dominate.
    reloads: u32,
    is_carried: bool,
}

impl Prices<'_> {
    /// The extras that an instruction's operands decide, which extraction can therefore weigh.
    pub(super) fn context(&self, inst: Value, operation: Operation, pay: Pay) {
        let (func, data) = (self.func(), &self.func()[inst]);
        let mut args = &data.args[..];
        match operation {
            Operation::Phi | Operation::Marker | Operation::Free | Operation::Table => return,
            Operation::Offset | Operation::Index => {
                func.gep_offset(data.op, args, |_, scale| match scale.unsigned_abs() {
                    0 | 1 => {}
                    scale => pay(plain(if scale.is_power_of_two() { Operation::Scale } else { Operation::Stride })),
                });
                if func.code(args[0]) == Opcode::Global {
                    pay(plain(Operation::Symbol));
                }
                return;
            }
            Operation::Logic if data.ty.bits() == Some(1) => return pay(plain(Operation::Combine)),
            Operation::Branch | Operation::Select => {
                match func.code(args[0]) {
                    Opcode::ICmp | Opcode::FCmp if func[args[0]].block != data.block => {
                        pay(self.describe(Operation::Retest, &func[args[0]].args));
                    }
                    Opcode::ICmp | Opcode::FCmp | Opcode::And | Opcode::Or | Opcode::Select => {}
                    _ => pay(plain(Operation::Test)),
                }
                args = &args[1..];
            }
            _ => {}
        }
        let is_access = matches!(operation, Operation::Load | Operation::Store);
        let reads_upper_bits = matches!(data.op.code, Opcode::LShr | Opcode::AShr | Opcode::ZExt | Opcode::SExt)
            || matches!(operation, Operation::Compare | Operation::Divide | Operation::MinMax | Operation::Switch);
        for (index, &arg) in args.iter().enumerate() {
            match func.code(arg) {
                Opcode::Gep if is_access && index == 0 => pay(self.address(Operation::Displacement, arg)),
                Opcode::Alloca if is_access && index == 0 => pay(plain(Operation::Displacement)),
                Opcode::Global if operation == Operation::Call && index == 0 => {}
                Opcode::Null if operation == Operation::Compare => {}
                Opcode::Int if matches!(operation, Operation::Call | Operation::Select) => {
                    pay(self.describe(Operation::Constant, &[arg]));
                }
                Opcode::Int | Opcode::Load => {}
                _ if reads_upper_bits && matches!(func[arg].ty.bits(), Some(8 | 16)) => pay(plain(Operation::Narrow)),
                _ => self.in_register(arg, pay),
            }
        }
    }

    /// The extra for having an address in a register.
    pub(super) fn in_register(&self, value: Value, pay: Pay) {
        match self.func().code(value) {
            Opcode::Gep => pay(self.address(Operation::Address, value)),
            Opcode::Alloca => pay(plain(Operation::Address)),
            Opcode::Global => pay(plain(Operation::Symbol)),
            Opcode::Null => pay(plain(Operation::Constant)),
            _ => {}
        }
    }

    fn address(&self, operation: Operation, gep: Value) -> Instruction {
        let (func, mut operands) = (self.func(), 0);
        let offset = func.gep_offset(func[gep].op, &func[gep].args, |_, _| operands += 1);
        let constant_bits = offset.filter(|&offset| offset != 0).map_or(0, signed_bits);
        Instruction { operands, constant_bits, ..plain(operation) }
    }

    /// The extras that only the whole function shows. They decide whether a result is kept.
    pub(super) fn function_extras(&self) -> Cost {
        let func = self.func();
        let lives = lives(func);
        let price = |extra, block: Block| self.model.price(extra).at(self.draft.runs[block]);
        let mut total = 0;
        for (value, life) in lives.iter().filter(|(_, life)| life.uses > 0) {
            let counts = [
                (Operation::Shared, u32::from(life.uses > 1)),
                (Operation::Carried, u32::from(life.is_carried)),
                (Operation::Saved, u32::from(life.reloads > 0)),
                (Operation::Reload, life.reloads),
            ];
            for operation in counts.into_iter().flat_map(|(extra, count)| std::iter::repeat_n(extra, count as usize)) {
                total += price(self.describe(operation, &[value]), func[value].block);
            }
        }
        for &block in &func.layout {
            let phis = func.phis(block);
            let mut tails = HashMap::default();
            for &edge in &func[block].preds {
                let from = func[edge].from;
                for input in phis.iter().map(|&phi| func.input(phi, edge)).filter(|&input| lives[input].uses > 1) {
                    total += price(self.describe(Operation::Copy, &[input]), from);
                }
                if func[from].exits.len() > 1 {
                    total += if phis.is_empty() { 0 } else { price(plain(Operation::Split), from) };
                } else if let Some(&last) = func.body(from).last()
                    && let Some(key) = twin_key(func, last)
                    && let Some(twin) = tails.insert(key, last)
                {
                    let operands = func[last].args.iter().zip(&func[twin].args).filter(|(a, b)| a == b).count() as u32;
                    total -= self.model.price(Instruction { operands, ..plain(Operation::Twin) }).fixed;
                }
            }
        }
        total
    }
}

fn is_call(func: &Function, inst: Value) -> bool {
    matches!(func.code(inst), Opcode::Call | Opcode::Invoke)
        && !func
            .shape(func[inst].op)
            .is_some_and(|shape| matches!(shape.role, Role::Assume | Role::LifetimeStart | Role::LifetimeEnd))
}

/// What two instructions must have in common to end in the same machine code: the callee, or the address.
fn twin_key(func: &Function, inst: Value) -> Option<(Opcode, Value)> {
    (func.code(inst) == Opcode::Store || is_call(func, inst)).then(|| (func.code(inst), func[inst].args[0]))
}

/// The life of each value that needs a register. A call counts only where it dominates a use, which
/// takes one pass and no liveness.
fn lives(func: &Function) -> SecondaryMap<Value, Life> {
    let cfg = Cfg::new(func);
    let mut lives = SecondaryMap::<Value, Life>::with_capacity(func.values.len());
    let mut calls_at_exit = SecondaryMap::<Block, u32>::new();
    for &block in cfg.rpo() {
        let mut calls = cfg.idom(block).map_or(0, |idom| calls_at_exit[idom]);
        for &inst in &func[block].insts {
            calls += u32::from(is_call(func, inst));
            lives[inst].calls = calls;
        }
        calls_at_exit[block] = calls;
    }
    for &block in cfg.rpo() {
        for &inst in &func[block].insts {
            let calls = lives[inst].calls - u32::from(is_call(func, inst));
            for (index, &arg) in func[inst].args.iter().enumerate() {
                let from = (func.code(inst) == Opcode::Phi).then(|| func[func[block].preds[index]].from);
                // An access computes a constant offset anew, from the base.
                let is_folded = matches!(func.code(inst), Opcode::Load | Opcode::Store) && is_offset(func, arg);
                let value = if is_folded { func[arg].args[0] } else { arg };
                if func.code(value).is(Traits::CONSTANT) || func.code(value) == Opcode::Alloca || is_offset(func, inst)
                {
                    continue;
                }
                let life = &mut lives[value];
                life.uses += 1;
                life.reloads += u32::from(from.map_or(calls, |from| calls_at_exit[from]) > life.calls);
                life.is_carried |= from.unwrap_or(block) != func[value].block;
            }
        }
    }
    lives
}

fn is_offset(func: &Function, value: Value) -> bool {
    func.code(value) == Opcode::Gep && func[value].args[1..].iter().all(|&index| func.code(index) == Opcode::Int)
}
