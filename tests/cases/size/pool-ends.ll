; what: Two of three ways share their loads, arithmetic, call and branch.
; flags: --cost size
; count: mul=1 load=2 icmp=1
; needs: pool-ends

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @one()
declare void @two()
declare void @three()
declare void @show(i32, i32)

define i32 @f(i32 %x, ptr %p, ptr %q) {
entry:
  switch i32 %x, label %go [
    i32 1, label %one
    i32 2, label %two
  ]
one:
  call void @one()
  %one.p = getelementptr i8, ptr %p, i64 16
  %one.v = load i32, ptr %one.p
  %one.w = mul i32 %one.v, 77
  call void @show(i32 %one.w, i32 1)
  %one.left = load i32, ptr %p
  %one.done = icmp eq i32 %one.left, 0
  br i1 %one.done, label %stop, label %go
two:
  call void @two()
  %two.p = getelementptr i8, ptr %q, i64 16
  %two.v = load i32, ptr %two.p
  %two.w = mul i32 %two.v, 77
  call void @show(i32 %two.w, i32 2)
  %two.left = load i32, ptr %q
  %two.done = icmp eq i32 %two.left, 0
  br i1 %two.done, label %stop, label %go
stop:
  ret i32 0
go:
  call void @three()
  ret i32 1
}
