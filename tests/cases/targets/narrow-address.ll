; what: An address cut to 32 bits does not tell 64-bit pointers apart.
; lacks: icmp eq ptr

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i1 @f(ptr %p, ptr %q) {
entry:
  %a = ptrtoint ptr %p to i32
  %b = ptrtoint ptr %q to i32
  %r = icmp eq i32 %a, %b
  ret i1 %r
}
