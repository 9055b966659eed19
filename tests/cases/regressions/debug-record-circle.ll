; what: the search for the place of a debug record ends, although a pooled store is dropped for an earlier state
target datalayout = "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64_be-unknown-linux-gnu"
@g = global [16 x i32] zeroinitializer, align 8
@slot = global ptr null, align 8
declare void @see.i32(i32) nounwind willreturn
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
!0 = !{}
!6 = !{!7, !7, i64 0}
!7 = !{!"other", !8, i64 0}
!8 = !{!"types"}

define i1 @f(i32 noundef %v0, i32 %v1, i1 %v2, i32 noundef %v3, ptr nonnull %v4, ptr noundef noalias %v5) !dbg !11 {
b0:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v6 = alloca [16 x i32], align 8
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  call void @llvm.memset.p0.i64(ptr %v6, i8 1, i64 64, i1 false)
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v7 = icmp eq i32 %v0, -2
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v7, label %b4, label %b1
b1:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v8 = load i32, ptr %v6, align 1
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v9 = icmp sge i32 %v0, 4096
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v9, label %b5, label %b2
b2:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v10 = icmp ule i32 %v0, -2147483648
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  store i32 %v8, ptr %v6, align 4
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v10, label %b3, label %b8
b3:
  %v11 = phi i32 [ 0, %b2 ], [ %v15, %b3 ]
  %v12 = phi i16 [ 1, %b2 ], [ %v16, %b3 ]
  %v13 = phi i16 [ 1, %b2 ], [ %v17, %b3 ]
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v14 = load ptr, ptr @slot, align 1, !nonnull !0
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v15 = add nuw i32 %v11, 1
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v16 = add i16 %v12, 4096
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v17 = add i16 %v13, 6
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v18 = icmp ult i32 %v15, 5
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v19 = icmp ne i16 %v13, %v12
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v20 = select i1 %v18, i1 %v19, i1 false
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v26 = insertvalue { i32, i32 } zeroinitializer, i32 %v3, 0
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  store i32 %v15, ptr %v14, align 4
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v20, label %b3, label %b8
b4:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b7
b5:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  store i32 4096, ptr %v5, align 1, !tbaa !6
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b6
b6:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v21 = icmp eq i32 %v0, -2
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b7
b7:
  %v22 = phi ptr [ @g, %b6 ], [ @g, %b4 ]
  %v23 = phi ptr [ %v6, %b6 ], [ %v5, %b4 ]
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v25 = insertvalue { i32, i32 } zeroinitializer, i32 %v3, 0
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  store i32 %v1, ptr %v23, align 4
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b8
b8:
  %v24 = phi i32 [ 0, %b7 ], [ 0, %b2 ], [ %v15, %b3 ]
  %v27 = phi { i32, i32 } [ %v25, %b7 ], [ poison, %b2 ], [ %v26, %b3 ]
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v28 = icmp ne i32 %v0, -7
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v29 = icmp ult i32 %v0, undef
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v30 = icmp sgt i32 %v0, 1
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v28, label %b9, label %b10
b9:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v29, label %b11, label %b12
b10:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 %v30, label %b11, label %b12
b11:
  %seen.9 = phi i32 [ %v3, %b9 ], [ poison, %b10 ]
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  call void @see.i32(i32 %seen.9)
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b12
b12:
  %v31 = phi i32 [ 134217728, %b9 ], [ 134217728, %b10 ], [ poison, %b11 ]
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  call void @see.i32(i32 %v31)
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v32 = extractvalue { i32, i32 } %v27, 0
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  call void @see.i32(i32 %v32)
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  ret i1 %v2
}

!llvm.dbg.cu = !{!20}
!llvm.module.flags = !{!22}
!20 = distinct !DICompileUnit(language: DW_LANG_C99, file: !21, emissionKind: FullDebug)
!21 = !DIFile(filename: "f.c", directory: ".")
!22 = !{i32 2, !"Debug Info Version", i32 3}
!23 = !DISubroutineType(types: !{})
!9 = !DILocalVariable(name: "first", scope: !11)
!10 = !DILocation(line: 1, scope: !11)
!11 = distinct !DISubprogram(name: "f", file: !21, type: !23, spFlags: DISPFlagDefinition, unit: !20)
