; what: the search for the place of a debug record ends, although a pooled store is dropped for an earlier state
; flags: --cost size
target datalayout = "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64_be-unknown-linux-gnu"

define i1 @f(i32 noundef %v0, i32 %v1, ptr noundef noalias %v5) !dbg !11 {
b0:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  %v6 = alloca [16 x i32], align 8
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 false, label %b4, label %b1

b1:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 false, label %b5, label %b2

b2:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b8

b4:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b7

b5:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  store i32 4096, ptr %v5, align 1
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b7

b7:
  %v23 = phi ptr [ %v5, %b4 ], [ %v6, %b5 ]
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  store i32 %v1, ptr %v23, align 4
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br label %b8

b8:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  br i1 false, label %b9, label %b10

b9:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  ret i1 false

b10:
    #dbg_value(i32 %v0, !9, !DIExpression(), !10)
  ret i1 false
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!9 = !DILocalVariable(name: "first", scope: !11)
!10 = !DILocation(line: 1, scope: !11)
!11 = distinct !DISubprogram(name: "f", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
