; what: The copies of a loop's header have its records, so a variable does not seem to keep its first value.
; count: switch=0
; has: @read(i32 1) ... #dbg_value(i32 %first,
; needs: thread-loop

define void @f() !dbg !3 {
entry:
  br label %head
head:
  %state = phi i8 [ 0, %entry ], [ 1, %a ], [ 0, %b ]
  %value = phi i32 [ 0, %entry ], [ %first, %a ], [ %second, %b ]
    #dbg_value(i32 %value, !5, !DIExpression(), !7)
  switch i8 %state, label %done [ i8 0, label %a
                                  i8 1, label %b ]
a:
  %first = call i32 @read(i32 1), !dbg !7
  br label %head
b:
  %second = call i32 @read(i32 %value), !dbg !7
  %again = icmp ne i32 %second, 0
  br i1 %again, label %head, label %done
done:
  ret void
}

declare i32 @read(i32)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "states.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "value", scope: !3, file: !1, line: 2, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 3, column: 5, scope: !3)
