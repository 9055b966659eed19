; what: A compare in the default block is one more case.
; flags: --cost count
; count: icmp=0
; has: i32 9000, label
; needs: switch-chains

declare void @left()
declare i1 @more()

define i1 @f(i32 %x) {
entry:
  switch i32 %x, label %rest [i32 5, label %tell  i32 700, label %ask]
tell:
  call void @left()
  br label %join
ask:
  %answer = call i1 @more()
  br label %join
rest:
  %last = icmp eq i32 %x, 9000
  br label %join
join:
  %r = phi i1 [true, %tell], [%answer, %ask], [%last, %rest]
  ret i1 %r
}
