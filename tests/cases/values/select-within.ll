; what: Inside an arm of a select its condition is known, also some operations down.
; count: select=2
; needs: true-within false-within

define i32 @f(i1 noundef %c, i32 %a, i32 %b, i32 %k) {
  %inner = select i1 %c, i32 %a, i32 %b
  %scaled = mul i32 %inner, %k
  %shifted = xor i32 %scaled, 5
  %outer = select i1 %c, i32 %k, i32 %shifted
  ret i32 %outer
}

define i32 @g(i1 noundef %c, i32 %a, i32 %b, i32 %k) {
  %inner = select i1 %c, i32 %a, i32 %b
  %less = sub i32 %k, %inner
  %outer = select i1 %c, i32 %less, i32 7
  ret i32 %outer
}
