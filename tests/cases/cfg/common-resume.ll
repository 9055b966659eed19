; what: Landing pads that only reach one resume are not needed.
; count: invoke=0 landingpad=0 resume=0
; needs: exceptions

declare void @left()
declare void @right()
declare i32 @personality(...)

define void @f() personality ptr @personality {
entry:
  invoke void @left() to label %second unwind label %pad1
second:
  invoke void @right() to label %done unwind label %pad2
done:
  ret void
pad1:
  %a = landingpad {ptr, i32} cleanup
  br label %onward
pad2:
  %b = landingpad {ptr, i32} cleanup
  br label %onward
onward:
  %e = phi {ptr, i32} [%a, %pad1], [%b, %pad2]
  resume {ptr, i32} %e
}
