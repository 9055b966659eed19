; what: Small results are fields of one constant.
; count: switch=0 load=0 lshr=1
; needs: lookup-bitmap

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i8 @f(i32 %x) {
entry:
  switch i32 %x, label %join [
    i32 10, label %k0
    i32 11, label %k1
    i32 12, label %k2
    i32 13, label %k3
    i32 14, label %k4
  ]
k0:
  br label %join
k1:
  br label %join
k2:
  br label %join
k3:
  br label %join
k4:
  br label %join
join:
  %r = phi i8 [9, %k0], [2, %k1], [77, %k2], [4, %k3], [31, %k4], [0, %entry]
  ret i8 %r
}
