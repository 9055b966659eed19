; what: A division stays behind the test of its divisor.
; flags: --cost count
; has: br i1 ... udiv

define i32 @f(i32 %x, i32 %y) {
entry:
  %safe = icmp ne i32 %y, 0
  br i1 %safe, label %divide, label %join
divide:
  %q = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [%q, %divide], [0, %entry]
  ret i32 %r
}
