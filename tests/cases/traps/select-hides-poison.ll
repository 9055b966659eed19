; what: A logical and is not a plain one, which would let poison through.
; count: and=0 select=1

define i1 @f(i1 noundef %c, i32 %x) {
entry:
  %sum = add nsw i32 %x, %x
  %big = icmp sgt i32 %sum, 50
  %r = select i1 %c, i1 %big, i1 false
  ret i1 %r
}
