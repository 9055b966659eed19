; what: A load from a constant global is what that holds, unless another definition may take its place.
; count: load=3
; has: i32 258 ... i16 -2 ... i8 98 ... ptr null ... ptr @weak ... ptr @variable ... ptr @address

@pair = private constant <{ [4 x i8], { i8, i16 } }> <{ [4 x i8] c"\02\01\00\00", { i8, i16 } { i8 1, i16 -2 } }>
@text = internal constant [3 x i8] c"abc"
@none = private constant { ptr, i64 } zeroinitializer
@weak = weak constant i32 1
@variable = internal global i32 1
@address = private constant ptr @text

define void @f() {
  %word = load i32, ptr @pair, align 1
  %half = load i16, ptr getelementptr (i8, ptr @pair, i64 6), align 1
  %second = getelementptr [3 x i8], ptr @text, i64 0, i64 1
  %letter = load i8, ptr %second
  %nothing = load ptr, ptr @none
  call void @use(i32 %word, i16 %half, i8 %letter, ptr %nothing)
  %weak = load i32, ptr @weak
  %variable = load i32, ptr @variable
  %address = load ptr, ptr @address
  call void @keep(i32 %weak, i32 %variable, ptr %address)
  ret void
}

declare void @use(i32, i16, i8, ptr)
declare void @keep(i32, i32, ptr)
