; what: A header phi holds the last iteration's value, not this one's.
; count: phi>=1 sub=1

declare void @use(i32)
declare i32 @next()
declare i1 @more()

define void @f() {
entry:
  br label %loop
loop:
  %last = phi i32 [0, %entry], [%n, %loop]
  %n = call i32 @next()
  %step = sub i32 %n, %last
  call void @use(i32 %step)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
