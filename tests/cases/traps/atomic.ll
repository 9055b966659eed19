; what: A load is done again after an acquiring one.
; count: load=3

define i32 @f(ptr %data, ptr %ready) {
entry:
  %old = load i32, ptr %data
  %seen = load atomic i32, ptr %ready acquire, align 4
  %new = load i32, ptr %data
  %r = sub i32 %new, %old
  ret i32 %r
}
