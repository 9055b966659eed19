; what: A tail call keeps its return, though it never gets there. Without that it would be a call, with a frame to unwind.
; has: @jumps ... tail call i32 @fail ... ret i32 ... @calls ... unreachable
; count: ret=1 unreachable=1
; needs: after-noreturn
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @fail(i32) noreturn

define i32 @jumps(i32 %code) {
  %never = tail call i32 @fail(i32 %code)
  ret i32 %never
}

define i32 @calls(i32 %code) {
  %never = call i32 @fail(i32 %code)
  ret i32 %never
}
