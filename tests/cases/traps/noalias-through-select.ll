; what: A pointer that may come from a noalias parameter may alias it.
; count: load=1

define i32 @f(i1 %c, ptr noalias %p, ptr %q) {
entry:
  store i32 3, ptr %p
  %either = select i1 %c, ptr %p, ptr %q
  store i32 4, ptr %either
  %r = load i32, ptr %p
  ret i32 %r
}
