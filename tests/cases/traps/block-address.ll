; what: A block whose address is taken keeps its name and is not merged away.
; has: blockaddress(@f, %resume) ... resume:
; count: add=0

@where = global ptr blockaddress(@f, %resume)

define i32 @f(i32 %x) {
entry:
  br label %resume
resume:
  %r = add i32 %x, 0
  ret i32 %r
}
