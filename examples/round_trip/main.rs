//! Takes a register machine's code through phisat and back, and checks the result by running both.
//!
//! Run it with `cargo run --example round_trip`.

mod back;
mod machine;
#[cfg(test)]
mod tests;
mod there;

use machine::{Arithmetic::*, Exit::*, Instruction::*, Operand::*, Program, Test::*};
use phisat::Optimizer;

/// Takes `r1` steps of a walk from `r0`, and prints where it goes. A front end has left it clumsy.
fn walk() -> Program {
    let [x, steps, is_even, sum, t] = [0, 1, 2, 3, 4];
    let blocks = vec![
        (vec![Move(sum, Number(0))], Jump(1)),
        (vec![], Branch(Less, Number(0), Register(steps), 2, 8)),
        (vec![Compute(t, And, Register(x), Number(1))], Branch(Equal, Register(t), Number(0), 3, 4)),
        (vec![Compute(x, ShiftRight, Register(x), Number(1)), Move(is_even, Number(1))], Jump(5)),
        (
            vec![
                Print(Register(x)),
                Compute(t, Multiply, Register(x), Number(3)),
                Compute(t, Add, Register(t), Number(8)),
                Compute(x, Subtract, Register(t), Number(7)),
                Move(is_even, Number(0)),
            ],
            Jump(5),
        ),
        (vec![], Branch(Equal, Register(is_even), Number(0), 7, 6)),
        (
            vec![
                Scramble(t, Register(x)),
                Compute(sum, Add, Register(sum), Register(t)),
                Scramble(t, Register(x)),
                Compute(sum, Xor, Register(sum), Register(t)),
                Print(Register(sum)),
            ],
            Jump(7),
        ),
        (vec![Compute(steps, Subtract, Register(steps), Number(1))], Jump(1)),
        (
            vec![Compute(t, Xor, Register(x), Register(x)), Compute(sum, Or, Register(sum), Register(t))],
            Return(Register(sum)),
        ),
    ];
    Program { arguments: 2, registers: 5, blocks }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let before = walk();
    let (func, blocks) = there::lower(&before)?;
    let (result, _, mapping) = Optimizer::default().optimize_mapped(&func)?;
    let after = back::raise(&result)?;
    println!("before:\n{before}\nafter:\n{after}");
    for (label, &block) in blocks.iter().enumerate() {
        let labels: Vec<_> = mapping.blocks(block).iter().map(|&new| back::label(&result, new)).collect();
        println!("the work of block {label} is in {labels:?}");
    }

    let mut work = [0, 0];
    for start in [i64::MIN, -7, 0, 1, 6, 27, 97, i64::MAX] {
        for steps in [-1, 0, 1, 2, 30] {
            let (old, new) = (before.run(&[start, steps]), after.run(&[start, steps]));
            assert_eq!((old.result, old.printed), (new.result, new.printed), "{steps} steps from {start}");
            work = [work[0] + old.work, work[1] + new.work];
        }
    }
    println!("both agree on every input; {} operations and branches before, {} after", work[0], work[1]);
    assert!(work[1] < work[0]);
    Ok(())
}
