; what: An operation does not move into a header, for a phi beyond its loop, in the round that copies that header.
; count: switch=0

define i32 @f(i1 %c) {
entry:
  br i1 %c, label %before, label %done
before:
  call void @show(i32 9)
  br label %head
head:
  %state = phi i32 [ 0, %before ], [ 1, %a ], [ 2, %b ]
  %read = call i32 @read()
  %mixed = xor i32 %read, 5
  switch i32 %state, label %done [ i32 0, label %a
                                   i32 1, label %b ]
a:
  call void @show(i32 1)
  br label %head
b:
  call void @show(i32 2)
  br label %head
done:
  %last = phi i32 [ 3, %entry ], [ %mixed, %head ]
  %result = xor i32 %last, 77
  ret i32 %result
}

declare void @show(i32)
declare i32 @read()
