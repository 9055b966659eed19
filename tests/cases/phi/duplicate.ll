; what: Two phis with the same inputs are one.
; count: phi=1

declare void @use(i32)
declare i32 @next()

define void @f(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  %n = call i32 @next()
  br label %join
join:
  %p = phi i32 [%n, %side], [8, %entry]
  %q = phi i32 [8, %entry], [%n, %side]
  call void @use(i32 %p)
  call void @use(i32 %q)
  ret void
}
