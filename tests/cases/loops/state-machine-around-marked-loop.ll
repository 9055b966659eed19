; what: Where threading makes an inner loop's header that of the outer loop too, the inner loop's metadata goes.
; count: switch=0
; lacks: !llvm.loop !0

define void @f(i32 %n, i1 %spin) {
entry:
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ 1, %counted ], [ 0, %wait ]
  switch i32 %state, label %done [ i32 0, label %count
                                   i32 1, label %wait ]
count:
  %i = phi i32 [ 0, %head ], [ %next, %count ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %count, label %counted, !llvm.loop !0
counted:
  br label %head
wait:
  br i1 %spin, label %head, label %done
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
