; what: x + 1 > x holds for the sum with nsw, and not for its twin without.
; has: @flag(i1 true)
; lacks: ret i1 true

declare void @flag(i1)

define i1 @f(i32 noundef %x) {
entry:
  %exact = add nsw i32 %x, 1
  %grew = icmp sgt i32 %exact, %x
  call void @flag(i1 %grew)
  %wraps = add i32 %x, 1
  %r = icmp sgt i32 %wraps, %x
  ret i1 %r
}
