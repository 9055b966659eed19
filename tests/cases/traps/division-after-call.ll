; what: A division does not move above a call that may never return.
; flags: --cost count
; lacks: sdiv ... br i1
; because: call void @left()

declare void @use(i32)
declare void @left()

define i32 @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %a = sdiv i32 %x, %y
  call void @use(i32 %a)
  ret i32 0
two:
  %b = sdiv i32 %x, %y
  ret i32 %b
}
