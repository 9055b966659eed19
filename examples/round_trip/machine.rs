//! An IR that is not LLVM's: registers of 64 bits that can be assigned, no phis, no poison.

use std::fmt;

pub type Register = usize;
pub type Label = usize;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(Register),
    Number(i64),
}

/// Everything wraps, and a shift takes its distance modulo 64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal,
    Less,
    LessUnsigned,
}

#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Move(Register, Operand),
    Compute(Register, Arithmetic, Operand, Operand),
    /// The third operand if the test holds of the first two, and else the fourth.
    Choose(Register, Test, [Operand; 4]),
    /// A hash that LLVM has no word for.
    Scramble(Register, Operand),
    Print(Operand),
}

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Jump(Label),
    Branch(Test, Operand, Operand, Label, Label),
    Return(Operand),
}

/// It starts in block 0, with its arguments in the first registers and 0 in the others.
pub struct Program {
    pub arguments: usize,
    pub registers: usize,
    pub blocks: Vec<(Vec<Instruction>, Exit)>,
}

#[derive(Default)]
pub struct Run {
    pub result: i64,
    pub printed: Vec<i64>,
    /// Moves and jumps do not count: a register allocator would remove most.
    pub work: usize,
}

impl Arithmetic {
    fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Arithmetic::Add => a.wrapping_add(b),
            Arithmetic::Subtract => a.wrapping_sub(b),
            Arithmetic::Multiply => a.wrapping_mul(b),
            Arithmetic::And => a & b,
            Arithmetic::Or => a | b,
            Arithmetic::Xor => a ^ b,
            Arithmetic::ShiftLeft => a.wrapping_shl(b as u32),
            Arithmetic::ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
            Arithmetic::ShiftRightSigned => a.wrapping_shr(b as u32),
        }
    }
}

impl Test {
    fn holds(self, a: i64, b: i64) -> bool {
        match self {
            Test::Equal => a == b,
            Test::Less => a < b,
            Test::LessUnsigned => (a as u64) < b as u64,
        }
    }
}

impl Operand {
    fn read(self, registers: &[i64]) -> i64 {
        match self {
            Operand::Register(register) => registers[register],
            Operand::Number(number) => number,
        }
    }
}

impl Program {
    pub fn run(&self, arguments: &[i64]) -> Run {
        let (mut run, mut r, mut label) = (Run::default(), arguments.to_vec(), 0);
        r.resize(self.registers, 0);
        loop {
            let (instructions, exit) = &self.blocks[label];
            for &instruction in instructions {
                run.work += usize::from(!matches!(instruction, Instruction::Move(..)));
                match instruction {
                    Instruction::Move(to, a) => r[to] = a.read(&r),
                    Instruction::Compute(to, op, a, b) => r[to] = op.apply(a.read(&r), b.read(&r)),
                    Instruction::Choose(to, test, [a, b, yes, no]) => {
                        r[to] = if test.holds(a.read(&r), b.read(&r)) { yes } else { no }.read(&r)
                    }
                    Instruction::Scramble(to, a) => r[to] = a.read(&r).swap_bytes().rotate_left(13) ^ 0x5bd1,
                    Instruction::Print(a) => run.printed.push(a.read(&r)),
                }
            }
            run.work += usize::from(matches!(exit, Exit::Branch(..)));
            label = match *exit {
                Exit::Jump(next) => next,
                Exit::Branch(test, a, b, yes, _) if test.holds(a.read(&r), b.read(&r)) => yes,
                Exit::Branch(.., no) => no,
                Exit::Return(a) => return Run { result: a.read(&r), ..run },
            };
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, (instructions, exit)) in self.blocks.iter().enumerate() {
            writeln!(f, "  {label}:")?;
            instructions.iter().try_for_each(|instruction| writeln!(f, "    {instruction:?}"))?;
            writeln!(f, "    {exit:?}")?;
        }
        Ok(())
    }
}
