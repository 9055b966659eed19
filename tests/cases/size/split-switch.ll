; what: Five scattered cases are tested in turn, without a jump table.
; flags: --cost size
; count: switch=2
; needs: split-switch

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @g0()
declare void @g1()
declare void @g2()
declare void @g3()
declare void @g4()
declare void @g5()

define void @f(i32 %x) {
entry:
  switch i32 %x, label %k5 [
    i32 0, label %k0
    i32 2, label %k1
    i32 5, label %k2
    i32 8, label %k3
    i32 11, label %k4
  ]
k0:
  call void @g0()
  ret void
k1:
  call void @g1()
  ret void
k2:
  call void @g2()
  ret void
k3:
  call void @g3()
  ret void
k4:
  call void @g4()
  ret void
k5:
  call void @g5()
  ret void
}
