//! A cost model's extras are paid where they are due, and nowhere else.

use std::sync::Arc;

use phisat::extract::Model;
use phisat::{Cost, Optimizer, Options, Rules};

const FUNCTION: &str = "
    declare void @g(ptr, i32)
    define i32 @f(ptr %p, i32 %x, i1 %c) {
    entry:
      %far = getelementptr i8, ptr %p, i64 400
      %v = load i32, ptr %far
      br i1 %c, label %one, label %two
    one:
      call void @g(ptr %far, i32 7)
      br label %join
    two:
      call void @g(ptr null, i32 7)
      br label %join
    join:
      %r = phi i32 [ %v, %one ], [ %x, %two ]
      %sum = add i32 %r, %x
      ret i32 %sum
    }";

#[test]
fn each_extra_is_paid_as_often_as_it_occurs() {
    let func = phisat::llvm::parse_function(FUNCTION).unwrap();
    let options = Options::with_rules(Rules::parse([("empty.rules", "")]).unwrap());
    for (entry, expected) in [
        ("displacement = { constant_over = { 8 = 1 } }", 1.0),
        ("displacement = { constant_over = { 10 = 1 } }", 0.0),
        ("address = 1", 1.0),
        ("symbol = 1", 0.0),
        ("constant = 1", 3.0),
        ("test = 1", 1.0),
        ("split = 1", 0.0),
        ("copy = 1", 1.0),
        ("saved = 1", 2.0),
        ("twin = { per_operand = 1 }", -2.0),
    ] {
        let model = Model::parse(&format!("format = 1\n[fixed]\ndefault = 0\n{entry}")).unwrap();
        let optimizer = Optimizer::new(Options { cost: Cost::Custom(Arc::new(model)), ..options.clone() });
        assert_eq!(optimizer.optimize(&func).unwrap().1.cost_before, expected, "{entry}");
    }
}
