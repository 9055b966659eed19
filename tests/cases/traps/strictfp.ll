; what: Under strictfp, constrained operations are neither folded, shared nor dropped.
; count: call=2

declare double @llvm.experimental.constrained.fdiv.f64(double, double, metadata, metadata)

define double @f() strictfp {
entry:
  %unused = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}
