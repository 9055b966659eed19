; what: A branch on a phi of compares is copied to where each compare is.
; count: phi=0
; needs: threading

declare void @left()
declare void @right()
declare void @yes()
declare void @no()

define void @f(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = icmp slt i32 %a, 12
  br label %join
two:
  call void @right()
  %y = icmp eq i32 %b, 99
  br label %join
join:
  %go = phi i1 [%x, %one], [%y, %two]
  br i1 %go, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
