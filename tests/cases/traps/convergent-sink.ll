; what: Convergent calls in two arms are not merged after the join.
; flags: --cost count
; count: call=4
; because: convergent

declare i32 @vote(i32) convergent nounwind willreturn memory(none)
declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = call i32 @vote(i32 %a)
  br label %join
two:
  call void @right()
  %y = call i32 @vote(i32 %a)
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
