; what: Two freezes of one value need not agree, and one freeze agrees with itself.
; count: freeze>=1
; lacks: @use(i32 %x)

declare void @use(i32)

define void @f(i32 %x) {
entry:
  %a = freeze i32 %x
  call void @use(i32 %a)
  call void @use(i32 %a)
  %b = freeze i32 %x
  call void @use(i32 %b)
  ret void
}
