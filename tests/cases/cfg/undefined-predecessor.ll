; what: An edge that brings null to a store is never taken.
; count: br=0 phi=0 select=0
; needs: unreachable

declare ptr @find()

define void @f(i1 %c) {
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
