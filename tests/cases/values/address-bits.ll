; what: The low bits of an aligned object's address are clear, and a number cast to a pointer is not null.
; count: ptrtoint=1
; has: i64 0, i1 true, i64 %beyond

define void @f() {
  %slot = alloca i64, align 8
  %address = ptrtoint ptr %slot to i64
  %within = and i64 %address, 7
  %beyond = and i64 %address, 8
  %is_set = icmp ne ptr inttoptr (i64 3 to ptr), null
  call void @use(i64 %within, i1 %is_set, i64 %beyond)
  ret void
}

declare void @use(i64, i1, i64)
