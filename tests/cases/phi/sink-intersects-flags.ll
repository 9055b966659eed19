; what: A merged operation has the flags that all of its originals had.
; flags: --cost count
; count: add=1
; has: add nsw i32
; needs: phi-of-ops

declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = add nuw nsw i32 %a, 19
  br label %join
two:
  call void @right()
  %y = add nsw i32 %b, 19
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
