; what: Phis that only hand one value round a loop are that value.
; count: phi=0
; has: ret i32 %x
; needs: phi

declare void @use(i32)
declare i1 @more()

define i32 @f(i32 %x) {
entry:
  br label %head
head:
  %p = phi i32 [%x, %entry], [%q, %latch]
  %c = call i1 @more()
  br i1 %c, label %side, label %latch
side:
  call void @use(i32 %p)
  br label %latch
latch:
  %q = phi i32 [%p, %head], [%x, %side]
  %again = call i1 @more()
  br i1 %again, label %head, label %done
done:
  ret i32 %q
}
