; what: The same extension before a loop and at its latch is one, in the header.
; flags: --cost count
; count: sext=1
; needs: phi-of-ops

declare void @use64(i64)
declare i32 @next()
declare i1 @more()

define void @f(i32 %first) {
entry:
  %start = sext i32 %first to i64
  br label %loop
loop:
  %wide = phi i64 [%start, %entry], [%later, %loop]
  call void @use64(i64 %wide)
  %n = call i32 @next()
  %later = sext i32 %n to i64
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
