; LLVM 14: typed pointers, and debug information in calls.
%node = type { %node*, [2 x %list]*, i32 (%node*, ...)*, i32 }
%list = type { %node }

@text = constant [3 x i8] c"ptr"

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @take(i8*)

define i32 @walk(%node* %start) !dbg !2 {
entry:
  %slot = alloca %node*, align 8
  store %node* %start, %node** %slot, align 8
  %field = getelementptr inbounds %node, %node* %start, i64 0, i32 2
  %callee = load i32 (%node*, ...)*, i32 (%node*, ...)** %field, align 8
  call void @llvm.dbg.value(metadata %node* %start, metadata !3, metadata !DIExpression()), !dbg !4
  %result = call i32 (%node*, ...) %callee(%node* null, i32 1), !dbg !4
  call void @take(i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 1))
  call void bitcast (void (i8*)* @take to void (%node*)*)(%node* %start)
  ret i32 %result
}

!llvm.module.flags = !{!5}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "walk.c", directory: "/")
!2 = distinct !DISubprogram(name: "walk", file: !1, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocalVariable(name: "start", scope: !2)
!4 = !DILocation(line: 2, scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
!6 = !DISubroutineType(types: !{})
