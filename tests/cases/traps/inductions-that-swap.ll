; what: Phis that exchange their values are not congruent.
; count: phi=2

declare void @use(i32)
declare i1 @more()

define void @f(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %a = phi i32 [%x, %entry], [%b, %loop]
  %b = phi i32 [%y, %entry], [%a, %loop]
  call void @use(i32 %a)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
