; what: Eight cases are tested in turn even where they are dense.
; flags: --cost size
; count: switch=3
; needs: split-switch-twice

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @g0()
declare void @g1()
declare void @g2()
declare void @g3()
declare void @g4()
declare void @g5()
declare void @g6()
declare void @g7()
declare void @g8()

define void @f(i32 %x) {
entry:
  switch i32 %x, label %k8 [
    i32 0, label %k0
    i32 1, label %k1
    i32 2, label %k2
    i32 3, label %k3
    i32 4, label %k4
    i32 5, label %k5
    i32 6, label %k6
    i32 7, label %k7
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
k6:
  call void @g6()
  ret void
k7:
  call void @g7()
  ret void
k8:
  call void @g8()
  ret void
}
