; what: The same address computation on both edges is one.
; flags: --cost count
; count: getelementptr=1
; has: inbounds
; needs: phi-of-ops

declare void @left()
declare void @right()

define ptr @f(i1 %c, ptr %p, i64 %a, i64 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = getelementptr inbounds i16, ptr %p, i64 %a
  br label %join
two:
  call void @right()
  %y = getelementptr inbounds i16, ptr %p, i64 %b
  br label %join
join:
  %r = phi ptr [%x, %one], [%y, %two]
  ret ptr %r
}
