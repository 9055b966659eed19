; what: A member is what was put there.
; has: ret i32 %a
; needs: aggregates

define i32 @f(i32 %a, i64 %b) {
entry:
  %half = insertvalue {i32, i64} poison, i32 %a, 0
  %pair = insertvalue {i32, i64} %half, i64 %b, 1
  %r = extractvalue {i32, i64} %pair, 0
  ret i32 %r
}
