; what: Volatile accesses are neither forwarded, merged nor dropped.
; count: load=2 store=2
; because: volatile

define i32 @f(ptr %p) {
entry:
  store volatile i32 1, ptr %p
  store volatile i32 1, ptr %p
  %unused = load volatile i32, ptr %p
  %r = load volatile i32, ptr %p
  ret i32 %r
}
