; what: Two addresses that differ in one index are one address.
; flags: --cost count
; count: getelementptr=1
; needs: select-of-long-ops

define ptr @f(i1 %c, ptr %p, i64 %row, i64 %i, i64 %j) {
  %a = getelementptr [8 x i32], ptr %p, i64 %row, i64 %i
  %b = getelementptr [8 x i32], ptr %p, i64 %row, i64 %j
  %r = select i1 %c, ptr %a, ptr %b
  ret ptr %r
}
