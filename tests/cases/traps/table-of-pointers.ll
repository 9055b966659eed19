; what: A table of addresses is not built for a target that may not allow one.
; count: load=0

target triple = "nvptx64-nvidia-cuda"

@a = global i8 0
@b = global i8 0
@c = global i8 0

define ptr @f(i32 %x) {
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
  %r = phi ptr [@a, %k0], [@b, %k1], [@c, %k2], [@a, %k3], [@c, %k4], [null, %entry]
  ret ptr %r
}
