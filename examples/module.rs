//! Optimizes a module for size, and says which rules changed each function.
//!
//! Run it with `cargo run --example module`.

use phisat::llvm::Module;
use phisat::{Cost, Optimizer, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = Module::parse(include_bytes!("tour.ll"))?;
    let optimizer = Optimizer::new(Options { cost: Cost::Size, ..Options::default() });
    let optimized = optimizer.optimize_module(&module, |_bytes_done| {})?;
    for outcome in &optimized.outcomes {
        match &outcome.report {
            Ok(report) => {
                println!("; @{}: {:.0} -> {:.0} bytes", outcome.name, report.cost_before, report.cost_after);
                for (rule, times) in &report.rules_used {
                    println!(";   {times} x {rule}");
                }
            }
            Err(error) => println!("; @{} is kept as it was: {error}", outcome.name),
        }
    }
    Ok(optimized.write(&mut std::io::stdout())?)
}

#[test]
fn it_runs() {
    main().unwrap();
}
