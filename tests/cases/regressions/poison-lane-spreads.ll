; what: a cast between vectors is not replaced by one through an integer, which a single poison lane spoils
; flags: --cost count
; lacks: ret <4 x i16> %b
define <4 x i16> @lanes(<2 x i32> %x, ptr %p) {
  %a = bitcast <2 x i32> %x to i64
  store i64 %a, ptr %p
  %b = bitcast i64 %a to <4 x i16>
  store volatile <4 x i16> %b, ptr %p
  %c = bitcast <2 x i32> %x to <4 x i16>
  ret <4 x i16> %c
}
