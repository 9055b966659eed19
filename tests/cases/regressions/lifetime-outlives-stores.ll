; what: a store does not stay behind when the lifetime of its alloca has lost its start
; count: store=0 alloca=0
declare void @g()
declare i1 @more()
define i32 @life(i32 %x) {
e:
  %m = alloca i32
  call void @llvm.lifetime.start.p0(ptr %m)
  store i32 %x, ptr %m
  %v = load i32, ptr %m
  call void @llvm.lifetime.end.p0(ptr %m)
  call void @llvm.lifetime.start.p0(ptr %m)
  br label %a
a:
  %c = call i1 @more()
  br i1 %c, label %a, label %b
b:
  %d = call i1 @more()
  br i1 %d, label %b, label %k
k:
  %f = call i1 @more()
  br i1 %f, label %k, label %l
l:
  %h = call i1 @more()
  br i1 %h, label %l, label %z
z:
  store i32 1, ptr %m
  call void @g()
  call void @llvm.lifetime.end.p0(ptr %m)
  call void @llvm.lifetime.start.p0(ptr %m)
  call void @g()
  call void @llvm.lifetime.end.p0(ptr %m)
  ret i32 %v
}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
