//! Lets cost models of your own choose between a multiplication and a shift with an addition.
//!
//! Run it with `cargo run --example cost_model`.

use std::sync::Arc;

use phisat::extract::{CostModel, Instruction, Operation, Price};
use phisat::ir::{BinaryOp, Builder, Opcode, Type};
use phisat::{Cost, Optimizer, Options, Rules};

/// A machine on which all but a multiplication takes a cycle for each register that it fills.
struct Machine {
    multiply: i64,
}

impl CostModel for Machine {
    fn price(&self, instruction: Instruction) -> Price {
        let cycles = if instruction.operation == Operation::Multiply { self.multiply } else { 1 };
        // Prices are in thousandths.
        Price { fixed: 0, per_run: 1000 * cycles * i64::from(instruction.words) }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let int = Type::int(32);
    let mut b = Builder::new("times_five", int);
    let (x, five) = (b.param(int), b.int(int, 5));
    let product = b.binary(BinaryOp::Mul, x, five);
    b.ret(Some(product));
    let func = b.finish()?;

    let rules = Rules::parse([("five.rules", "(rule times-five (mul ?x 5) = (add (shl ?x 2) ?x))")])?;
    for (multiply, expected) in [(1, &[Opcode::Mul, Opcode::Ret][..]), (32, &[Opcode::Shl, Opcode::Add, Opcode::Ret])] {
        let cost = Cost::Custom(Arc::new(Machine { multiply }));
        let (result, report) =
            Optimizer::new(Options { cost, ..Options::with_rules(rules.clone()) }).optimize(&func)?;
        println!(
            "; a multiplication takes {multiply}: {} cycles -> {}\n{result}",
            report.cost_before, report.cost_after
        );
        assert_eq!(result.instructions().map(|inst| result.code(inst)).collect::<Vec<_>>(), expected);
    }
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
