; what: An edge decides the branch after the next one.
; count: phi=0
; needs: threading

declare void @yes()
declare void @no()
declare i32 @next()

define void @f(i1 %c, i1 %d) {
entry:
  br i1 %c, label %ask, label %first
ask:
  %n = call i32 @next()
  br label %first
first:
  %v = phi i32 [0, %entry], [%n, %ask]
  br i1 %d, label %second, label %out
second:
  %zero = icmp eq i32 %v, 0
  br i1 %zero, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
out:
  ret void
}
