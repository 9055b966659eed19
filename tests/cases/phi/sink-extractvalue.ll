; what: The same extraction on both edges is one.
; flags: --cost count
; count: extractvalue=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define i8 @f(i1 %c, {i32, i8} %a, {i32, i8} %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = extractvalue {i32, i8} %a, 1
  br label %join
two:
  call void @right()
  %y = extractvalue {i32, i8} %b, 1
  br label %join
join:
  %r = phi i8 [%x, %one], [%y, %two]
  ret i8 %r
}
