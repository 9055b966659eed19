; what: An operation on a phi of constants folds into them.
; count: mul=0 add=0
; has: phi i32 ... 31
; needs: op-of-phis

declare void @left()
declare void @right()

define i32 @f(i1 %c) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  br label %join
two:
  call void @right()
  br label %join
join:
  %p = phi i32 [5, %one], [11, %two]
  %m = mul i32 %p, 6
  %r = add i32 %m, 1
  ret i32 %r
}
