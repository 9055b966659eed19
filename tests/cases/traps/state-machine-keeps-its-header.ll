; what: A header with an alloca, or with the declaration of a noalias scope, is not copied.
; count: alloca=1 switch=2

define void @slot() {
entry:
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ 1, %a ], [ 2, %b ], [ 1, %c ]
  %slot = alloca i32
  switch i32 %state, label %c [ i32 0, label %a
                                i32 1, label %b ]
a:
  call void @first()
  br label %head
b:
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @use(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  br label %head
c:
  call void @second()
  br label %head
}

define void @scope(ptr %p, ptr %q) {
entry:
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ 1, %a ], [ 2, %b ], [ 1, %c ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  switch i32 %state, label %c [ i32 0, label %a
                                i32 1, label %b ]
a:
  store i32 1, ptr %p, !alias.scope !0
  br label %head
b:
  store i8 2, ptr %q, !noalias !0
  br label %head
c:
  call void @second()
  br label %head
}

declare void @first()
declare void @second()
declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.experimental.noalias.scope.decl(metadata)

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
