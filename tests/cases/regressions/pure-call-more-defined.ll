; what: a pure call whose argument loses a flag is no counterexample, even if another call has the new argument
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @see.i32(i32) nounwind willreturn
declare i32 @pure(i32) nounwind willreturn memory(none)

define i64 @f(i64 %v0) {
b0:
  %v5 = trunc nsw i64 %v0 to i32
  %v6 = call i32 @pure(i32 %v5)
  %v8 = icmp ne i32 %v6, 0
  br i1 %v8, label %b2, label %b1

b1:
  %v16 = trunc i64 %v0 to i32
  %v18 = call range(i32 0, 8) i32 @pure(i32 0)
  call void @see.i32(i32 %v16)
  ret i64 %v0

b2:
  ret i64 %v0
}
