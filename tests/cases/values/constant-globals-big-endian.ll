; what: The bytes of a constant global are read in the target's order.
; has: ret i16 772

target datalayout = "E-p:32:32"

@word = private constant i32 16909060

define i16 @f() {
  %low = load i16, ptr getelementptr (i8, ptr @word, i32 2)
  ret i16 %low
}
