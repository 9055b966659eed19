; what: a call that reads memory which holds undef gives the same result before and after
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @see.i32(i32) nounwind willreturn
declare i32 @reads(i32) nounwind willreturn memory(read)

define i8 @f(i8 %v0, ptr noundef %v4) {
b0:
  store i8 %v0, ptr %v4, align 1
  %v6 = call i32 @reads(i32 0)
  call void @see.i32(i32 %v6)
  ret i8 %v0
}

declare i8 @llvm.smax.i8(i8, i8)
declare i8 @llvm.umin.i8(i8, i8)
