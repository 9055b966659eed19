; what: An undef input may not become a value that could be poison.
; lacks: ret i32 %x

declare void @left()

define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @left()
  br label %join
join:
  %r = phi i32 [undef, %side], [%x, %entry]
  ret i32 %r
}
