; what: a store that becomes unconditional is aligned no more than the load before the branch
; flags: --cost count
; has: select ... store i32
; lacks: select ... align 16
declare void @use(i32)
define i32 @back(i64 %i, i1 %c, i32 %v, i64 %k) {
e:
  %m = alloca [64 x i8], align 16
  %p = getelementptr i8, ptr %m, i64 %i
  store i32 0, ptr %m
  %o = load i32, ptr %p, align 1, !noundef !{}
  br i1 %c, label %a, label %j
a:
  store i32 %v, ptr %p, align 16
  br label %j
j:
  %q = getelementptr i8, ptr %m, i64 %k
  %r = load i32, ptr %q, align 1
  %s = add i32 %r, %o
  ret i32 %s
}
