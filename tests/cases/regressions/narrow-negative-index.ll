; what: an `inbounds` address that steps out and back by a narrow negative index does not stand for a direct one
; flags: --cost count
; lacks: ret ptr %a
define ptr @neg(ptr %p, ptr %o) {
  %a = getelementptr inbounds [100 x i8], ptr %p, i8 1, i8 -99
  store ptr %a, ptr %o
  %b = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %b
}
