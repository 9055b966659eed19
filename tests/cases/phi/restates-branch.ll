; what: A phi of true and false after a branch is its condition.
; count: phi=0
; has: ret i1 %c
; needs: phi

declare void @left()
declare void @right()

define i1 @f(i1 %c) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  br label %join
two:
  call void @right()
  br label %join
join:
  %r = phi i1 [true, %one], [false, %two]
  ret i1 %r
}
