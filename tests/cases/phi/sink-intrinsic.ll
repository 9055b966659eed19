; what: The same pure intrinsic on both edges is one.
; flags: --cost count
; count: call=3
; needs: phi-of-ops

declare i32 @llvm.ctpop.i32(i32)
declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = call i32 @llvm.ctpop.i32(i32 %a)
  br label %join
two:
  call void @right()
  %y = call i32 @llvm.ctpop.i32(i32 %b)
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
