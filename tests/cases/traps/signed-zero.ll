; what: A float that equals zero may be the other zero, and adding zero changes that one.
; count: fadd=1 fcmp=1

define double @f(double %x, ptr %p) {
entry:
  %sum = fadd double %x, 0.0
  store double %sum, ptr %p
  %zero = fcmp oeq double %x, 0.0
  %r = select i1 %zero, double 0.0, double %x
  ret double %r
}
