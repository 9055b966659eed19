; what: A counter that only counts goes.
; count: phi=0 add=0

declare i1 @more()

define void @f() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%i.next, %loop]
  %i.next = add i32 %i, 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
