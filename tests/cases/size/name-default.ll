; what: A jump table gets an entry for the one value that is left, and loses its check.
; flags: --cost size
; count: unreachable=1
; has: i32 15, label
; needs: name-default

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
declare void @g9()
declare void @g10()
declare void @g11()
declare void @g12()
declare void @g13()
declare void @g14()
declare void @g15()

define void @f(i32 %y) {
entry:
  %x = and i32 %y, 15
  switch i32 %x, label %k15 [
    i32 0, label %k0
    i32 1, label %k1
    i32 2, label %k2
    i32 3, label %k3
    i32 4, label %k4
    i32 5, label %k5
    i32 6, label %k6
    i32 7, label %k7
    i32 8, label %k8
    i32 9, label %k9
    i32 10, label %k10
    i32 11, label %k11
    i32 12, label %k12
    i32 13, label %k13
    i32 14, label %k14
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
k9:
  call void @g9()
  ret void
k10:
  call void @g10()
  ret void
k11:
  call void @g11()
  ret void
k12:
  call void @g12()
  ret void
k13:
  call void @g13()
  ret void
k14:
  call void @g14()
  ret void
k15:
  call void @g15()
  ret void
}
