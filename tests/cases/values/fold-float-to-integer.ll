; what: Operations on constants fold, floats too.
; count: total=1
; has: ret i32 45
; needs: constants

define i32 @f() {
entry:
  %product = mul i32 6, 7
  %sum = fadd double 1.25, 2.0
  %whole = fptosi double %sum to i32
  %r = add i32 %product, %whole
  ret i32 %r
}
