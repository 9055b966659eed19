; what: an inner loop that may spin does not take on `mustprogress` from the latch of the outer one
; flags: --cost count
; has: br label %o, !llvm.loop
declare void @g()
declare i1 @more()
define void @loops(i1 %x) {
e:
  br label %o
o:
  %m = call i1 @more()
  br i1 %m, label %i, label %r
i:
  br i1 %x, label %i, label %l
l:
  br label %o, !llvm.loop !0
r:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
