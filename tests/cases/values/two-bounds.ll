; what: Two bounds on one value are one test.
; count: icmp=1 and=0
; needs: conditions

define i1 @f(i8 noundef %letter) {
entry:
  %low = icmp ugt i8 %letter, 96
  %high = icmp ult i8 %letter, 123
  %r = and i1 %low, %high
  ret i1 %r
}
