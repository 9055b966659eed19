; what: A funclet that cleans up nothing goes.
; count: invoke=0 cleanuppad=0
; needs: exceptions

declare void @risky()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @risky() to label %done unwind label %clean
done:
  ret void
clean:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
}
