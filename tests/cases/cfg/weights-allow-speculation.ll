; what: Work on a path that is nearly always taken is worth speculating.
; count: br=0
; needs: speculation

define i32 @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %work, label %join, !prof !0
work:
  %a = mul i32 %x, %x
  %b = mul i32 %a, %y
  %d = mul i32 %b, %b
  br label %join
join:
  %r = phi i32 [%d, %work], [%y, %entry]
  ret i32 %r
}

!0 = !{!"branch_weights", i32 5000, i32 1}
