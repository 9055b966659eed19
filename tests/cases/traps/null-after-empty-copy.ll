; what: A copy of no bytes says nothing of its pointers.
; has: icmp eq ptr %to, null
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i1 @f(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 0, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %length, i1 false)
  %absent = icmp eq ptr %to, null
  ret i1 %absent
}
