@g = global [16 x i32] zeroinitializer, align 8
@h = global [16 x i32] zeroinitializer, align 8
@fixed = private constant [8 x i32] [i32 1, i32 0, i32 7, i32 -1, i32 2, i32 2, i32 300, i32 5], align 8
@slot = global ptr null, align 8
@caught = external constant ptr
declare void @see.i1(i1) nounwind willreturn
declare void @see.i4(i4) nounwind willreturn
declare void @see.i8(i8) nounwind willreturn
declare void @see.i16(i16) nounwind willreturn
declare void @see.i32(i32) nounwind willreturn
declare void @see.i64(i64) nounwind willreturn
declare void @see.i128(i128) nounwind willreturn
declare void @see.ptr(ptr) nounwind willreturn
declare void @see.float(float) nounwind willreturn
declare i32 @risky(i32)
declare i32 @other(i32)
declare i32 @calm(i32) nounwind
declare i32 @picky(i32 noundef) nounwind willreturn
declare i32 @hidden(i32) nounwind memory(inaccessiblemem: readwrite)
declare i32 @reads(i32) nounwind willreturn memory(read)
declare i32 @ponders(i32) nounwind memory(none)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @total(i32) nounwind willreturn speculatable memory(none)
declare void @fill(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare void @scan(ptr captures(none)) nounwind memory(argmem: read, inaccessiblemem: readwrite)
declare void @quit() noreturn
declare void @llvm.assume(i1 noundef)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
!0 = !{}
!1 = !{i8 0, i8 8}
!2 = !{i32 0, i32 8}
!3 = !{!"branch_weights", i32 1, i32 200}
!4 = !{!5, !5, i64 0}
!5 = !{!"word", !8, i64 0}
!6 = !{!7, !7, i64 0}
!7 = !{!"other", !8, i64 0}
!8 = !{!"types"}
!9 = !DILocalVariable(name: "first", scope: !11)
!10 = !DILocation(line: 1, scope: !11)
!11 = distinct !DISubprogram(name: "f")
