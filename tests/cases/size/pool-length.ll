; what: Two copies of known lengths do not become a call of the runtime.
; flags: --cost size
; has: i32 4, i1 false
; has: i32 8, i1 false

target datalayout = "e-m:e-p:32:32-i64:64-n32-S64"
target triple = "thumbv6m-unknown-none-eabi"

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %short, label %long
short:
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr align 4 %q, i32 4, i1 false)
  br label %done
long:
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr align 4 %q, i32 8, i1 false)
  br label %done
done:
  ret void
}
