; what: An outer loop that may spin for ever does not come to share its header with an inner one that must progress.
; has: outer: ... inner: ... !llvm.loop

define void @f(i32 %n, i1 %spin) {
entry:
  %idle = add i32 %n, 0
  br label %outer
outer:
  br label %inner
inner:
  %i = phi i32 [ 0, %outer ], [ %next, %inner ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %idle
  br i1 %more, label %inner, label %after, !llvm.loop !0
after:
  br i1 %spin, label %outer, label %done
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
