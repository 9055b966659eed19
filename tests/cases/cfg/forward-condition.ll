; what: Cases that hand a phi their own key hand it the switched value, and share an edge.
; flags: --cost count
; count: jump<=1
; has: [ %x,
; needs: switches

declare i32 @next()

define i32 @f(i32 %x) {
entry:
  switch i32 %x, label %rest [i32 11, label %a  i32 250, label %b  i32 6000, label %c]
a:
  br label %join
b:
  br label %join
c:
  br label %join
rest:
  %n = call i32 @next()
  br label %join
join:
  %r = phi i32 [11, %a], [250, %b], [6000, %c], [%n, %rest]
  ret i32 %r
}
