; what: A header computes what the latch has computed already.
; count: mul=1
; needs: op-of-phis

declare void @use(i32)
declare i32 @next()
declare i1 @more()

define void @f() {
entry:
  br label %loop
loop:
  %last = phi i32 [2, %entry], [%n, %loop]
  %old = mul i32 %last, 77
  call void @use(i32 %old)
  %n = call i32 @next()
  %new = mul i32 %n, 77
  call void @use(i32 %new)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
