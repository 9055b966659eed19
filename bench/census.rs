//! Lists what a cost model is asked about each function of a module, for `bench/fit`.
//!
//! Each line is `FUNCTION OPERATION WORDS OPERANDS CONSTANT_BITS`, once for each time that it is paid.

use std::error::Error;
use std::io::{BufWriter, Write, stdout};
use std::sync::{Arc, mpsc};

use phisat::extract::{CostModel, Instruction, Price};
use phisat::llvm::Module;
use phisat::{Cost, Optimizer, Options, Rules};

struct Recorder(mpsc::Sender<Instruction>);

impl CostModel for Recorder {
    fn price(&self, instruction: Instruction) -> Price {
        self.0.send(instruction).expect("the receiver outlives the optimizer");
        Price::default()
    }

    fn has_extras(&self) -> bool {
        true
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let text = std::fs::read(std::env::args_os().nth(1).ok_or("usage: census MODULE.ll")?)?;
    let module = Module::parse(&text)?;
    let (sender, receiver) = mpsc::channel();
    // Without rules, the optimizer prices a function once and stops.
    let options = Options::with_rules(Rules::parse([("empty.rules", "")])?);
    let optimizer = Optimizer::new(Options { cost: Cost::Custom(Arc::new(Recorder(sender))), ..options });
    let mut out = BufWriter::new(stdout().lock());
    for (index, definition) in module.definitions().enumerate() {
        optimizer.optimize(&module.function(index)?)?;
        for Instruction { operation, words, operands, constant_bits } in receiver.try_iter() {
            writeln!(out, "{} {operation:?} {words} {operands} {constant_bits}", definition.name)?;
        }
    }
    Ok(out.flush()?)
}
