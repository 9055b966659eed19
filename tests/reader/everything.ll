; One of each kind of instruction, constant and attachment, laid out as the writer lays them out.
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

%pair = type { i32, [2 x double] }
%"odd name" = type <{ i8, ptr }>

@numbers = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 16
@"quoted global" = external thread_local global i8
@type.info = external constant ptr

declare i32 @printf(ptr, ...)
declare i32 @work(i32)
declare i32 @personality(...)
declare void @llvm.assume(i1)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.abs.i32(i32, i1)
declare i64 @llvm.read_register.i64(metadata)

define i32 @integers(i32 noundef %a, i32 %"b c", i256 %wide) {
entry:
  %0 = add nuw nsw i32 %a, -2147483648
  %1 = udiv exact i32 %0, %"b c"
  %2 = or disjoint i32 %1, 1
  %3 = icmp samesign ult i32 %2, 7
  %4 = zext nneg i32 %2 to i128
  %5 = xor i128 %4, -170141183460469231731687303715884105728
  %6 = trunc nuw i128 %5 to i32
  %7 = select i1 %3, i32 %6, i32 undef, !prof !0
  %8 = freeze i32 %7
  %9 = call i32 @llvm.smin.i32(i32 %8, i32 poison)
  %10 = call i32 @llvm.abs.i32(i32 %9, i1 true)
  %11 = add i256 %wide, 340282366920938463463374607431768211456
  switch i256 %11, label %done [i256 1, label %done]

done:
  %result = phi i32 [ %10, %entry ], [ %10, %entry ]
  ret i32 %result
}

define double @floats(float %x, half %h) {
  %1 = fadd fast float %x, 1.500000e+00
  %2 = fmul nnan nsz float %1, 0x3FB99999A0000000
  %3 = fsub float %2, 0x7FF0000020000000
  %4 = fcmp une float %3, -0.000000e+00
  %5 = fneg half %h
  %6 = fdiv half %5, 0xH3C00
  %7 = fpext half %6 to double
  %8 = select ninf i1 %4, double %7, double 0xFFF0000000000000
  ret double %8
}

define <2 x i32> @aggregates(<4 x i32> %v, %pair %p, <2 x ptr> %ps) {
  %1 = add <4 x i32> %v, <i32 1, i32 2, i32 poison, i32 4>
  %2 = extractelement <4 x i32> %1, i64 3
  %3 = insertelement <4 x i32> splat (i32 7), i32 %2, i64 0
  %4 = shufflevector <4 x i32> %3, <4 x i32> zeroinitializer, <2 x i32> <i32 0, i32 5>
  %5 = extractvalue %pair %p, 1, 0
  %6 = insertvalue %pair { i32 1, [2 x double] zeroinitializer }, double %5, 1, 1
  %7 = getelementptr %pair, <2 x ptr> %ps, i64 0, <2 x i32> <i32 1, i32 1>, i64 1
  ret <2 x i32> %4
}

define void @memory(ptr %p, i64 %n) {
  %slot = alloca %"odd name", align 8
  %many = alloca i8, i64 %n, align 1
  %field = getelementptr inbounds nuw %pair, ptr %p, i64 %n, i32 1, i64 1
  %x = load i32, ptr getelementptr inbounds (i8, ptr @numbers, i64 4), align 4, !range !1, !custom !{ !"kind" }
  store i32 %x, ptr @"quoted global", align 1
  %y = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store volatile i32 %y, ptr null, align 4
  fence seq_cst
  %old = atomicrmw add ptr %p, i32 1 monotonic, align 4
  %both = cmpxchg weak ptr %p, i32 %old, i32 0 acq_rel monotonic, align 4
  %ok = extractvalue { i32, i1 } %both, 1
  %next = va_arg ptr %slot, double
  %far = addrspacecast ptr %p to ptr addrspace(1)
  call void @llvm.assume(i1 true) ["align"(ptr %p, i64 16)]
  %sp = call i64 @llvm.read_register.i64(metadata !{ !"sp" })
  ret void
}

define i32 @calls(i32 %x) personality ptr @personality {
entry:
  %0 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @numbers, i32 %x) #0
  %1 = notail call i32 asm sideeffect "mov $1, $0 ; }", "=r,r"(i32 %0)
  %2 = invoke i32 @work(i32 %1)
          to label %normal unwind label %pad, !prof !0

normal:
  %3 = musttail call i32 @work(i32 %2)
  ret i32 %3

pad:
  %4 = landingpad { ptr, i32 } cleanup catch ptr @type.info filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %4
}

define void @funclets() personality ptr @personality {
entry:
  %0 = invoke i32 @work(i32 0)
          to label %done unwind label %cleanup

cleanup:
  %first = cleanuppad within none []
  cleanupret from %first unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller

handler:
  %caught = catchpad within %switch [ptr null, i32 64]
  %1 = call i32 @work(i32 1) ["funclet"(token %caught)]
  catchret from %caught to label %done

done:
  ret void
}

define void @branches(i32 %x, ptr %target) {
entry:
  callbr void asm "", "!i"() to label %loop [label %never]

loop:
  %i = phi i32 [ 0, %entry ], [ %x, %loop ], [ %x, %loop ], [ 1, %jump ]
  switch i32 %i, label %jump [
    i32 1, label %loop
    i32 -1, label %loop
  ], !prof !2, !llvm.loop !3

jump:
  indirectbr ptr %target, [label %loop, label %never]

never:
  unreachable

unreached:
  %own = add i32 %own, 1
  br i1 true, label %unreached, label %never
}

attributes #0 = { nounwind "a"="b" }

!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = !{i32 0, i32 5}
!2 = !{!"branch_weights", !"expected", i32 1, i32 2, i32 -1}
!3 = distinct !{!3}
