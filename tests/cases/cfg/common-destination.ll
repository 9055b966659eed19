; what: Two tests that share a destination are one branch.
; count: br=1
; needs: branch-chains

declare void @yes()

define void @f(i32 %a, i32 %b, i32 %limit) {
entry:
  %first = icmp slt i32 %a, %limit
  br i1 %first, label %second, label %done
second:
  %also = icmp slt i32 %b, %limit
  br i1 %also, label %both, label %done
both:
  call void @yes()
  br label %done
done:
  ret void
}
