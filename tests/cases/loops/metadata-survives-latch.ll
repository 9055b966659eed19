; what: When an empty latch goes, its loop metadata moves to the new back edge.
; lacks: latch:
; has: br i1 %again, label %loop, label %done, !llvm.loop !0
; needs: blocks

declare i1 @more()

define void @f() {
entry:
  br label %loop
loop:
  %again = call i1 @more()
  br i1 %again, label %latch, label %done
latch:
  br label %loop, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
