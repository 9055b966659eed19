; what: The same cast on both edges is one.
; flags: --cost count
; count: sitofp=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define float @f(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = sitofp i32 %a to float
  br label %join
two:
  call void @right()
  %y = sitofp i32 %b to float
  br label %join
join:
  %r = phi float [%x, %one], [%y, %two]
  ret float %r
}
