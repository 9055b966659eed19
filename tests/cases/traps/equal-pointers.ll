; what: Pointers that compare equal are not interchangeable.
; has: store i8 1, ptr %p
; has: select i1

define ptr @f(ptr %p, ptr %q) {
entry:
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  br i1 %same, label %write, label %done
write:
  store i8 1, ptr %p
  br label %done
done:
  ret ptr %r
}
