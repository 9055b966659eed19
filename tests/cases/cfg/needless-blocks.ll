; what: A chain of blocks is one block.
; count: total=3
; needs: blocks

declare void @left()
declare void @right()

define void @f() {
entry:
  call void @left()
  br label %empty
empty:
  br label %last
last:
  call void @right()
  ret void
}
