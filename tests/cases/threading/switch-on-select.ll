; what: A switch on a select of constants is a branch.
; count: select=0 switch=0
; needs: unfolding switches

declare void @yes()
declare void @no()
declare void @middle()

define void @f(i1 noundef %c) {
entry:
  %key = select i1 %c, i32 4, i32 90
  switch i32 %key, label %other [i32 4, label %good  i32 90, label %bad  i32 17, label %odd]
good:
  call void @yes()
  ret void
bad:
  call void @no()
  ret void
odd:
  call void @middle()
  ret void
other:
  ret void
}
