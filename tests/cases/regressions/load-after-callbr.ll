; what: a load after an `asm goto` sees what the assembly wrote, not the store before it
; flags: --cost count
; has: callbr ... load i32
define i32 @asmgoto(ptr %p, i1 %c) {
e:
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  callbr void asm sideeffect "", "r,!i,~{memory}"(ptr %p) to label %j [label %o]
b:
  store i32 2, ptr %p
  br label %j
j:
  %v = load i32, ptr %p
  ret i32 %v
o:
  ret i32 0
}
