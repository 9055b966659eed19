@sum = global i64 0
@format = constant [6 x i8] c"%llx\0A\00"
declare i32 @printf(ptr, ...)

; Adds a number to the checksum.
define void @note(i128 %x) {
  %shifted = lshr i128 %x, 64
  %high = trunc i128 %shifted to i64
  %low = trunc i128 %x to i64
  %old = load i64, ptr @sum
  %a = add i64 %old, %low
  %b = mul i64 %a, 1099511628211
  %c = add i64 %b, %high
  %d = mul i64 %c, 1099511628211
  %new = add i64 %d, 1
  store i64 %new, ptr @sum
  ret void
}

define void @note_array(ptr %array) {
  %first = load i128, ptr %array, align 1
  call void @note(i128 %first)
  %rest = getelementptr i128, ptr %array, i64 1
  %second = load i128, ptr %rest, align 1
  call void @note(i128 %second)
  ret void
}

; Prints the checksum of the calls and of memory, and starts a new one.
define void @report() {
  call void @note_array(ptr @g)
  call void @note_array(ptr @h)
  call void @note_array(ptr @own0)
  call void @note_array(ptr @own1)
  %sum = load i64, ptr @sum
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  store i64 0, ptr @sum
  ret void
}
