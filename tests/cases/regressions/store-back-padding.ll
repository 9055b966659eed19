; what: a byte that was read as `i1` is not written back as one
; flags: --cost count
; has: br i1 %c ... store i1 %v
define i8 @pad(i1 %c, i1 %v, i64 %i, i8 %b, i64 %k) {
e:
  %m = alloca [8 x i8]
  store i8 %b, ptr %m
  %p = getelementptr i8, ptr %m, i64 %i
  %o = load i1, ptr %p
  br i1 %c, label %a, label %j
a:
  store i1 %v, ptr %p
  br label %j
j:
  %q = getelementptr i8, ptr %m, i64 %k
  %r = load i8, ptr %q
  %z = zext i1 %o to i8
  %s = select i1 %c, i8 %z, i8 %r
  ret i8 %s
}
