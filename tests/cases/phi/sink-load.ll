; what: Loads at the end of both edges are one.
; flags: --cost count
; count: load=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define i32 @f(i1 %c, ptr %a, ptr %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = load i32, ptr %a
  br label %join
two:
  call void @right()
  %y = load i32, ptr %b
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
