; what: A load gives what was stored, past a store to the next field.
; count: load=0 store=2
; needs: memory

define i32 @f(ptr %p, i32 %v) {
entry:
  store i32 %v, ptr %p
  %q = getelementptr inbounds i8, ptr %p, i64 4
  store i32 0, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
