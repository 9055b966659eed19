; what: a landing pad still opens its block after the phi before it has been replaced
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
@caught = external constant ptr
declare i32 @other(i32)
declare i32 @__gxx_personality_v0(...)

define i8 @f(i8 noundef %v0, i1 %v2, i8 %v3, ptr %v4) mustprogress personality ptr @__gxx_personality_v0 {
b0:
  %v7 = invoke i32 @other(i32 0)
          to label %b7 unwind label %b1

b1:
  %pad1 = landingpad { ptr, i32 } cleanup
  br i1 %v2, label %b2, label %b3

b2:
  %v15 = invoke i32 @other(i32 0)
          to label %b8 unwind label %b4

b3:
  %v17 = invoke range(i32 0, 8) i32 @other(i32 0)
          to label %b9 unwind label %b4

b4:
  %v19 = phi i8 [ %v0, %b2 ], [ %v0, %b3 ]
  %pad4 = landingpad { ptr, i32 } cleanup catch ptr @caught
  store i8 %v19, ptr %v4, align 1
  unreachable

b7:
  ret i8 0

b8:
  ret i8 0

b9:
  ret i8 %v3
}
