; what: Under a sanitizer a guarded load stays guarded, though its address is dereferenceable.
; flags: --cost count
; has: br i1 ... load
; because: sanitize_thread

define i32 @f(i1 %c, ptr align 4 dereferenceable(4) %p) sanitize_thread {
entry:
  br i1 %c, label %read, label %join
read:
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [%v, %read], [0, %entry]
  ret i32 %r
}
