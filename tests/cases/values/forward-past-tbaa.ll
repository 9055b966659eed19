; what: A store of another type does not come between a store and its load.
; count: load=0
; needs: memory

define i32 @f(ptr %p, ptr %q) {
entry:
  store i32 3, ptr %p, !tbaa !3
  store float 1.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
