; what: Stores in a loop that never ends are kept.
; count: store=1

define void @f(ptr %p) {
entry:
  br label %loop
loop:
  store i32 1, ptr %p
  br label %loop
}
