; what: Offsets wrap, and pointers are four bytes, on a 32-bit target.
; has: ret ptr %p
; needs: addresses

target datalayout = "e-m:e-p:32:32-i64:64-n32-S128"
target triple = "riscv32-unknown-elf"

define ptr @f(ptr %p) {
entry:
  %up = getelementptr ptr, ptr %p, i32 3
  %r = getelementptr i8, ptr %up, i64 4294967284
  ret ptr %r
}
