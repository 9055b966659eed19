; what: Results that rise by a fixed step are computed.
; count: switch=0 load=0 mul=1
; needs: lookup-linear

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) {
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
  %r = phi i32 [100, %k0], [107, %k1], [114, %k2], [121, %k3], [128, %k4], [-1, %entry]
  ret i32 %r
}
