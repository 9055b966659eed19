; what: Two words packed into an i128 for a phi, and unpacked after it, stay two words.
; lacks: phi i128
; count: zext=0 trunc=0
; needs: op-of-phis

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @use64(i64)
declare void @left()

define void @f(i1 %c, i64 %low, i64 %high) {
entry:
  br i1 %c, label %pack, label %join
pack:
  call void @left()
  %l = zext i64 %low to i128
  %h = zext i64 %high to i128
  %up = shl i128 %h, 64
  %both = or i128 %up, %l
  br label %join
join:
  %pair = phi i128 [%both, %pack], [9, %entry]
  %first = trunc i128 %pair to i64
  %down = lshr i128 %pair, 64
  %second = trunc i128 %down to i64
  call void @use64(i64 %first)
  call void @use64(i64 %second)
  ret void
}
