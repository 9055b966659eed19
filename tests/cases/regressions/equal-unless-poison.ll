; what: a value that is known to equal a constant may be poison, so it cannot take the place of that constant in a phi
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @see.i8(i8) nounwind willreturn

define i8 @f(i8 noundef range(i8 0, 8) %v0, i8 %v1) {
b0:
  %v19 = and i8 %v1, 0
  switch i8 %v0, label %b5 [
    i8 9, label %b6
    i8 10, label %b6
  ]

b5:
  br label %b6

b6:
  %v21 = phi i8 [ %v19, %b0 ], [ %v19, %b0 ], [ 0, %b5 ]
  call void @see.i8(i8 %v21)
  ret i8 0
}
