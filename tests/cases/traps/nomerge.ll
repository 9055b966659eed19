; what: Calls marked nomerge stay apart.
; flags: --cost count
; count: call=4
; because: nomerge

declare i32 @report(i32)
declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = call i32 @report(i32 %a) nomerge
  br label %join
two:
  call void @right()
  %y = call i32 @report(i32 %a) nomerge
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
