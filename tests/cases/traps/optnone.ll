; what: A function marked optnone stays as it is.
; count: add=1 br=1
; because: optnone

define i32 @f(i32 %x) noinline optnone {
entry:
  %same = add i32 %x, 0
  br i1 true, label %one, label %two
one:
  ret i32 %same
two:
  ret i32 0
}
