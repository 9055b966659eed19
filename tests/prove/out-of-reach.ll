; A function for each rule that the prover cannot reach, named after it. tests/prove.rs checks that the rule
; changes it, and hands the result to the validator.
target datalayout = "e-m:e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @first()
declare void @second()
declare void @show(i32)

define void @merge-twins(i32 %x) {
entry:
  switch i32 %x, label %done [
    i32 1, label %a
    i32 7, label %b
  ]
a:
  call void @first()
  br label %done
b:
  call void @first()
  br label %done
done:
  call void @second()
  ret void
}

define void @hoist-effect(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @show(i32 %x)
  call void @first()
  unreachable
b:
  call void @show(i32 %x)
  ret void
}

define i32 @hoist-read(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = load i32, ptr %p
  call void @show(i32 %x)
  unreachable
b:
  %y = load i32, ptr %p
  call void @second()
  ret i32 %y
}

define i32 @hoist-value(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %a, label %next
a:
  %p = mul i32 %x, %y
  call void @show(i32 %p)
  br label %next
next:
  call void @first()
  br i1 %d, label %b, label %done
b:
  %q = mul i32 %x, %y
  call void @show(i32 %q)
  br label %done
done:
  ret i32 0
}

define i32 @load-skips-writes(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  %x = load i32, ptr %p
  store i32 1, ptr %q
  %y = load i32, ptr %p
  %sum = add i32 %x, %y
  ret i32 %sum
}

define void @dead-write(ptr %p, i32 %x, i32 %y) {
  store i32 %x, ptr %p
  store i32 %y, ptr %p
  ret void
}

define i32 @phi-of-pointers(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @first()
  %i = ptrtoint ptr %p to i64
  br label %join
b:
  %j = ptrtoint ptr %q to i64
  br label %join
join:
  %k = phi i64 [ %i, %a ], [ %j, %b ]
  %r = inttoptr i64 %k to ptr
  %x = load i32, ptr %r
  ret i32 %x
}

define i32 @phi-cycle(i32 %x, i1 %c, i1 %d) {
entry:
  br label %head
head:
  %a = phi i32 [ %x, %entry ], [ %b, %head ]
  %b = phi i32 [ %x, %entry ], [ %a, %head ]
  call void @show(i32 %a)
  br i1 %c, label %head, label %done
done:
  ret i32 %b
}

define i32 @phi-twins(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %i.next, %head ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %head ]
  %i.next = add i32 %i, 1
  %j.next = add i32 %j, 1
  call void @show(i32 %j)
  %more = icmp ult i32 %i.next, %n
  br i1 %more, label %head, label %done
done:
  ret i32 %j
}

define void @pool-tails(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %a, label %next
a:
  call void @first()
  call void @show(i32 %x)
  unreachable
next:
  call void @second()
  br i1 %d, label %b, label %done
b:
  call void @show(i32 %x)
  unreachable
done:
  ret void
}

define void @before-unreachable(ptr %p) {
  call void @first()
  store i32 1, ptr %p
  unreachable
}

define void @thread-loop(i1 %again) {
entry:
  br label %loop
loop:
  %state = phi i8 [ 0, %entry ], [ 1, %opening ], [ 2, %closing ]
  switch i8 %state, label %done [ i8 0, label %opening
                                  i8 1, label %closing ]
opening:
  call void @first()
  br label %loop
closing:
  call void @second()
  br label %loop
done:
  ret void
}
