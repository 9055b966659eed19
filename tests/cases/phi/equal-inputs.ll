; what: A phi of one value is that value.
; count: phi=0
; needs: phi phi-of-ops op-of-phis

declare void @left()

define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @left()
  br label %join
join:
  %r = phi i32 [%x, %side], [%x, %entry]
  ret i32 %r
}
