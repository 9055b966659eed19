; what: Fields of a constant are the same on a 32-bit big-endian target.
; count: switch=0
; has: lshr i32
; needs: tables

target datalayout = "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"
target triple = "mips-unknown-linux-gnu"

define i8 @f(i32 %x) {
entry:
  switch i32 %x, label %join [
    i32 10, label %k0
    i32 11, label %k1
    i32 12, label %k2
    i32 13, label %k3
  ]
k0:
  br label %join
k1:
  br label %join
k2:
  br label %join
k3:
  br label %join
join:
  %r = phi i8 [9, %k0], [2, %k1], [77, %k2], [4, %k3], [0, %entry]
  ret i8 %r
}
