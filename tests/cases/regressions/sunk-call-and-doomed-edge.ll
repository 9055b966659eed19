; what: A call may not sink along an edge that is cut off in the same round, for it may throw before the edge is reached.

declare i32 @risky(i32)
declare void @show(i32)

define void @f(i32 %way, i32 %a, i32 %b) {
entry:
  switch i32 %way, label %left [ i32 0, label %middle
                                 i32 7, label %right ]
left:
  %first = call i32 @risky(i32 %a)
  br label %join
middle:
  %second = call i32 @risky(i32 %b)
  br label %join
right:
  %bad = ashr i32 poison, 3
  %third = call i32 @risky(i32 %way)
  br label %join
join:
  %key = phi i32 [ %a, %left ], [ %b, %middle ], [ %bad, %right ]
  switch i32 %key, label %done [ i32 1, label %one
                                 i32 5, label %five ]
one:
  call void @show(i32 0)
  ret void
five:
  %fourth = call i32 @risky(i32 0)
  ret void
done:
  ret void
}
