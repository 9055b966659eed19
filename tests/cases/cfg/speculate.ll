; what: A cheap block runs either way, and a select picks.
; count: br=0 select=1
; needs: speculation

define i32 @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %flip, label %join
flip:
  %flipped = xor i32 %x, 85
  br label %join
join:
  %r = phi i32 [%flipped, %flip], [%y, %entry]
  ret i32 %r
}
