; Debug records of every kind.
define i32 @sum(i32 %a, i32 %b) !dbg !2 {
  %slot = alloca i32, align 4, !DIAssignID !7
    #dbg_assign(i32 %a, !3, !DIExpression(), !7, ptr %slot, !DIExpression(), !4)
    #dbg_value(!DIArgList(i32 %b, i32 1, i32 %1), !3, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_plus, DW_OP_stack_value), !4)
    #dbg_value(i32 poison, !3, !DIExpression(), !4)
    #dbg_label(!8, !4)
  %1 = add i32 %a, %b, !dbg !4
  ret i32 %1, !dbg !DILocation(line: 3, scope: !2)
}

!llvm.module.flags = !{!5}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a = b @ {.c", directory: "/*")
!2 = distinct !DISubprogram(name: "sum", file: !1, type: !6, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !9)
!3 = !DILocalVariable(name: "total", scope: !2)
!4 = !DILocation(line: 2, scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
!6 = !DISubroutineType(types: !{})
!7 = distinct !DIAssignID()
!8 = !DILabel(scope: !2, name: "here", file: !1, line: 2)
!9 = !{!3}
