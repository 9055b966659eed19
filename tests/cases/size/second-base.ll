; what: Many fields far into one object are reached from one second pointer.
; flags: --cost size
; count: freeze=1
; lacks: i64 5036
; needs: second-base

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %p, i32 %x) {
  %f0 = getelementptr inbounds i8, ptr %p, i64 5004
  store i32 %x, ptr %f0
  %f1 = getelementptr inbounds i8, ptr %p, i64 5008
  store i32 %x, ptr %f1
  %f2 = getelementptr inbounds i8, ptr %p, i64 5012
  store i32 %x, ptr %f2
  %f3 = getelementptr inbounds i8, ptr %p, i64 5016
  store i32 %x, ptr %f3
  %f4 = getelementptr inbounds i8, ptr %p, i64 5020
  store i32 %x, ptr %f4
  %f5 = getelementptr inbounds i8, ptr %p, i64 5024
  store i32 %x, ptr %f5
  %f6 = getelementptr inbounds i8, ptr %p, i64 5028
  store i32 %x, ptr %f6
  %f7 = getelementptr inbounds i8, ptr %p, i64 5032
  store i32 %x, ptr %f7
  %f8 = getelementptr inbounds i8, ptr %p, i64 5036
  store i32 %x, ptr %f8
  %f9 = getelementptr inbounds i8, ptr %p, i64 5040
  store i32 %x, ptr %f9
  %f10 = getelementptr inbounds i8, ptr %p, i64 5044
  store i32 %x, ptr %f10
  %f11 = getelementptr inbounds i8, ptr %p, i64 5048
  store i32 %x, ptr %f11
  %f12 = getelementptr inbounds i8, ptr %p, i64 5052
  store i32 %x, ptr %f12
  %f13 = getelementptr inbounds i8, ptr %p, i64 5056
  store i32 %x, ptr %f13
  ret void
}
