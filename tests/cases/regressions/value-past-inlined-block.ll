; what: a copy that runs on through an inlined block has to redefine the values that are used beyond it
target datalayout = "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64_be-unknown-linux-gnu"
declare i32 @__gxx_personality_v0(...)

define i8 @f(i8 noundef %v0, i1 %v2) personality ptr @__gxx_personality_v0 {
b0:
  br i1 %v2, label %b3, label %b1

b1:
  br label %b2

b2:
  br label %b3

b3:
  %v18 = phi i8 [ 0, %b0 ], [ %v0, %b2 ]
  br label %b4

b4:
  br i1 false, label %b2, label %b5

b5:
  %v75 = insertvalue { i8, i8 } zeroinitializer, i8 %v18, 0
  %v76 = extractvalue { i8, i8 } %v75, 1
  ret i8 %v76
}
