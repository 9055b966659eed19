; what: Two arms that invoke the same call are one invoke.
; count: invoke=1
; needs: hoisting

declare void @no()
declare void @risky()
declare i32 @personality(...)

define i32 @f(i1 %c) personality ptr @personality {
entry:
  br i1 %c, label %one, label %two
one:
  invoke void @risky() to label %join unwind label %pad
two:
  invoke void @risky() to label %join unwind label %pad
join:
  %r = phi i32 [17, %one], [4, %two]
  ret i32 %r
pad:
  %e = landingpad {ptr, i32} cleanup
  call void @no()
  resume {ptr, i32} %e
}
