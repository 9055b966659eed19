//! Times the library on a function of 20 instructions, for `bench/run latency`.
//!
//! It prints three times in microseconds: building and optimizing it for the first time, which reads the rules,
//! then the medians of building it again and of optimizing it again. The last number is the instructions left.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use phisat::ir::{BinaryOp, BuildError, Builder, Function, OpaqueOp, Predicate, Type};

const INSTRUCTIONS: usize = 20;

/// A loop that sums the bytes of a reader, which tells of its end by a negative number.
fn build() -> Result<Function, BuildError> {
    let int = Type::int(32);
    let mut b = Builder::new("sum", int);
    let count = b.param(int);
    let [zero, one, end, low, four] = [0, 1, -1, 255, 4].map(|number| b.int(int, number));
    let [head, read, join, work, done] = [(); 5].map(|()| b.block());
    let (index, sum, next) = (b.phi(head, int), b.phi(head, int), b.phi(join, int));
    b.jump(head);

    b.switch_to(head);
    let has_more = b.icmp(Predicate::Slt, index, count);
    b.branch(has_more, read, join);

    b.switch_to(read);
    let raw = b.opaque(OpaqueOp::effectful(0, "read"), int, &[index]);
    let byte = b.binary(BinaryOp::And, raw, low);
    b.jump(join);

    b.switch_to(join);
    let is_end = b.icmp(Predicate::Slt, next, zero);
    b.branch(is_end, done, work);

    b.switch_to(work);
    let masked = b.binary(BinaryOp::And, next, low);
    let scaled = b.binary(BinaryOp::Mul, masked, four);
    let total = b.binary(BinaryOp::Add, sum, scaled);
    let step = b.binary(BinaryOp::Add, index, one);
    b.jump(head);

    b.switch_to(done);
    let mixed = b.binary(BinaryOp::Xor, sum, index);
    let padded = b.binary(BinaryOp::Add, mixed, next);
    let result = b.binary(BinaryOp::Add, padded, one);
    b.ret(Some(result));

    let entry = b.entry();
    let inputs = [(index, entry, zero), (index, work, step), (sum, entry, zero), (sum, work, total)];
    for (phi, from, input) in inputs.into_iter().chain([(next, head, end), (next, read, byte)]) {
        b.add_input(phi, from, input);
    }
    b.finish()
}

fn main() -> Result<(), Box<dyn Error>> {
    let micros = |start: Instant| start.elapsed().as_secs_f64() * 1e6;
    let start = Instant::now();
    let left = phisat::optimize(build()?)?.instruction_count();
    let first = micros(start);
    assert_eq!(build()?.instruction_count(), INSTRUCTIONS);

    let repeats: usize = std::env::args().nth(1).ok_or("usage: latency REPEATS")?.parse()?;
    let (mut builds, mut optimizations) = (Vec::new(), Vec::new());
    for _ in 0..repeats {
        let start = Instant::now();
        let func = black_box(build()?);
        builds.push(micros(start));
        let start = Instant::now();
        black_box(phisat::optimize(func)?);
        optimizations.push(micros(start));
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times.get(repeats / 2).copied().unwrap_or(f64::NAN)
    };
    println!("{first} {} {} {left}", median(builds), median(optimizations));
    Ok(())
}
