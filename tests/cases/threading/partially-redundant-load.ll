; what: A load moves to the one edge that has not just stored its value.
; count: load=1 phi=1
; has: load i32 ... phi i32
; needs: op-of-phis

declare void @right()

define i32 @f(i1 %c, ptr %p, i32 %v) {
entry:
  br i1 %c, label %write, label %other
write:
  store i32 %v, ptr %p
  br label %join
other:
  call void @right()
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}
