; what: An empty diamond is a select.
; count: total=2 select=1
; needs: speculation phi

define ptr @f(i1 %c, ptr %a, ptr %b) {
entry:
  br i1 %c, label %one, label %two
one:
  br label %join
two:
  br label %join
join:
  %r = phi ptr [%a, %one], [%b, %two]
  ret ptr %r
}
