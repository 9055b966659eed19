; what: Calls that must be tail calls stay before their returns.
; flags: --cost count
; count: call=2 ret=2
; because: musttail

declare i32 @step(i1, i32)

define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %one, label %two
one:
  %a = musttail call i32 @step(i1 %c, i32 %x)
  ret i32 %a
two:
  %b = musttail call i32 @step(i1 %c, i32 %x)
  ret i32 %b
}
