; what: edges that decide a switch alike share one copy of its block
; flags: --cost count
; count: switch=0 phi=0 total<=10
; needs: thread-shared
declare void @g(i32)
define void @f(i1 %a, i1 %b, ptr %p) {
entry:
  br i1 %a, label %join, label %second
second:
  store i32 0, ptr %p
  br i1 %b, label %join, label %third
third:
  store i32 1, ptr %p
  br label %join
join:
  %k = phi i32 [ 1, %entry ], [ 1, %second ], [ 2, %third ]
  call void @g(i32 0)
  switch i32 %k, label %other [ i32 1, label %one
    i32 2, label %two ]
one:
  store i8 1, ptr %p
  ret void
two:
  call void @g(i32 2)
  ret void
other:
  ret void
}
