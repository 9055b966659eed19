; what: A value below 10 is below 50, so that edge skips the second test.
; has: @left() ... @yes()
; lacks: br label %join
; needs: threading

declare void @left()
declare void @yes()
declare void @no()

define void @f(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %one, label %join
one:
  call void @left()
  br label %join
join:
  %medium = icmp ult i32 %x, 50
  br i1 %medium, label %good, label %bad
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
}
