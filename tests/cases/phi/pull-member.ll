; what: A member of a phi of aggregates is a phi of that member.
; flags: --cost count
; count: insertvalue=0 extractvalue=0
; needs: aggregates op-of-phis phi-of-ops

declare void @left()

define i32 @f(i1 %c, i32 %a, i8 %tag) {
entry:
  %y = insertvalue {i32, i8} poison, i32 6, 0
  br i1 %c, label %one, label %join
one:
  call void @left()
  %half = insertvalue {i32, i8} poison, i32 %a, 0
  %x = insertvalue {i32, i8} %half, i8 %tag, 1
  br label %join
join:
  %p = phi {i32, i8} [%x, %one], [%y, %entry]
  %r = extractvalue {i32, i8} %p, 0
  ret i32 %r
}
