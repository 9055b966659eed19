; what: Two conditional stores to one address are one.
; flags: --cost count
; count: store=1
; needs: conditional-stores

define void @f(i1 noundef %c, i1 noundef %d, ptr %p, i32 %a, i32 %b) {
entry:
  br i1 %c, label %first, label %between
first:
  store i32 %a, ptr %p
  br label %between
between:
  br i1 %d, label %second, label %done
second:
  store i32 %b, ptr %p
  br label %done
done:
  ret void
}
