; what: A switch on a frozen select does not become a branch on its condition, which may be poison.
; flags: --cost count
; lacks: br i1 %c,

declare void @yes()
declare void @no()

define void @f(i1 %c) {
entry:
  %other = select i1 %c, i32 1, i32 2
  %frozen = freeze i32 %other
  switch i32 %frozen, label %out [i32 1, label %good  i32 2, label %bad]
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
out:
  ret void
}
