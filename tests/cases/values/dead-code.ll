; what: Unused values and overwritten stores go.
; count: total=2
; needs: memory

define void @f(ptr %p, i32 %x) {
entry:
  %square = mul i32 %x, %x
  %unused = add i32 %square, 1
  store i32 %square, ptr %p
  store i32 %x, ptr %p
  ret void
}
