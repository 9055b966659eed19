; what: Nothing else points to what a noalias parameter does.
; count: load=0
; needs: memory

define i32 @f(ptr noalias %p, ptr %q) {
entry:
  store i32 3, ptr %p
  store i32 4, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
