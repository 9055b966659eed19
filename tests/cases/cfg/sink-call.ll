; what: Both arms end by calling one function, on different arguments.
; flags: --cost size
; count: call=3
; needs: sinking

declare void @use(i32)
declare void @left()
declare void @right()

define void @f(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  call void @use(i32 %a)
  br label %join
two:
  call void @right()
  call void @use(i32 %b)
  br label %join
join:
  ret void
}
