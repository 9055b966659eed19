//! What LLVM knows about the common intrinsics, whatever their declarations say.
//!
//! Any other intrinsic has the attributes of its declaration, fixed operands, and is never merged.

use std::sync::LazyLock;

use super::FunctionAttributes;
use crate::collections::HashMap;
use crate::ir::{Promises, Role};

const PURE: &str = "nounwind willreturn speculatable readnone";
const ON_ARGUMENTS: &str = "nounwind willreturn argmemonly";
const ON_THE_CODE: &str = "nounwind willreturn readnone nomerge noduplicate";
const ON_HIDDEN_STATE: &str = "nounwind willreturn inaccessiblememonly";

/// Names, function attributes, role, and a letter for each argument: see [`Known::promises`].
const TABLE: &[(&str, &str, Role, &str)] = &[
    (
        "smin smax umin umax scmp ucmp ctpop bswap bitreverse fshl fshr ptrmask vscale sadd.sat uadd.sat ssub.sat \
         usub.sat sshl.sat ushl.sat sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow \
         smul.with.overflow umul.with.overflow fabs copysign sqrt fma fmuladd floor ceil trunc rint nearbyint round \
         roundeven lround llround lrint llrint minnum maxnum minimum maximum minimumnum maximumnum canonicalize sin \
         cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow powi ldexp frexp fptosi.sat \
         fptoui.sat vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor \
         vector.reduce.smin vector.reduce.smax vector.reduce.umin vector.reduce.umax vector.reduce.fadd \
         vector.reduce.fmul vector.reduce.fmin vector.reduce.fmax",
        PURE,
        Role::Intrinsic,
        "",
    ),
    ("abs ctlz cttz is.fpclass", PURE, Role::Intrinsic, "-c"),
    ("smul.fix umul.fix smul.fix.sat umul.fix.sat", PURE, Role::Intrinsic, "--c"),
    ("vector.insert", PURE, Role::Intrinsic, "--c"),
    ("vector.extract", PURE, Role::Intrinsic, "-c"),
    ("type.test", PURE, Role::Intrinsic, "-f"),
    ("expect expect.with.probability", PURE, Role::Intrinsic, "-fc"),
    ("threadlocal.address", PURE, Role::Intrinsic, "c"),
    ("eh.typeid.for", "nounwind willreturn readnone", Role::Intrinsic, "f"),
    ("is.constant", ON_THE_CODE, Role::IsConstant, "f"),
    ("objectsize", ON_THE_CODE, Role::Intrinsic, "fccc"),
    ("memcpy memmove", ON_ARGUMENTS, Role::MemoryBlock, "wr-c"),
    ("memcpy.inline", ON_ARGUMENTS, Role::MemoryBlock, "wrfc"),
    ("memset", "nounwind willreturn argmemonly writeonly", Role::MemoryBlock, "w--c"),
    ("memset.inline", "nounwind willreturn argmemonly writeonly", Role::MemoryBlock, "w-fc"),
    ("lifetime.start", ON_ARGUMENTS, Role::LifetimeStart, ""),
    ("lifetime.end", ON_ARGUMENTS, Role::LifetimeEnd, ""),
    ("assume", ON_HIDDEN_STATE, Role::Assume, ""),
    ("sideeffect", ON_HIDDEN_STATE, Role::Intrinsic, ""),
    ("donothing", "nounwind willreturn readnone", Role::Intrinsic, ""),
    ("trap ubsantrap", "nounwind noreturn", Role::Intrinsic, "c"),
    ("eh.sjlj.setjmp", "nounwind returns_twice", Role::Intrinsic, "f"),
    ("debugtrap", "nounwind", Role::Intrinsic, ""),
];

/// The facts about one intrinsic.
pub(super) struct Known {
    pub attributes: FunctionAttributes,
    pub role: Role,
    arguments: &'static str,
}

impl Known {
    pub fn promises(&self, argument: usize) -> Promises {
        match self.arguments.as_bytes().get(argument) {
            Some(b'c') => Promises::FIXED | Promises::CONSTANT,
            Some(b'f') => Promises::FIXED,
            Some(b'r') => Promises::NOCAPTURE | Promises::NO_WRITE,
            Some(b'w') => Promises::NOCAPTURE | Promises::NO_READ,
            _ => Promises::empty(),
        }
    }
}

/// The facts about the intrinsic with this [`stem`].
pub(super) fn lookup(stem: &[u8]) -> Option<&'static Known> {
    static KNOWN: LazyLock<HashMap<&[u8], Known>> = LazyLock::new(|| {
        let rows = TABLE.iter().flat_map(|&(names, attributes, role, arguments)| {
            let attributes = FunctionAttributes::of(attributes);
            names.split(' ').map(move |name| (name.as_bytes(), Known { attributes, role, arguments }))
        });
        rows.collect()
    });
    KNOWN.get(stem)
}

/// The name of an intrinsic, after `llvm.`, without the types that it is overloaded on.
pub(super) fn stem(name: &[u8]) -> &[u8] {
    let is_type = |rest: &[u8]| {
        let width = ["i", "f", "p", "v", "bf", "nxv", "ppcf"].iter().filter_map(|it| rest.strip_prefix(it.as_bytes()));
        width.filter_map(<[u8]>::first).any(u8::is_ascii_digit)
    };
    &name[..memchr::memchr_iter(b'.', name).find(|&dot| is_type(&name[dot + 1..])).unwrap_or(name.len())]
}
