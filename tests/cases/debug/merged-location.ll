; what: Instructions from two lines merge into one of neither, and records of their values become poison.
; flags: --cost count
; count: mul=1
; has: #dbg_value(i32 poison, !5
; has: !DILocation(line: 0,
; lacks: 19, !dbg !7
; lacks: 19, !dbg !8
; needs: phi-of-ops

declare void @left()
declare void @right()

define i32 @f(i1 %c, i32 %a, i32 %b) !dbg !3 {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = mul i32 %a, 19, !dbg !7
    #dbg_value(i32 %x, !5, !DIExpression(), !7)
  br label %join
two:
  call void @right()
  %y = mul i32 %b, 19, !dbg !8
    #dbg_value(i32 %y, !5, !DIExpression(), !8)
  br label %join
join:
  %r = phi i32 [%x, %one], [%y, %two]
  ret i32 %r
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
