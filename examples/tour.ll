; Two small functions, much as a front end leaves them. Try: phisat opt examples/tour.ll

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @read_byte()
declare void @skip()
declare void @emit(i32)

; Each edge into %join decides its branch, so threading leaves one test and no phi.
define void @scan(i1 %at_end) {
entry:
  br i1 %at_end, label %join, label %read
read:
  %byte = call i32 @read_byte()
  %unsigned = and i32 %byte, 255
  br label %join
join:
  %next = phi i32 [ -1, %entry ], [ %unsigned, %read ]
  %is_end = icmp slt i32 %next, 0
  br i1 %is_end, label %done, label %work
work:
  call void @emit(i32 %next)
  br label %done
done:
  ret void
}

; The multiplication moves below its phi, and the addition moves above the other, into the constants.
define i32 @weigh(i1 %wide, i32 %a, i32 %b) {
entry:
  br i1 %wide, label %long, label %short
long:
  call void @skip()
  %a.scaled = mul i32 %a, 100
  br label %join
short:
  call void @emit(i32 %b)
  %b.scaled = mul i32 %b, 100
  br label %join
join:
  %scaled = phi i32 [ %a.scaled, %long ], [ %b.scaled, %short ]
  %length = phi i32 [ 4, %long ], [ 2, %short ]
  %padded = add i32 %length, 1
  %weight = xor i32 %scaled, %padded
  ret i32 %weight
}
