; what: an edge of a `callbr` is threaded, and nothing is known of memory after it
; count: icmp=0 load=2 total<=8
declare void @g(i32)
define i32 @f(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %asm, label %join
asm:
  callbr void asm sideeffect "", "r,!i,~{memory}"(ptr %p) to label %next [label %join]
next:
  %a = load i32, ptr %p
  store i32 %a, ptr %p
  br label %join
join:
  %k = phi i32 [0, %entry], [1, %asm], [2, %next]
  %v = load i32, ptr %p
  %t = icmp eq i32 %k, 1
  br i1 %t, label %x, label %y
x:
  call void @g(i32 %v)
  ret i32 0
y:
  ret i32 %v
}
