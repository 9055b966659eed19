; what: The same insertion on both edges is one.
; flags: --cost count
; count: insertvalue=1
; needs: phi-of-ops

declare void @left()
declare void @right()

define {i32, i8} @f(i1 %c, {i32, i8} %s, i32 %a, i32 %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = insertvalue {i32, i8} %s, i32 %a, 0
  br label %join
two:
  call void @right()
  %y = insertvalue {i32, i8} %s, i32 %b, 0
  br label %join
join:
  %r = phi {i32, i8} [%x, %one], [%y, %two]
  ret {i32, i8} %r
}
