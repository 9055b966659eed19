; what: An instruction that stays keeps its flags and metadata.
; count: or=0
; has: add nuw nsw ... getelementptr inbounds ... !range

define i32 @f(ptr %p, i64 %i) {
entry:
  %same = or i64 %i, 0
  %next = add nuw nsw i64 %same, 1
  %at = getelementptr inbounds i32, ptr %p, i64 %next
  %r = load i32, ptr %at, !range !0
  ret i32 %r
}

!0 = !{i32 0, i32 100}
