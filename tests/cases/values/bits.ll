; what: An operand absorbs a term that contains it.
; has: ret i32 %x
; needs: bits

define i32 @f(i32 %x, i32 %y) {
entry:
  %some = and i32 %y, %x
  %r = or i32 %some, %x
  ret i32 %r
}
