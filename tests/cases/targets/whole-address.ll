; what: On a 32-bit target it does.
; flags: --cost count
; has: icmp eq ptr
; needs: addresses

target datalayout = "e-m:e-p:32:32-i64:64-n32-S128"
target triple = "riscv32-unknown-elf"

define i1 @f(ptr %p, ptr %q) {
entry:
  %a = ptrtoint ptr %p to i32
  %b = ptrtoint ptr %q to i32
  %r = icmp eq i32 %a, %b
  ret i1 %r
}
