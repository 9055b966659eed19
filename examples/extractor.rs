//! An extractor of your own: it starts from the program, and keeps each single change that pays.
//!
//! Run it with `cargo run --example extractor`.

use std::sync::Arc;

use phisat::extract::{Extractor, Problem, Solution};
use phisat::llvm::Module;
use phisat::{Cost, Optimizer, Options};

struct Climber;

impl Extractor for Climber {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        let class_of = |node| problem.class(node).as_u32() as usize;
        // The first node of each class is the program as it stands.
        let mut choices = vec![None; problem.class_count()];
        problem.nodes().rev().for_each(|node| choices[class_of(node)] = Some(node));
        let mut best = problem.evaluate(&choices).ok()?;
        for node in problem.nodes() {
            let old = choices[class_of(node)].replace(node);
            // `evaluate` refuses choices that do not go together. It reads the whole problem, so this is quadratic.
            match problem.evaluate(&choices) {
                Ok(solution) if solution.cost < best.cost => best = solution,
                _ => choices[class_of(node)] = old,
            }
        }
        Some(best)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let func = Module::parse(include_bytes!("tour.ll"))?.function_named("weigh").ok_or("there is no @weigh")??;
    let optimizer = Optimizer::new(Options { cost: Cost::Count, extractor: Arc::new(Climber), ..Options::default() });
    let (result, report) = optimizer.optimize(&func)?;
    println!("; {} instructions -> {}\n{result}", report.instructions_before, report.instructions_after);
    assert!(report.instructions_after < report.instructions_before);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
