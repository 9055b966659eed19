; what: A switch in the default of a switch on the same value is more cases.
; count: switch=1 br=0
; needs: switch-chains

declare void @left()
declare void @right()
declare void @yes()
declare void @no()

define void @f(i32 %x) {
entry:
  switch i32 %x, label %rest [i32 1, label %a  i32 20, label %b]
rest:
  switch i32 %x, label %done [i32 300, label %c  i32 4000, label %d  i32 1, label %d]
a:
  call void @left()
  ret void
b:
  call void @right()
  ret void
c:
  call void @yes()
  ret void
d:
  call void @no()
  ret void
done:
  ret void
}
