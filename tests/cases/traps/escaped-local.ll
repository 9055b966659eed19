; what: A call may write to a local whose address it has seen.
; count: load=1 store=1
; because: call void @useptr(ptr %local)

declare void @useptr(ptr)
declare void @middle()

define i32 @f() {
entry:
  %local = alloca i32
  call void @useptr(ptr %local)
  store i32 3, ptr %local
  call void @middle()
  %r = load i32, ptr %local
  ret i32 %r
}
