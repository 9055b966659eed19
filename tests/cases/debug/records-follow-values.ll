; what: A record follows its value to a replacement, and keeps no value alive.
; count: total=1
; has: #dbg_value(i32 %x, ... #dbg_value(i32 poison,
; needs: arithmetic

define i32 @f(i32 %x) !dbg !3 {
entry:
  %same = add i32 %x, 0, !dbg !7
    #dbg_value(i32 %same, !5, !DIExpression(), !7)
  %unused = mul i32 %x, %x, !dbg !8
    #dbg_value(i32 %unused, !5, !DIExpression(), !8)
  ret i32 %same, !dbg !8
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "pick.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, file: !1, line: 2, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 3, column: 5, scope: !3)
!8 = !DILocation(line: 6, column: 5, scope: !3)
