; what: What both arms begin with is done before the branch.
; flags: --cost size
; count: load=1 mul=1 store=1
; needs: hoisting

declare void @left()
declare void @right()

define void @f(i1 %c, ptr %p, i32 %k) {
entry:
  br i1 %c, label %one, label %two
one:
  %a = load i32, ptr %p
  %x = mul i32 %a, %k
  store i32 %x, ptr %p
  call void @left()
  ret void
two:
  %b = load i32, ptr %p
  %y = mul i32 %b, %k
  store i32 %y, ptr %p
  call void @right()
  ret void
}
