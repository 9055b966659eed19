; what: A block with a store is copied, and its value is joined again further on.
; count: br=1 store=2
; needs: threading

declare void @yes()
declare i1 @more()

define i32 @f(i1 %c, ptr %p, i32 %x) {
entry:
  br i1 %c, label %one, label %join
one:
  %ask = call i1 @more()
  br label %join
join:
  %go = phi i1 [false, %entry], [true, %one]
  %v = phi i32 [%x, %entry], [40, %one]
  %sum = add i32 %v, 2
  store i32 %sum, ptr %p
  br i1 %go, label %good, label %end
good:
  call void @yes()
  br label %end
end:
  ret i32 %sum
}
