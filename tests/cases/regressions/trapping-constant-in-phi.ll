; what: a constant of LLVM 14 that may trap stays on its own edge
; llvm: 14
; flags: --cost count
; count: phi=1
@g = extern_weak global i32
define i32 @trap(i1 %c, i32 %x) {
e:
  br i1 %c, label %a, label %b
a:
  store i32 1, i32* @g
  br label %j
b:
  br label %j
j:
  %p = phi i32 [ sdiv (i32 1, i32 ptrtoint (i32* @g to i32)), %a ], [ poison, %b ]
  ret i32 %p
}
