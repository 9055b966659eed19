; what: Without an instruction that sets a register from the flags, two conditions are two branches.
; flags: --cost size
; count: br=8 select=0 or=0 and=0
; needs: machine-size

target datalayout = "e-m:e-p:32:32-i64:64-n32-S64"
target triple = "thumbv6m-unknown-none-eabi"

declare void @g()

define void @either(i32 noundef %x, i32 noundef %y) {
entry:
  %c = icmp ult i32 %x, 5
  %d = icmp sgt i32 %y, 9
  %test = select i1 %c, i1 true, i1 %d
  br i1 %test, label %yes, label %no
yes:
  call void @g()
  br label %no
no:
  ret void
}

define void @both(i32 noundef %x, i32 noundef %y) {
entry:
  %c = icmp ult i32 %x, 5
  %d = icmp sgt i32 %y, 9
  %test = select i1 %c, i1 %d, i1 false
  br i1 %test, label %yes, label %no
yes:
  call void @g()
  br label %no
no:
  ret void
}

define void @any(i32 noundef %x, i32 noundef %y) {
entry:
  %c = icmp ult i32 %x, 5
  %d = icmp sgt i32 %y, 9
  %test = or i1 %c, %d
  br i1 %test, label %yes, label %no
yes:
  call void @g()
  br label %no
no:
  ret void
}

define void @all(i32 noundef %x, i32 noundef %y) {
entry:
  %c = icmp ult i32 %x, 5
  %d = icmp sgt i32 %y, 9
  %test = and i1 %c, %d
  br i1 %test, label %yes, label %no
yes:
  call void @g()
  br label %no
no:
  ret void
}
