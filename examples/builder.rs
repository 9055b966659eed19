//! Builds a function without text, optimizes it, and walks the result.
//!
//! Run it with `cargo run --example builder`.

use phisat::Optimizer;
use phisat::ir::{BinaryOp, Builder, OpaqueOp, Type, View};

const LOG: OpaqueOp = OpaqueOp::effectful(1, "log");
const FLUSH: OpaqueOp = OpaqueOp::effectful(2, "flush");

/// `(if wide { log(x); x * 100 } else { flush(); y * 100 }) + 0`
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let int = Type::int(32);
    let mut b = Builder::new("weigh", int);
    let (wide, x, y) = (b.param(Type::bool()), b.param(int), b.param(int));
    let (long, short, join) = (b.block(), b.block(), b.block());
    let (zero, hundred, scaled) = (b.int(int, 0), b.int(int, 100), b.phi(join, int));
    b.branch(wide, long, short);

    for (arm, effect, args, value) in [(long, LOG, &[x][..], x), (short, FLUSH, &[], y)] {
        b.switch_to(arm);
        b.opaque(effect, Type::void(), args);
        let product = b.binary(BinaryOp::Mul, value, hundred);
        b.add_input(scaled, arm, product);
        b.jump(join);
    }

    b.switch_to(join);
    let sum = b.binary(BinaryOp::Add, scaled, zero);
    b.ret(Some(sum));

    let (func, report, mapping) = Optimizer::default().optimize_mapped(&b.finish()?)?;
    for &block in &func.layout {
        println!("{block}:");
        for &inst in &func[block].insts {
            println!("  {inst}: {} = {:?}", func[inst].ty, func.view(inst));
        }
    }
    println!("{} instructions -> {}", report.instructions_before, report.instructions_after);

    // One multiplication has moved below the phi, and now does the work of the sum.
    let heir = mapping.value(sum).ok_or("the sum is gone")?;
    let View::Binary(BinaryOp::Mul, chosen, factor) = func.view(heir) else { return Err("no product".into()) };
    assert_eq!((func.view(chosen), factor), (View::Phi(vec![(long, x), (short, y)]), hundred));
    assert_eq!(mapping.blocks(join), [func[heir].block]);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
