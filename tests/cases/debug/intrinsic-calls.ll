; what: So do the calls that LLVM 14 has instead of records.
; llvm: 14
; count: add=0 mul=0
; has: @llvm.dbg.value(metadata i32 %x,
; needs: arithmetic

declare void @llvm.dbg.value(metadata, metadata, metadata)

define i32 @f(i32 %x) !dbg !3 {
entry:
  %same = add i32 %x, 0, !dbg !7
  call void @llvm.dbg.value(metadata i32 %same, metadata !5, metadata !DIExpression()), !dbg !7
  %unused = mul i32 %x, %x, !dbg !8
  call void @llvm.dbg.value(metadata i32 %unused, metadata !5, metadata !DIExpression()), !dbg !7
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
