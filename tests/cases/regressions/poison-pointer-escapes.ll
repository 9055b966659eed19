; what: a callee that is handed a poison pointer cannot write through it
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @see.ptr(ptr) nounwind willreturn

define i1 @f(i32 %v0, i1 %v2, ptr align 4 dereferenceable(16) %v4, ptr noundef noalias %v5) {
b0:
  %v9 = icmp ult i16 poison, 1
  store i32 %v0, ptr %v5, align 2
  %v19 = select i1 %v9, ptr %v5, ptr %v4
  call void @see.ptr(ptr %v19)
  ret i1 %v2
}

declare i32 @llvm.umin.i32(i32, i32)
