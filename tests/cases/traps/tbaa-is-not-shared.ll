; what: A load that steps over a store by its type does not take along an equal load without one.
; has: store float ... load i32

define i32 @f(ptr %p, ptr %q) {
entry:
  store i32 3, ptr %p, !tbaa !3
  store float 1.0, ptr %q, !tbaa !4
  %typed = load i32, ptr %p, !tbaa !3
  %raw = load i32, ptr %p
  %r = sub i32 %raw, %typed
  ret i32 %r
}

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
