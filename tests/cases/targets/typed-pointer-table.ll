; what: A lookup table is spelled as LLVM 14 wants it.
; llvm: 14
; count: switch=0
; has: [6 x i32]*
; needs: tables

target triple = "x86_64-unknown-linux-gnu"

@anchor = global i8* null

define i32 @f(i32 %x) {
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
