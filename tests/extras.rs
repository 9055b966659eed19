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

const BRANCHY: &str = "
    declare void @g(ptr, i32)
    define void @f(ptr %p, i32 %x) {
    entry:
      %far = getelementptr i8, ptr %p, i64 400
      %base = freeze ptr %far
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %step ], [ %next, %step ], [ %next, %step ]
      switch i32 %i, label %step [ i32 0, label %one i32 1, label %two i32 3, label %one i32 5, label %two ]
    one:
      call void @g(ptr %p, i32 1)
      store i32 %x, ptr %base
      br label %step
    two:
      call void @g(ptr %p, i32 2)
      store i32 %x, ptr %base
      br label %step
    step:
      %next = add i32 %i, 1
      %slot = getelementptr [16 x i8], ptr %p, i32 %x
      switch i32 %x, label %done [ i32 1, label %loop i32 2, label %loop i32 9, label %loop ]
    done:
      ret void
    }";

#[test]
fn each_extra_is_paid_as_often_as_it_occurs() {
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
        ("twin = 1", 0.0),
    ] {
        assert_eq!(paid(FUNCTION, entry), expected, "{entry}");
    }
}

#[test]
fn loops_switches_and_common_ends_have_theirs() {
    for (entry, expected) in [
        ("counter = 1", 1.0),
        ("scale = { constant_over = { 5 = 1 } }", 1.0),
        ("pin = 1", 1.0),
        ("jump_table = { per_operand = 1 }", 6.0),
        ("bound = 1", 1.0),
        ("cluster = { base = 10, per_operand = 1 }", 21.0),
        ("twin = { base = 10, per_operand = 1 }", -11.0),
        ("echo = 1", -1.0),
        ("change = 1\nhoist = 1\nreroute = 1\nmargin = 1", 0.0),
    ] {
        assert_eq!(paid(BRANCHY, entry), expected, "{entry}");
    }
}

fn paid(text: &str, entry: &str) -> f64 {
    let model = Model::parse(&format!("format = 1\n[fixed]\ndefault = 0\n{entry}")).unwrap();
    let options = Options { cost: Cost::Custom(Arc::new(model)), ..Options::with_rules(Rules::none()) };
    Optimizer::new(options).optimize(&phisat::llvm::parse_function(text).unwrap()).unwrap().1.cost_before
}
