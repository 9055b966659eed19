; what: The index of a field does not become a phi.
; flags: --cost count
; lacks: phi i32

declare void @left()
declare void @right()

define ptr @f(i1 %c, ptr %p, i64 %i) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = getelementptr {i8, i16, i64}, ptr %p, i64 %i, i32 1
  br label %join
two:
  call void @right()
  %y = getelementptr {i8, i16, i64}, ptr %p, i64 %i, i32 2
  br label %join
join:
  %r = phi ptr [%x, %one], [%y, %two]
  ret ptr %r
}
