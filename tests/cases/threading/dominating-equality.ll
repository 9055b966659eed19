; what: An earlier test for equality decides a later one on both edges.
; count: br=1
; needs: threading

declare void @left()
declare void @right()
declare void @yes()
declare void @no()

define void @f(i32 %x) {
entry:
  %is = icmp eq i32 %x, 6
  br i1 %is, label %one, label %two
one:
  call void @left()
  br label %join
two:
  call void @right()
  br label %join
join:
  %other = icmp ne i32 %x, 6
  br i1 %other, label %bad, label %good
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
