//! From the register machine to phisat.

use phisat::extract::Operation;
use phisat::ir::{BinaryOp, Block, BuildError, Builder, Function, Modes, OpaqueOp, Predicate, Type, Value};

use crate::machine::{Arithmetic, Exit, Instruction, Operand, Program, Test};

pub const SCRAMBLE: OpaqueOp = OpaqueOp { priced_as: Operation::Multiply, ..OpaqueOp::pure(0, "scramble") };
pub const PRINT: OpaqueOp = OpaqueOp::effectful(1, "print");

pub const ARITHMETIC: [(Arithmetic, BinaryOp); 9] = [
    (Arithmetic::Add, BinaryOp::Add),
    (Arithmetic::Subtract, BinaryOp::Sub),
    (Arithmetic::Multiply, BinaryOp::Mul),
    (Arithmetic::And, BinaryOp::And),
    (Arithmetic::Or, BinaryOp::Or),
    (Arithmetic::Xor, BinaryOp::Xor),
    (Arithmetic::ShiftLeft, BinaryOp::Shl),
    (Arithmetic::ShiftRight, BinaryOp::LShr),
    (Arithmetic::ShiftRightSigned, BinaryOp::AShr),
];

/// A builder, and the value that each register has at the end of its current block.
struct Lowering {
    b: Builder,
    registers: Vec<Value>,
}

/// The function, and the block of each label.
///
/// Every block gets a phi for every register. That is SSA form without any analysis, and phisat drops the needless ones.
pub fn lower(program: &Program) -> Result<(Function, Vec<Block>), BuildError> {
    let word = Type::int(64);
    let mut b = Builder::new("program", word);
    b.set_modes(Modes::NO_TABLES);
    let blocks: Vec<Block> = program.blocks.iter().map(|_| b.block()).collect();
    let phis: Vec<Vec<Value>> =
        blocks.iter().map(|&block| (0..program.registers).map(|_| b.phi(block, word)).collect()).collect();
    let start = |register| if register < program.arguments { b.param(word) } else { b.int(word, 0) };
    let mut this = Lowering { registers: (0..program.registers).map(start).collect(), b };
    this.pass_on(&phis[0]);
    this.b.jump(blocks[0]);

    for (label, (instructions, exit)) in program.blocks.iter().enumerate() {
        this.b.switch_to(blocks[label]);
        this.registers.clone_from(&phis[label]);
        instructions.iter().for_each(|&instruction| this.instruction(instruction));
        match *exit {
            Exit::Jump(next) => {
                this.pass_on(&phis[next]);
                this.b.jump(blocks[next]);
            }
            Exit::Branch(test, a, b, yes, no) => {
                let condition = this.test(test, a, b);
                this.pass_on(&phis[yes]);
                this.pass_on(&phis[no]);
                this.b.branch(condition, blocks[yes], blocks[no]);
            }
            Exit::Return(result) => {
                let result = this.read(result);
                this.b.ret(Some(result));
            }
        }
    }
    Ok((this.b.finish()?, blocks))
}

impl Lowering {
    fn pass_on(&mut self, phis: &[Value]) {
        for (&phi, &value) in phis.iter().zip(&self.registers) {
            self.b.add_input(phi, self.b.current(), value);
        }
    }

    fn read(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => self.registers[register],
            Operand::Number(number) => self.b.int(Type::int(64), number),
        }
    }

    fn test(&mut self, test: Test, a: Operand, b: Operand) -> Value {
        let predicate = match test {
            Test::Equal => Predicate::Eq,
            Test::Less => Predicate::Slt,
            Test::LessUnsigned => Predicate::Ult,
        };
        let (a, b) = (self.read(a), self.read(b));
        self.b.icmp(predicate, a, b)
    }

    fn instruction(&mut self, instruction: Instruction) {
        match instruction {
            Instruction::Move(to, a) => self.registers[to] = self.read(a),
            Instruction::Compute(to, op, a, b) => {
                let (op, a, mut b) = (ARITHMETIC[op as usize].1, self.read(a), self.read(b));
                // phisat's shifts are poison beyond the width, so the machine's rule has to be spelled out.
                if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
                    let low_bits = self.read(Operand::Number(63));
                    b = self.b.binary(BinaryOp::And, b, low_bits);
                }
                self.registers[to] = self.b.binary(op, a, b);
            }
            Instruction::Choose(to, test, [a, b, yes, no]) => {
                let (condition, yes, no) = (self.test(test, a, b), self.read(yes), self.read(no));
                self.registers[to] = self.b.select(condition, yes, no);
            }
            Instruction::Scramble(to, a) => {
                let a = self.read(a);
                self.registers[to] = self.b.opaque(SCRAMBLE, Type::int(64), &[a]);
            }
            Instruction::Print(a) => {
                let a = self.read(a);
                self.b.opaque(PRINT, Type::void(), &[a]);
            }
        }
    }
}
