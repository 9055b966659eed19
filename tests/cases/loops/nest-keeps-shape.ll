; what: A nest with a counter and a pointer keeps both loops and their metadata, and is simplified inside.
; count: phi=3 br=2 mul=0 sub=0
; has: label %cell, label %row.end, !llvm.loop !0
; has: label %row, label %done, !llvm.loop !2
; needs: arithmetic

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %grid, i64 %rows) {
entry:
  br label %row
row:
  %i = phi i64 [0, %entry], [%i.next, %row.end]
  %line = phi ptr [%grid, %entry], [%line.next, %row.end]
  br label %cell
cell:
  %j = phi i64 [0, %row], [%j.next, %cell]
  %sum = add i64 %i, %j
  %column = sub i64 %sum, %i
  %index = mul i64 %column, 1
  %at = getelementptr inbounds i64, ptr %line, i64 %index
  store i64 %i, ptr %at
  %j.next = add nuw nsw i64 %j, 1
  %inside = icmp ne i64 %j.next, 24
  br i1 %inside, label %cell, label %row.end, !llvm.loop !0
row.end:
  %line.next = getelementptr inbounds i64, ptr %line, i64 24
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp ult i64 %i.next, %rows
  br i1 %again, label %row, label %done, !llvm.loop !2
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.mustprogress"}
