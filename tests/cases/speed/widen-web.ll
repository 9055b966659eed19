; what: A value that seldom changes goes round a loop extended, through the phis of the header and of the latch.
; count: sext=2 phi=3
; has: phi i64 ... better: ... sext i32 %length to i64
; lacks: phi i32
; needs: widen-phis
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(ptr %text, ptr %end, i32 %least) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %latch ]
  %best = phi i32 [ %least, %entry ], [ %kept, %latch ]
  %wide = sext i32 %best to i64
  %probe = getelementptr i8, ptr %at, i64 %wide
  %byte = load i8, ptr %probe
  %hit = icmp eq i8 %byte, 0
  br i1 %hit, label %better, label %latch
better:
  %length = load i32, ptr %at
  store i8 1, ptr %probe
  br label %latch
latch:
  %kept = phi i32 [ %best, %loop ], [ %length, %better ]
  %next = getelementptr i8, ptr %at, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret i32 %kept
}
