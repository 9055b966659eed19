; what: A select of constants that decides the branch ahead is a branch itself.
; count: select=0 phi=0
; needs: unfolding op-of-phis threading

declare void @left()
declare void @yes()
declare void @no()
declare i32 @next()

define void @f(i1 %c, i1 noundef %d) {
entry:
  br i1 %c, label %pick, label %ask
pick:
  call void @left()
  %picked = select i1 %d, i32 3, i32 80
  br label %join
ask:
  %n = call i32 @next()
  br label %join
join:
  %v = phi i32 [%picked, %pick], [%n, %ask]
  %small = icmp slt i32 %v, 10
  br i1 %small, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
