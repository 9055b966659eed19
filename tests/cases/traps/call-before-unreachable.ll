; what: A call that may not return is kept before unreachable.
; has: call void @no()

declare void @no()

define void @f(i1 %c) {
entry:
  br i1 %c, label %fail, label %done
fail:
  call void @no()
  unreachable
done:
  ret void
}
