; what: An argument that must be a constant does not become a phi.
; flags: --cost count
; count: call=4

declare i32 @llvm.smul.fix.i32(i32, i32, i32 immarg)
declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = call i32 @llvm.smul.fix.i32(i32 %a, i32 %a, i32 2)
  br label %join
two:
  call void @right()
  %y = call i32 @llvm.smul.fix.i32(i32 %a, i32 %a, i32 5)
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
}
