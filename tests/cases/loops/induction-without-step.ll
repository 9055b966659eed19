; what: An induction that steps by nothing is its start.
; count: phi=0
; has: @use(i32 %start)
; needs: phi

declare void @use(i32)
declare i1 @more()

define void @f(i32 %start) {
entry:
  br label %loop
loop:
  %i = phi i32 [%start, %entry], [%back, %loop]
  call void @use(i32 %i)
  %up = add i32 %i, 5
  %back = sub i32 %up, 5
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
