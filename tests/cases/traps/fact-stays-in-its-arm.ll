; what: A phi may be replaced by x where x is 0, without x becoming 0 elsewhere.
; has: @use(i32 %x)
; lacks: ret i32 0

declare void @use(i32)
declare void @left()

define i32 @f(i32 %x) {
entry:
  call void @use(i32 %x)
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %side, label %join
side:
  call void @left()
  br label %join
join:
  %r = phi i32 [0, %side], [%x, %entry]
  ret i32 %r
}
