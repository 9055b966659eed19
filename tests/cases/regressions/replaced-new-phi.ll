; what: a new phi that gives way to an alternative must not stand among the phis of a block that gains an edge
target datalayout = "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64_be-unknown-linux-gnu"
declare void @see.ptr(ptr) nounwind willreturn
!3 = !{!"branch_weights", i32 1, i32 200}

define i64 @f(i64 noundef %v0, ptr nonnull %v4) {
b0:
  br i1 false, label %b1, label %b2, !prof !3

b1:
  switch i64 %v0, label %b3 [
    i64 3, label %b4
  ]

b2:
  switch i64 %v0, label %b6 [
    i64 4, label %b8
  ]

b3:
  ret i64 0

b4:
  br label %b9

b6:
  br i1 false, label %b9, label %b9

b8:
  br label %b9

b9:
  %v28 = phi i64 [ 576460752303423487, %b4 ], [ 0, %b6 ], [ 0, %b6 ], [ 31, %b8 ]
  %v29 = trunc i64 %v28 to i16
  %v30 = sext i16 %v29 to i64
  call void @see.ptr(ptr %v4)
  ret i64 %v30
}
