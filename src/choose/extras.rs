//! What a code generator adds to the instructions, or saves, because of their context.

use cranelift_entity::SecondaryMap;
use phisat_extract::{Cost, Instruction, Operation};

use super::price::{Prices, plain, signed_bits};
use crate::ir::{Block, Cfg, Edge, Function, Opcode, Role, Traits, TypeKind, Value};

/// A counter is followed through this many steps.
const MAX_STEPS: usize = 4;

/// A frozen offset of up to this many bits is taken for the step of a counter, not for a second base.
const SHORT_BITS: u32 = 8;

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
                func.gep_offset(data.op, args, |_, scale| {
                    scaling(scale.unsigned_abs() as i128).into_iter().for_each(&mut *pay)
                });
                if func.code(args[0]) == Opcode::Global {
                    pay(plain(Operation::Symbol));
                }
                return;
            }
            Operation::Freeze => {
                let far = is_offset(func, args[0]).then(|| self.address(Operation::Pin, args[0]));
                return match far.filter(|pin| pin.constant_bits > SHORT_BITS) {
                    Some(pin) => pay(pin),
                    None => self.in_register(args[0], pay),
                };
            }
            Operation::Call
                if func.shape(data.op).is_some_and(|shape| shape.role == Role::MemoryBlock)
                    && args.get(3).is_some_and(|&length| func.as_int(length).is_none()) =>
            {
                pay(plain(Operation::Runtime))
            }
            Operation::Select if matches!(data.ty.kind(), TypeKind::Float(_)) => pay(plain(Operation::Float)),
            Operation::Logic if data.ty.bits() == Some(1) => return pay(plain(Operation::Combine)),
            Operation::Branch | Operation::Select => {
                let condition = if func.code(args[0]) == Opcode::Freeze { func[args[0]].args[0] } else { args[0] };
                match func.code(condition) {
                    Opcode::ICmp | Opcode::FCmp if func[condition].block != data.block => {
                        pay(self.describe(Operation::Retest, &func[condition].args));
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

    /// The extras for handing a value to a phi along an edge.
    pub(super) fn input_context(&self, input: Value, edge: Edge, pay: Pay) {
        let func = self.func();
        if self.is_step(input, func[edge].to) {
            pay(plain(Operation::Counter));
        }
        self.in_register(input, pay);
    }

    /// Whether a value comes of adding to a phi of a block.
    pub(super) fn is_step(&self, value: Value, block: Block) -> bool {
        let func = self.func();
        let adds = |value: Value| matches!(func.code(value), Opcode::Add | Opcode::Sub | Opcode::Gep);
        let is_phi = |&arg: &Value| func.code(arg) == Opcode::Phi && func[arg].block == block;
        let steps = std::iter::successors(Some(value), |&step| func[step].args.first().copied());
        steps.take(MAX_STEPS).take_while(|&step| adds(step)).any(|step| func[step].args.iter().any(is_phi))
    }

    /// What replacing some values has to gain beyond their prices. `uses` counts those of the first.
    pub(super) fn doubt(&self, old: &[Value], new: Value, uses: u32) -> Cost {
        let func = self.func();
        if !self.model.has_extras() {
            return 0;
        }
        let is_next = |block: Block| matches!(func[block].preds[..], [edge] if func[edge].from == func[new].block);
        let is_hoist = old.len() > 1 && func.is_pure(func[new].op);
        let far = old.iter().filter(|&&value| is_hoist && !is_next(func[value].block)).count() as Cost;
        // Addresses, tests and casts mostly vanish into their users, so sharing them saves next to nothing.
        let is_folded = matches!(func.code(new), Opcode::Gep | Opcode::ICmp | Opcode::ZExt | Opcode::SExt);
        let far = if is_folded { far } else { far.min(1) };
        // Its users pay for an address, but their nodes stay as they are.
        let reach = |address| self.model.price(self.address(Operation::Displacement, address)).fixed;
        let is_address = old.len() == 1 && [old[0], new].iter().all(|&value| func.code(value) == Opcode::Gep);
        if is_address && func.code(func[new].args[0]) == Opcode::Freeze {
            return (reach(new) - reach(old[0])) * Cost::from(uses);
        }
        self.plain(Operation::Change).fixed + far * self.plain(Operation::Hoist).fixed
    }

    /// The extra for having an address in a register.
    fn in_register(&self, value: Value, pay: Pay) {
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
        self.layout_extras(|_, extra| total += extra);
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
            for &edge in &func[block].preds {
                let from = func[edge].from;
                for input in phis.iter().map(|&phi| func.input(phi, edge)).filter(|&input| lives[input].uses > 1) {
                    total += price(self.describe(Operation::Copy, &[input]), from);
                }
                if func[from].exits.len() > 1 && !phis.is_empty() {
                    total += price(plain(Operation::Split), from);
                }
            }
        }
        total
    }
}

/// The extra for an index that is multiplied by this.
pub(super) fn scaling(scale: i128) -> Option<Instruction> {
    let operation = if scale.count_ones() == 1 { Operation::Scale } else { Operation::Stride };
    (scale > 1).then(|| Instruction { constant_bits: signed_bits(scale), ..plain(operation) })
}

pub(super) fn is_call(func: &Function, inst: Value) -> bool {
    matches!(func.code(inst), Opcode::Call | Opcode::Invoke)
        && !func
            .shape(func[inst].op)
            .is_some_and(|shape| matches!(shape.role, Role::Assume | Role::LifetimeStart | Role::LifetimeEnd))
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
