; what: A remainder is below its divisor.
; has: ret i1 true
; needs: constants

define i1 @f(i32 %x) {
entry:
  %digit = urem i32 %x, 10
  %r = icmp ult i32 %digit, 10
  ret i1 %r
}
