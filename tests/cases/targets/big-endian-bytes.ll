; what: The first byte of a stored word is its highest on a big-endian target.
; lacks: ret i8 4

target datalayout = "E-m:e-i64:64-n32:64"
target triple = "powerpc64-unknown-linux-gnu"

define i8 @f(ptr %p) {
entry:
  store i32 16909060, ptr %p
  %r = load i8, ptr %p
  ret i8 %r
}
