; what: After setjmp returns again, a local holds what was stored later.
; count: load=1 store=2
; because: returns_twice

declare i32 @setjmp(ptr) returns_twice
declare void @risky()

define i32 @f(ptr %buffer) {
entry:
  %local = alloca i32
  store i32 1, ptr %local
  %how = call i32 @setjmp(ptr %buffer) returns_twice
  %first = icmp eq i32 %how, 0
  br i1 %first, label %try, label %back
try:
  store i32 2, ptr %local
  call void @risky()
  ret i32 0
back:
  %r = load i32, ptr %local
  ret i32 %r
}
