; what: A constant input leaves of an xor only its other operand.
; count: phi=0 xor=1
; needs: threading

declare void @left()
declare void @right()
declare void @yes()
declare void @no()
declare i1 @more()

define void @f(i32 %way, i1 %other) {
entry:
  switch i32 %way, label %ask [i32 2, label %one  i32 30, label %two]
one:
  call void @left()
  br label %join
two:
  call void @right()
  br label %join
ask:
  %answer = call i1 @more()
  br label %join
join:
  %p = phi i1 [false, %one], [true, %two], [%answer, %ask]
  %go = xor i1 %p, %other
  br i1 %go, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
