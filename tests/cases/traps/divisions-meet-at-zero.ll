; what: y/y may become 1 and 0/y may become 0, but they are not united at y = 0.
; has: @use(i32 1)
; lacks: @use(i32 1) ... @use(i32 1)

declare void @use(i32)

define void @f(i32 %y) {
entry:
  %one = udiv i32 %y, %y
  call void @use(i32 %one)
  %zero = udiv i32 0, %y
  call void @use(i32 %zero)
  ret void
}
