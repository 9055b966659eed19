; what: The same select on both edges is one.
; flags: --cost count
; count: select=1 phi=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define i32 @f(i1 %c, i1 %d, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = select i1 %d, i32 %a, i32 19
  br label %join
two:
  call void @right()
  %y = select i1 %d, i32 %b, i32 19
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
