; what: Neighbouring cases with one destination are a range check.
; count: switch=0 icmp=1
; needs: switches tables

declare void @yes()

define void @f(i32 %x) {
entry:
  switch i32 %x, label %done [i32 21, label %in  i32 22, label %in  i32 23, label %in  i32 24, label %in]
in:
  call void @yes()
  br label %done
done:
  ret void
}
