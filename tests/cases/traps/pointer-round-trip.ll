; what: A pointer made from a computed address is not the pointer that the address came from.
; count: inttoptr=1

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @f(ptr %p, ptr %q) {
entry:
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %distance = sub i64 %b, %a
  %address = add i64 %a, %distance
  %r = inttoptr i64 %address to ptr
  ret ptr %r
}
