; what: Loads do not sink past a store that overtakes one of them.
; flags: --cost count
; count: load=2
; because: store i32 0, ptr %q

declare void @right()

define i32 @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %one, label %two
one:
  %a = load i32, ptr %p
  store i32 0, ptr %q
  br label %join
two:
  call void @right()
  %b = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [%a, %one], [%b, %two]
  ret i32 %r
}
