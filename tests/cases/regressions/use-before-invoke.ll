; what: an operation on the result of an invoke cannot move to the end of the block that invokes
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @see.i64(i64) nounwind willreturn
declare i32 @other(i32)
declare i32 @__gxx_personality_v0(...)

define i32 @f(i32 noundef %v1) personality ptr @__gxx_personality_v0 {
b0:
  br i1 false, label %b7, label %b5

b5:
  %v15 = invoke i32 @other(i32 %v1)
          to label %b7 unwind label %b6

b6:
  %pad6 = landingpad { ptr, i32 } cleanup
  ret i32 0

b7:
  %v18 = phi i32 [ 0, %b0 ], [ %v15, %b5 ]
  %v20 = sext i32 %v18 to i64
  call void @see.i64(i64 %v20)
  ret i32 0
}

declare i32 @llvm.smax.i32(i32, i32)
declare i64 @llvm.umin.i64(i64, i64)
