//! Prints the cost and the time of each extractor on serialized e-graphs.
//!
//! `cargo run --release -p phisat-extract --example gym -- EFFORT FILE.json...`

use std::error::Error;
use std::time::Instant;

use phisat_extract::{Extractor, Greedy, Ilp, Local, Problem, Tree};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let ilp = Ilp { effort: args.next().ok_or("usage: gym EFFORT FILE.json...")?.parse()? };
    let extractors: [(&str, &dyn Extractor); 4] =
        [("tree", &Tree), ("greedy", &Greedy), ("local", &Local), ("ilp", &ilp)];
    extractors.iter().for_each(|(name, _)| print!("{name:>8} {:>8}", "ms"));
    println!("{:>9}", "bound");
    for path in args {
        let graph = Problem::from_json(&std::fs::read_to_string(&path)?)?;
        let mut bound = 0;
        for (_, extractor) in extractors {
            let start = Instant::now();
            let solution = extractor.extract(&graph.problem).ok_or("no solution")?;
            let milliseconds = start.elapsed().as_secs_f64() * 1e3;
            print!("{:8} {milliseconds:8.2}", graph.problem.check(&solution)? as f64 / graph.unit);
            bound = solution.lower_bound.unwrap_or(bound);
        }
        println!("{:9.0} {path}", bound as f64 / graph.unit);
    }
    Ok(())
}
