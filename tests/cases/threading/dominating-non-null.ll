; what: A pointer that was tested, or replaced by null, is not tested again.
; count: br=1 icmp=1
; needs: threading phi

declare void @useptr(ptr)
declare void @left()
declare void @right()
declare void @no()

define void @f(ptr %p) {
entry:
  %missing = icmp eq ptr %p, null
  br i1 %missing, label %one, label %two
one:
  call void @left()
  br label %join
two:
  call void @right()
  br label %join
join:
  %q = phi ptr [null, %one], [%p, %two]
  %present = icmp ne ptr %q, null
  br i1 %present, label %good, label %bad
good:
  call void @useptr(ptr %q)
  ret void
bad:
  call void @no()
  ret void
}
