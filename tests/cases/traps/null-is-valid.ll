; what: Where null is an address, an edge that brings it to a store stays.
; has: null
; count: store>=1 br=1
; because: null_pointer_is_valid

declare ptr @find()

define void @f(i1 %c) null_pointer_is_valid {
entry:
  br i1 %c, label %look, label %join
look:
  %found = call ptr @find()
  br label %join
join:
  %p = phi ptr [%found, %look], [null, %entry]
  store i32 1, ptr %p
  ret void
}
