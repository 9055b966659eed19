; what: A loop with two entries is simplified inside and keeps its values apart.
; count: phi=2 xor=0
; needs: arithmetic bits

declare void @use(i32)
declare i1 @more()

define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %ping, label %pong
ping:
  %a = phi i32 [%x, %entry], [%b.next, %pong]
  %a.same = xor i32 %a, 0
  %a.next = add i32 %a.same, 1
  %again = call i1 @more()
  br i1 %again, label %pong, label %done
pong:
  %b = phi i32 [7, %entry], [%a.next, %ping]
  call void @use(i32 %b)
  %b.next = mul i32 %b, 3
  br label %ping
done:
  ret i32 %a
}
