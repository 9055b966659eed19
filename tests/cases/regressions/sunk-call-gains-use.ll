; what: a call does not sink in the round that gives its result a use before the join
declare i32 @w(i32)
define i32 @two(i1 %c, i32 %k) {
e:
  br i1 %c, label %a, label %b
a:
  call i32 @w(i32 5)
  %x = call i32 @w(i32 1)
  br label %j
b:
  %y = call i32 @w(i32 1)
  br label %j
j:
  %p = phi i32 [%x, %a], [%y, %b]
  %q = phi i32 [0, %a], [%k, %b]
  %t = add i32 %p, %q
  ret i32 %t
}
