; what: An immediate operand of inline assembly does not become a phi.
; flags: --cost count
; count: call=4

declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = call i32 asm sideeffect "mov $1, $0", "=r,i"(i32 1)
  br label %join
two:
  call void @right()
  %y = call i32 asm sideeffect "mov $1, $0", "=r,i"(i32 2)
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
