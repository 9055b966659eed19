; what: Threading the entry of a loop past its header would give the loop a second entry.
; count: call=4

declare void @left()
declare void @right()
declare i1 @more()

define void @f() {
entry:
  br label %head
head:
  %skip = phi i1 [true, %entry], [%ask, %latch]
  br i1 %skip, label %latch, label %body
body:
  call void @left()
  %stop = call i1 @more()
  br i1 %stop, label %done, label %latch
latch:
  call void @right()
  %ask = call i1 @more()
  br label %head
done:
  ret void
}
