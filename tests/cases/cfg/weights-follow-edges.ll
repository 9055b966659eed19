; what: When a branch on a negation swaps its edges, their weights go along.
; has: br i1 %c, label %rare, label %usual, !prof
; has: !"branch_weights", i32 3 ... , i32 997
; lacks: label %usual, !prof !0
; needs: branches

declare void @yes()
declare void @no()

define void @f(i1 %c) {
entry:
  %not = xor i1 %c, true
  br i1 %not, label %usual, label %rare, !prof !0
usual:
  call void @yes()
  ret void
rare:
  call void @no()
  ret void
}

!0 = !{!"branch_weights", i32 997, i32 3}
