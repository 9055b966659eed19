; what: A branch on a constant is a jump.
; lacks: call void @no
; needs: branches

declare void @yes()
declare void @no()

define void @f() {
entry:
  br i1 true, label %taken, label %other
taken:
  call void @yes()
  ret void
other:
  call void @no()
  ret void
}
