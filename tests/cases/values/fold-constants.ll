; what: Operations on constants fold, floats too.
; count: total=2
; has: store double 3.25 ... ret i32 42
; needs: constants

define i32 @f(ptr %p) {
entry:
  %sum = fadd double 1.25, 2.0
  store double %sum, ptr %p
  %product = mul i32 6, 7
  ret i32 %product
}
