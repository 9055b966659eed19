; what: Two counters that start and step alike are one.
; count: phi=1 add=1
; needs: phi

declare void @use(i32)

define void @f(i32 %start, i32 %end) {
entry:
  br label %loop
loop:
  %i = phi i32 [%start, %entry], [%i.next, %loop]
  %j = phi i32 [%start, %entry], [%j.next, %loop]
  call void @use(i32 %j)
  %i.next = add i32 %i, 3
  %j.next = add i32 %j, 3
  %again = icmp ult i32 %i.next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}
