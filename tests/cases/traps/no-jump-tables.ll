; what: A function that forbids jump tables gets no lookup table.
; count: load=0
; because: "no-jump-tables"="true"

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) "no-jump-tables"="true" {
entry:
  switch i32 %x, label %join [
    i32 10, label %k0
    i32 11, label %k1
    i32 12, label %k2
    i32 13, label %k3
    i32 14, label %k4
    i32 15, label %k5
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
k5:
  br label %join
join:
  %r = phi i32 [31, %k0], [2800, %k1], [-7, %k2], [190000, %k3], [64, %k4], [5, %k5], [0, %entry]
  ret i32 %r
}
