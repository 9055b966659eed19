; what: Two edges that each enter a state machine at a known state may not both go there.
; count: call=4

declare void @right()
declare void @yes()
declare i1 @more()

define void @f(i1 %c) {
entry:
  br i1 %c, label %one, label %head
one:
  call void @yes()
  br label %head
head:
  %state = phi i1 [true, %entry], [false, %one], [%a, %ping], [%b, %pong]
  br i1 %state, label %ping, label %pong
ping:
  %a = call i1 @more()
  br label %head
pong:
  call void @right()
  %b = call i1 @more()
  br label %head
}
