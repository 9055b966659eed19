; what: LLVM 14 reads what became of its typed pointers.
; llvm: 14
; flags: --cost count
; count: getelementptr=1 bitcast=0
; needs: phi-of-ops

%pair = type {i32, i32}

declare void @left()
declare void @right()

define i32* @f(i1 %c, %pair* %a, %pair* %b) {
entry:
  br i1 %c, label %one, label %two
one:
  call void @left()
  %x = getelementptr inbounds %pair, %pair* %a, i64 0, i32 1
  br label %join
two:
  call void @right()
  %y = getelementptr inbounds %pair, %pair* %b, i64 0, i32 1
  br label %join
join:
  %p = phi i32* [%x, %one], [%y, %two]
  %bytes = bitcast i32* %p to i8*
  %r = bitcast i8* %bytes to i32*
  ret i32* %r
}
