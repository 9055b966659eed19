; what: Volatile stores of different constants are one store of a select.
; flags: --cost count
; count: store=1 select=1 br=0
; needs: sinking
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(i1 %c, ptr %port) {
  br i1 %c, label %on, label %off
on:
  store volatile i32 2, ptr %port
  ret void
off:
  store volatile i32 3, ptr %port
  ret void
}
