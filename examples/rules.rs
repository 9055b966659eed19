//! Adds a rule of your own to the shipped ones.
//!
//! Run it with `cargo run --example rules`.

use std::path::Path;

use phisat::ir::{BinaryOp, Builder, Type, View};
use phisat::{Optimizer, Options, Rules};

const MINE: &str = "
; The product of the lesser and the greater is the product of the two.
(rule min-times-max (mul (umin ?x ?y) (umax ?x ?y)) = (mul ?x ?y))
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let int = Type::int(32);
    let mut b = Builder::new("area", int);
    let (x, y) = (b.param(int), b.param(int));
    let (short, long) = (b.binary(BinaryOp::UMin, x, y), b.binary(BinaryOp::UMax, x, y));
    let area = b.binary(BinaryOp::Mul, short, long);
    b.ret(Some(area));

    let rules = Rules::parse(Rules::shipped_files().into_iter().chain([(Path::new("mine.rules"), MINE)]))?;
    let (func, report) = Optimizer::new(Options::with_rules(rules)).optimize(&b.finish()?)?;
    println!("{func}; by {:?}", report.rules_used);

    assert_eq!(report.rules_used, [("min-times-max".to_owned(), 1)]);
    assert_eq!(func.view(func[func.entry()].insts[0]), View::Binary(BinaryOp::Mul, x, y));
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
