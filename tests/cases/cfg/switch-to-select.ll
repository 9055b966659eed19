; what: A switch that picks among three values is two selects.
; count: switch=0 br=0 select=2
; needs: tables

define i32 @f(i32 noundef %x, i32 %a, i32 %b, i32 %c) {
entry:
  switch i32 %x, label %join [i32 7, label %one  i32 900, label %two]
one:
  br label %join
two:
  br label %join
join:
  %r = phi i32 [%a, %one], [%b, %two], [%c, %entry]
  ret i32 %r
}
