; what: A condition is known in the arms of its own select.
; count: select=1
; needs: select

define i32 @f(i1 %c, i32 %a, i32 %b, i32 %d) {
entry:
  %inner = select i1 %c, i32 %a, i32 %b
  %r = select i1 %c, i32 %inner, i32 %d
  ret i32 %r
}
