; what: A branch to a block that only branches is one, with a select for the phi.
; flags: --cost count
; count: br=1
; needs: branch-chains

declare i32 @next()

define i32 @f(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %join, label %second
second:
  br i1 %d, label %join, label %work
work:
  %n = call i32 @next()
  br label %join
join:
  %r = phi i32 [%x, %entry], [%x, %second], [%n, %work]
  ret i32 %r
}
