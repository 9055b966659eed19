; what: What has been copied to is not null, and neither is a pointer that steps on from there within bounds.
; count: icmp=1
; lacks: null
; needs: constants
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @show(i1)

define void @f(ptr %to, ptr %from, ptr %end, i64 %stride) {
entry:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 24, i1 false)
  br label %loop
loop:
  %at = phi ptr [ %to, %entry ], [ %next, %loop ]
  %there = icmp ne ptr %at, null
  call void @show(i1 %there)
  %next = getelementptr inbounds i8, ptr %at, i64 %stride
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
