; what: A difference of two phis cancels on both edges.
; count: sub=0 add=0
; needs: op-of-phis

declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a, i32 %b, i32 %n) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %end = add i32 %a, %n
  br label %join
two:
  call void @right()
  br label %join
join:
  %hi = phi i32 [%end, %one], [%b, %two]
  %lo = phi i32 [%a, %one], [%b, %two]
  %r = sub i32 %hi, %lo
  ret i32 %r
}
