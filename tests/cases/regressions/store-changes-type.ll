; what: a store of the same bits under another `!tbaa` tag stays, for loads of that type step over the first
; count: store=2 load=3
define i32 @tb3(ptr %p, ptr %q, ptr %o) {
  %a = load i32, ptr %q
  store i32 7, ptr %p, !tbaa !3
  %k = load i32, ptr %o
  store i32 7, ptr %p, !tbaa !4
  %v = load i32, ptr %q, !tbaa !4
  %r = add i32 %a, %v
  %s = add i32 %r, %k
  ret i32 %s
}
!0 = !{!"root"}
!1 = !{!"a", !0, i64 0}
!2 = !{!"b", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
