; what: A phi of the keys of a switch is the switched value.
; count: phi=0
; has: ret i8 %key
; needs: phi switches

declare void @left()
declare void @right()
declare void @yes()

define i8 @f(i8 %key) {
entry:
  switch i8 %key, label %other [i8 12, label %one  i8 70, label %two]
one:
  call void @left()
  br label %join
two:
  call void @right()
  br label %join
join:
  %r = phi i8 [12, %one], [70, %two]
  call void @yes()
  ret i8 %r
other:
  ret i8 0
}
