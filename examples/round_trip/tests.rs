//! The example's own program, and random ones, which bring back what it does not.

use fastrand::Rng;

use crate::machine::{Exit, Instruction, Operand, Program, Test};
use crate::there::ARITHMETIC;

const NUMBERS: [i64; 8] = [0, 1, -1, 2, 3, 64, 255, i64::MIN];
const BLOCKS: usize = 6;

fn operand(rng: &mut Rng) -> Operand {
    if rng.u8(..3) == 0 {
        Operand::Number(NUMBERS[rng.usize(..NUMBERS.len())])
    } else {
        Operand::Register(rng.usize(..3))
    }
}

fn test(rng: &mut Rng) -> Test {
    [Test::Equal, Test::Less, Test::LessUnsigned][rng.usize(..3)]
}

fn instruction(rng: &mut Rng) -> Instruction {
    let (to, [a, b, c, d]) = (rng.usize(..3), [(); 4].map(|()| operand(rng)));
    match rng.u8(..8) {
        0 => Instruction::Move(to, a),
        1 => Instruction::Choose(to, test(rng), [a, b, c, d]),
        2 => Instruction::Choose(to, test(rng), [a, b, a, b]),
        3 => Instruction::Scramble(to, a),
        4 => Instruction::Print(a),
        _ => Instruction::Compute(to, ARITHMETIC[rng.usize(..ARITHMETIC.len())].0, a, b),
    }
}

/// Its branches all lead forwards, so it ends.
fn program(rng: &mut Rng) -> Program {
    let block = |label: usize| {
        let exit = match label + 1 {
            BLOCKS => Exit::Return(Operand::Register(0)),
            next => Exit::Branch(test(rng), operand(rng), operand(rng), next, rng.usize(next..BLOCKS)),
        };
        ((0..rng.usize(..4)).map(|_| instruction(rng)).collect(), exit)
    };
    Program { arguments: 2, registers: 3, blocks: (0..BLOCKS).map(block).collect() }
}

#[test]
fn it_runs() {
    crate::main().unwrap();
}

#[test]
fn random_programs_come_back_the_same() {
    for seed in 0..200 {
        let before = program(&mut Rng::with_seed(seed));
        let result = phisat::optimize(crate::there::lower(&before).unwrap().0).unwrap();
        let after = crate::back::raise(&result).unwrap();
        for arguments in NUMBERS.iter().flat_map(|&a| NUMBERS.map(|b| [a, b])) {
            let (old, new) = (before.run(&arguments), after.run(&arguments));
            assert_eq!((old.result, old.printed), (new.result, new.printed), "seed {seed}, {arguments:?}\n{result}");
        }
    }
}
