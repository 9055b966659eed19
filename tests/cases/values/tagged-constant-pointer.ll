; what: A number that has been a pointer, as in Rust's format arguments, is a constant and is found to be one.
; has: ret i64 24
; count: total=1
; needs: constants
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i1 @llvm.is.constant.i64(i64)

define i64 @f(i64 %otherwise) {
  %length = lshr i64 ptrtoint (ptr inttoptr (i64 49 to ptr) to i64), 1
  %known = call i1 @llvm.is.constant.i64(i64 %length)
  %r = select i1 %known, i64 %length, i64 %otherwise
  ret i64 %r
}
