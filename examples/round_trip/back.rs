//! From phisat to the register machine.
//!
//! Rules may bring in operations and widths that the input did not have, so more comes back than went there.
//! Each value gets the register with its number, where a narrow one is kept zero-extended.

use phisat::ir::{BinaryOp, Block, CastOp, Function, Predicate, UnaryOp, Value, View, mask};

use crate::machine::{Arithmetic, Exit, Instruction, Label, Operand, Program, Register, Test};
use crate::there::{ARITHMETIC, PRINT, SCRAMBLE};

struct Raising<'f> {
    func: &'f Function,
    program: Program,
    /// The instructions of the block being made.
    code: Vec<Instruction>,
}

/// The label of a block. Further labels are for edges and cases.
pub fn label(func: &Function, block: Block) -> Label {
    func.layout.iter().take_while(|&&other| other != block).count()
}

pub fn raise(func: &Function) -> Result<Program, String> {
    let blocks = vec![(Vec::new(), Exit::Jump(0)); func.layout.len()];
    let program = Program { arguments: func.params.len(), registers: func.params.len() + func.values.len(), blocks };
    let mut this = Raising { func, program, code: Vec::new() };
    for (label, &block) in func.layout.iter().enumerate() {
        func.body(block).iter().try_for_each(|&inst| this.instruction(inst))?;
        let exit = this.exit(block)?;
        this.program.blocks[label] = (std::mem::take(&mut this.code), exit);
    }
    Ok(this.program)
}

