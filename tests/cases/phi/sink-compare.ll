; what: The same compare on both edges is one.
; flags: --cost count
; count: icmp=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define i1 @f(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = icmp slt i32 %a, 19
  br label %join
two:
  call void @right()
  %y = icmp slt i32 %b, 19
  br label %join
join:
  %r = phi i1 [%x, %one], [%y, %two]
  ret i1 %r
}
