; what: Vector operations sink as scalar ones do.
; flags: --cost count
; count: fmul=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define <4 x float> @f(i1 %c, <4 x float> %a, <4 x float> %b, <4 x float> %k) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = fmul <4 x float> %a, %k
  br label %join
two:
  call void @right()
  %y = fmul <4 x float> %b, %k
  br label %join
join:
  %r = phi <4 x float> [%x, %one], [%y, %two]
  ret <4 x float> %r
}
