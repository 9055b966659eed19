; what: Constant offsets add up, whatever the types that spell them.
; has: ret ptr %p
; needs: addresses

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @f(ptr %p) {
entry:
  %field = getelementptr {i32, i64}, ptr %p, i64 1, i32 1
  %r = getelementptr i32, ptr %field, i64 -6
  ret ptr %r
}
