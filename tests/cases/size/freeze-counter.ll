; what: The counters of a loop are frozen on their way round.
; flags: --cost size
; count: freeze=2
; needs: freeze-counter

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %from, ptr %to, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %from, %entry ], [ %p.next, %loop ]
  %q = phi ptr [ %to, %entry ], [ %q.next, %loop ]
  %word = load i64, ptr %p
  store i64 %word, ptr %q
  %p.next = getelementptr inbounds i8, ptr %p, i64 8
  %q.next = getelementptr inbounds i8, ptr %q, i64 8
  %more = icmp ult ptr %q.next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
