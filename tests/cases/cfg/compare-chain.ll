; what: Compares of one value, joined by or, are a switch.
; flags: --cost count
; count: switch=1 icmp=0
; needs: switch-chains

declare void @yes()

define void @f(i8 noundef %byte) {
entry:
  %comma = icmp eq i8 %byte, 44
  %colon = icmp eq i8 %byte, 58
  %bar = icmp eq i8 %byte, 124
  %some = or i1 %comma, %colon
  %any = or i1 %some, %bar
  br i1 %any, label %found, label %done
found:
  call void @yes()
  br label %done
done:
  ret void
}