impl Raising<'_> {
    fn register(&self, value: Value) -> Register {
        self.program.arguments + value.as_u32() as usize
    }

    fn operand(&self, value: Value) -> Operand {
        match self.func.view(value) {
            View::Param(position) => Operand::Register(position),
            View::Int(number) => Operand::Number(number as i64),
            View::Undefined => Operand::Number(0),
            _ => Operand::Register(self.register(value)),
        }
    }

    fn bits(&self, value: Value) -> u32 {
        self.func[value].ty.bits().unwrap_or(64)
    }

    fn fresh(&mut self) -> Register {
        self.program.registers += 1;
        self.program.registers - 1
    }

    fn compute(&mut self, op: Arithmetic, a: Operand, b: Operand) -> Operand {
        let to = self.fresh();
        self.code.push(Instruction::Compute(to, op, a, b));
        Operand::Register(to)
    }

    fn signed(&mut self, value: Value) -> Operand {
        let (operand, spare) = (self.operand(value), i64::from(64 - self.bits(value)));
        if spare == 0 {
            return operand;
        }
        let high = self.compute(Arithmetic::ShiftLeft, operand, Operand::Number(spare));
        self.compute(Arithmetic::ShiftRightSigned, high, Operand::Number(spare))
    }

    /// A test with its operands, and the two outcomes in the order that it needs.
    fn compare<T>(
        &mut self,
        predicate: Predicate,
        a: Value,
        b: Value,
        [yes, no]: [T; 2],
    ) -> (Test, [Operand; 2], [T; 2]) {
        match predicate {
            Predicate::Eq => (Test::Equal, [self.operand(a), self.operand(b)], [yes, no]),
            Predicate::Ult => (Test::LessUnsigned, [self.operand(a), self.operand(b)], [yes, no]),
            Predicate::Slt => (Test::Less, [self.signed(a), self.signed(b)], [yes, no]),
            Predicate::Ugt | Predicate::Sgt => self.compare(predicate.swapped(), b, a, [yes, no]),
            _ => self.compare(predicate.inverse(), a, b, [no, yes]),
        }
    }

    /// Likewise for a condition, which the machine tests where it is used.
    fn condition<T>(&mut self, condition: Value, [yes, no]: [T; 2]) -> (Test, [Operand; 2], [T; 2]) {
        match self.func.view(condition) {
            View::ICmp(predicate, a, b) if self.is_only_tested(condition) => self.compare(predicate, a, b, [yes, no]),
            _ => (Test::Equal, [self.operand(condition), Operand::Number(0)], [no, yes]),
        }
    }

    /// Whether a comparison's one use is the branch that ends its block.
    fn is_only_tested(&self, value: Value) -> bool {
        let mut users = self.func.instructions().filter(|&user| self.func[user].args.contains(&value));
        let exit = self.func.terminator(self.func[value].block);
        matches!(self.func.view(exit), View::Branch(..)) && users.all(|user| user == exit)
    }

    fn instruction(&mut self, inst: Value) -> Result<(), String> {
        let to = self.register(inst);
        let choose = |(test, [a, b], [yes, no]): (_, [_; 2], [_; 2])| Instruction::Choose(to, test, [a, b, yes, no]);
        let instruction = match self.func.view(inst) {
            View::Binary(BinaryOp::AShr, a, b) => {
                Instruction::Compute(to, Arithmetic::ShiftRightSigned, self.signed(a), self.operand(b))
            }
            View::Binary(op, a, b) if let Some(&(op, _)) = ARITHMETIC.iter().find(|pair| pair.1 == op) => {
                Instruction::Compute(to, op, self.operand(a), self.operand(b))
            }
            View::Binary(op @ (BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax), a, b) => {
                let less = if matches!(op, BinaryOp::SMin | BinaryOp::SMax) { Predicate::Slt } else { Predicate::Ult };
                let picks = if matches!(op, BinaryOp::SMin | BinaryOp::UMin) { [a, b] } else { [b, a] };
                choose(self.compare(less, a, b, picks.map(|pick| self.operand(pick))))
            }
            View::Unary(UnaryOp::Abs, a) => {
                let (a, zero) = (self.signed(a), Operand::Number(0));
                Instruction::Choose(to, Test::Less, [a, zero, self.compute(Arithmetic::Subtract, zero, a), a])
            }
            View::Unary(UnaryOp::Freeze, a) | View::Cast(CastOp::ZExt | CastOp::Trunc, a) => {
                Instruction::Move(to, self.operand(a))
            }
            View::Cast(CastOp::SExt, a) => Instruction::Move(to, self.signed(a)),
            View::ICmp(..) if self.is_only_tested(inst) => return Ok(()),
            View::ICmp(predicate, a, b) => choose(self.compare(predicate, a, b, [1, 0].map(Operand::Number))),
            View::Select(condition, a, b) => choose(self.condition(condition, [self.operand(a), self.operand(b)])),
            View::Opaque(tag, &[a]) if tag == SCRAMBLE.tag => Instruction::Scramble(to, self.operand(a)),
            View::Opaque(tag, &[a]) if tag == PRINT.tag => Instruction::Print(self.operand(a)),
            other => return Err(format!("the machine has no {other:?}")),
        };
        self.code.push(instruction);
        if self.bits(inst) < 64 && !matches!(instruction, Instruction::Choose(..)) {
            let low_bits = Operand::Number(mask(self.bits(inst)) as i64);
            self.code.push(Instruction::Compute(to, Arithmetic::And, Operand::Register(to), low_bits));
        }
        Ok(())
    }

    fn exit(&mut self, block: Block) -> Result<Exit, String> {
        Ok(match self.func.view(self.func.terminator(block)) {
            View::Jump(to) => Exit::Jump(self.edge(block, to)),
            View::Branch(condition, yes, no) => {
                let (test, [a, b], [yes, no]) = self.condition(condition, [yes, no]);
                Exit::Branch(test, a, b, self.edge(block, yes), self.edge(block, no))
            }
            View::Switch(scrutinee, default, cases) => {
                let mut next = self.edge(block, default);
                for (number, to) in cases {
                    let (key, to) = (Operand::Number(number as i64), self.edge(block, to));
                    next =
                        self.new_block(Vec::new(), Exit::Branch(Test::Equal, self.operand(scrutinee), key, to, next));
                }
                Exit::Jump(next)
            }
            View::Ret(Some(result)) => Exit::Return(self.operand(result)),
            other => return Err(format!("the machine has no {other:?}")),
        })
    }

    /// The way into a block. Its phis become moves, which all read before any writes.
    fn edge(&mut self, from: Block, to: Block) -> Label {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for &phi in self.func.phis(to) {
            let View::Phi(inputs) = self.func.view(phi) else { continue };
            for (_, input) in inputs.into_iter().filter(|input| input.0 == from) {
                let between = self.fresh();
                reads.push(Instruction::Move(between, self.operand(input)));
                writes.push(Instruction::Move(self.register(phi), Operand::Register(between)));
            }
        }
        let to = label(self.func, to);
        if reads.is_empty() { to } else { self.new_block([reads, writes].concat(), Exit::Jump(to)) }
    }

    fn new_block(&mut self, code: Vec<Instruction>, exit: Exit) -> Label {
        self.program.blocks.push((code, exit));
        self.program.blocks.len() - 1
    }
}
