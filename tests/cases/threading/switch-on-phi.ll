; what: Edges that bring a constant decide a switch.
; count: phi=0
; needs: threading

declare void @left()
declare void @right()
declare void @yes()
declare void @no()
declare i32 @next()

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
  %answer = call i32 @next()
  br label %join
join:
  %p = phi i32 [5, %one], [60, %two], [%answer, %ask]
  switch i32 %p, label %out [i32 5, label %good  i32 60, label %bad]
out:
  ret void
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
