; what: Arms that each compare a value with their own key share one comparison, before the switch.
; count: icmp=1 switch=1
; needs: arms-test-own-key

define void @f(i8 noundef range(i8 0, 4) %left, i8 %right) {
entry:
  switch i8 %left, label %three [
    i8 0, label %zero
    i8 1, label %one
    i8 2, label %two
  ]
zero:
  %is0 = icmp eq i8 %right, 0
  br i1 %is0, label %both0, label %differ
one:
  %not1 = icmp ne i8 %right, 1
  br i1 %not1, label %differ, label %both1
two:
  %is2 = icmp eq i8 %right, 2
  br i1 %is2, label %both2, label %differ
three:
  %is3 = icmp eq i8 %right, 3
  br i1 %is3, label %both3, label %differ
both0:
  call void @a()
  ret void
both1:
  call void @b(i8 1)
  ret void
both2:
  call void @c(i16 2)
  ret void
both3:
  call void @d(i32 3)
  ret void
differ:
  ret void
}

declare void @a()
declare void @b(i8)
declare void @c(i16)
declare void @d(i32)
