; what: Two landing pads that do the same are one.
; count: landingpad=1 invoke=2
; needs: blocks

declare void @left()
declare void @right()
declare void @no()
declare i32 @personality(...)

define void @f() personality ptr @personality {
entry:
  invoke void @left() to label %second unwind label %pad1
second:
  invoke void @right() to label %done unwind label %pad2
done:
  ret void
pad1:
  %a = landingpad {ptr, i32} catch ptr null
  br label %recover
pad2:
  %b = landingpad {ptr, i32} catch ptr null
  br label %recover
recover:
  call void @no()
  ret void
}
