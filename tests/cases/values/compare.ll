; what: An equation is solved for its variable.
; count: add=0
; has: icmp eq i32 %x, 13
; needs: compare

define i1 @f(i32 %x) {
entry:
  %sum = add i32 %x, 7
  %r = icmp eq i32 %sum, 20
  ret i1 %r
}
