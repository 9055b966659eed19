; what: Each way round the loop knows the next state, so the state and its switch go.
; count: switch=0
; lacks: phi i8
; needs: thread-loop

define i32 @quoted_length(ptr %text) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %latch ]
  %state = phi i8 [ 0, %entry ], [ %later, %latch ]
  %length = phi i32 [ 0, %entry ], [ %longer, %latch ]
  %char = load i8, ptr %at
  %is_end = icmp eq i8 %char, 0
  br i1 %is_end, label %done, label %dispatch
dispatch:
  switch i8 %state, label %escaped [
    i8 0, label %plain
    i8 1, label %quoted
  ]
plain:
  %opens = icmp eq i8 %char, 34
  br i1 %opens, label %open, label %latch
open:
  call void @begin()
  br label %latch
quoted:
  %more = add i32 %length, 1
  %escapes = icmp eq i8 %char, 92
  br i1 %escapes, label %escape, label %latch
escape:
  call void @pause()
  br label %latch
escaped:
  call void @resume()
  br label %latch
latch:
  %later = phi i8 [ %state, %plain ], [ 1, %open ], [ %state, %quoted ], [ 2, %escape ], [ 1, %escaped ]
  %longer = phi i32 [ %length, %plain ], [ %length, %open ], [ %more, %quoted ], [ %length, %escape ], [ %length, %escaped ]
  %next = getelementptr i8, ptr %at, i64 1
  br label %loop
done:
  ret i32 %length
}

declare void @begin()
declare void @pause()
declare void @resume()
