; what: A phi of extensions and a constant that fits is a narrow phi.
; flags: --cost count
; count: zext=1
; has: phi i8
; needs: phi-of-ops

declare void @left()
declare void @right()

define i32 @f(i32 %way, i8 %a, i8 %b) {
entry:
  switch i32 %way, label %join [i32 3, label %one  i32 40, label %two]
one:
  call void @left()
  %x = zext i8 %a to i32
  br label %join
two:
  call void @right()
  %y = zext i8 %b to i32
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two], [200, %entry]
  ret i32 %r
}
