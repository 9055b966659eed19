; what: The first state leads to either of two that lead to each other, so threading would give their loop two entries.
; has: switch i8

define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %state = phi i8 [ 0, %entry ], [ 1, %first ], [ 2, %other ], [ 2, %one ], [ 1, %two ], [ 3, %end ]
  switch i8 %state, label %done [
    i8 0, label %first
    i8 1, label %one
    i8 2, label %two
  ]
first:
  %pick = call i1 @pick()
  br i1 %pick, label %loop, label %other
other:
  store i32 0, ptr %p
  br label %loop
one:
  call void @one()
  br label %loop
two:
  %again = call i1 @two()
  br i1 %again, label %loop, label %end
end:
  store i32 1, ptr %p
  br label %loop
done:
  ret void
}

declare i1 @pick()
declare void @one()
declare i1 @two()
