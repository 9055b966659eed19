; what: Edges that decide a branch alike share one copy of its block.
; count: br=1 store=2
; lacks: [ true,
; needs: threading

declare void @left()
declare void @right()
declare void @yes()
declare void @no()
declare void @middle()
declare i1 @more()

define void @f(i32 %way, ptr %p) {
entry:
  switch i32 %way, label %ask [i32 2, label %a  i32 30, label %b  i32 400, label %c], !prof !0
a:
  call void @left()
  br label %join
b:
  call void @middle()
  br label %join
c:
  call void @right()
  br label %join
ask:
  %answer = call i1 @more()
  br label %join
join:
  %go = phi i1 [true, %a], [true, %b], [true, %c], [%answer, %ask]
  store i32 %way, ptr %p
  br i1 %go, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 1, i32 1, i32 1}
