; what: A conditional store over a fresh one is a store of a select.
; count: store=1 br=0
; needs: conditional-stores

define void @f(i1 %c, ptr %p, i32 %a, i32 %b) {
entry:
  store i32 %a, ptr %p
  br i1 %c, label %again, label %done
again:
  store i32 %b, ptr %p
  br label %done
done:
  ret void
}
