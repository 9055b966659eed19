; what: Three arms that multiply by one factor share one multiplication.
; count: mul=1 phi=1
; needs: phi-of-ops

declare void @left()
declare void @right()
declare void @middle()

define i32 @f(i32 %way, i32 %a, i32 %b, i32 %c, i32 %scale) {
entry:
  switch i32 %way, label %third [i32 3, label %first  i32 40, label %second]
first:
  call void @left()
  %x = mul i32 %a, %scale
  br label %join
second:
  call void @middle()
  %y = mul i32 %scale, %b
  br label %join
third:
  call void @right()
  %z = mul i32 %c, %scale
  br label %join
join:
  %r = phi i32 [%x, %first], [%y, %second], [%z, %third]
  ret i32 %r
}
