; what: an unused pad stays while an edge unwinds to it, even after a call that never returns
; has: %q = cleanuppad
declare void @g()
declare void @n() noreturn
declare i32 @__CxxFrameHandler3(...)
define void @pad() personality ptr @__CxxFrameHandler3 {
e:
  invoke void @g() to label %r unwind label %u
u:
  %q = cleanuppad within none []
  call void @g() ["funclet"(token %q)]
  call void @n() ["funclet"(token %q)]
  cleanupret from %q unwind label %f
f:
  %z = cleanuppad within none []
  unreachable
r:
  ret void
}
