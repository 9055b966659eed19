; what: Terms cancel, and a product by a power of two is a shift.
; count: total=2
; has: shl i32 %x, 4
; needs: arithmetic

define i32 @f(i32 %x, i32 %y) {
entry:
  %sum = add i32 %y, %x
  %back = sub i32 %sum, %y
  %r = mul i32 %back, 16
  ret i32 %r
}
