; what: an invoke in a catch goes on unwinding to the same clean-up as its `catchswitch`
declare void @g()
declare void @h()
declare i32 @__CxxFrameHandler3(...)
define void @cs(i32 %x) personality ptr @__CxxFrameHandler3 {
e:
  %unused = add i32 %x, 1
  invoke void @g() to label %r unwind label %d
d:
  %s = catchswitch within none [label %c] unwind label %u
c:
  %p = catchpad within %s [ptr null, i32 64, ptr null]
  invoke void @g() ["funclet"(token %p)] to label %k unwind label %u
k:
  invoke void @h() ["funclet"(token %p)] to label %k2 unwind label %u
k2:
  catchret from %p to label %r0
u:
  %q = cleanuppad within none []
  cleanupret from %q unwind label %f
f:
  %z = cleanuppad within none []
  call void @h() ["funclet"(token %z)]
  cleanupret from %z unwind to caller
r0:
  br label %r
r:
  ret void
}
