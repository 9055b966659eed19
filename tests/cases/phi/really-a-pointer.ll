; what: An integer phi between casts from and to pointers is a phi of pointers.
; flags: --cost count
; count: ptrtoint=0 inttoptr=0
; needs: phi-of-ops

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @left()
declare void @right()

define i32 @f(i1 %c, ptr %a, ptr %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = ptrtoint ptr %a to i64
  br label %join
two:
  call void @right()
  %y = ptrtoint ptr %b to i64
  br label %join
join:
  %address = phi i64 [%x, %one], [%y, %two]
  %p = inttoptr i64 %address to ptr
  %r = load i32, ptr %p
  ret i32 %r
}
