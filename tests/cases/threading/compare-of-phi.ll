; what: Edges that bring a constant decide a compare of it.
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
  %p = phi i32 [-4, %one], [60, %two], [%answer, %ask]
  %go = icmp sgt i32 %p, 9
  br i1 %go, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
