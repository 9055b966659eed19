; what: The low bits of a shifted value are known.
; has: ret i32 1
; needs: constants bits

define i32 @f(i32 %x) {
entry:
  %up = shl i32 %x, 3
  %odd = add i32 %up, 5
  %r = and i32 %odd, 3
  ret i32 %r
}
