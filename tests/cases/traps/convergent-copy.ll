; what: A block with a convergent call is not copied for threading.
; count: call=6 phi=1
; because: convergent

declare void @barrier() convergent
declare void @left()
declare void @right()
declare void @yes()
declare void @no()
declare i1 @more()

define void @f(i32 %way) {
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
  %p = phi i1 [true, %one], [false, %two], [%answer, %ask]
  call void @barrier()
  br i1 %p, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
