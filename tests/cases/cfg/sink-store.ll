; what: Both arms end by storing to one address.
; flags: --cost size
; count: store=1
; needs: sinking

declare void @right()
declare void @yes()
declare i32 @next()

define void @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %one, label %two
one:
  %a = call i32 @next()
  store i32 %a, ptr %p
  br label %join
two:
  call void @right()
  %b = call i32 @next()
  %n = xor i32 %b, 9
  store i32 %n, ptr %p
  br label %join
join:
  call void @yes()
  ret void
}
