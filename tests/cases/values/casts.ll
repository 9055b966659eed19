; what: Widening and narrowing again cancel.
; flags: --cost count
; has: ret i16 %x
; needs: casts

define i16 @f(i16 %x) {
entry:
  %wide = sext i16 %x to i64
  %less = trunc i64 %wide to i32
  %r = trunc i32 %less to i16
  ret i16 %r
}
