; what: Two selects that agree inside a region differ outside it.
; has: select i1 %c, i32 %a, i32 %b
; has: select i1 %d, i32 %b, i32 %a

declare void @use(i32)

define void @f(i1 noundef %c, i1 noundef %d, i32 %a, i32 %b) {
entry:
  %by.c = select i1 %c, i32 %a, i32 %b
  call void @use(i32 %by.c)
  br i1 %c, label %one, label %two
one:
  br i1 %d, label %out, label %join
two:
  br i1 %d, label %join, label %out
join:
  %p = phi i32 [%a, %one], [%b, %two]
  call void @use(i32 %p)
  br label %out
out:
  %by.d = select i1 %d, i32 %b, i32 %a
  call void @use(i32 %by.d)
  ret void
}
