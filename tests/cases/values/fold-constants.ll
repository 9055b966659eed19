; what: Operations on constants fold, floats too.
; count: total=1
; has: ret i32 43
; needs: constants

define i32 @f() {
entry:
  %product = mul i32 6, 7
  %sum = fadd double 1.25, 2.0
  %above = fcmp ogt double %sum, 3.0
  %one = zext i1 %above to i32
  %r = add i32 %product, %one
  ret i32 %r
}
