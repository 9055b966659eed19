//! Whether two accesses to memory may overlap.

use crate::ir::{AccessTag, Byte, Effects, Meaning, Opcode, Promises, Role, Traits, Value};
use crate::place::{Marks, Scene};

/// An address is followed back through this many instructions.
const MAX_STEPS: usize = 12;

/// Some bytes of memory.
#[derive(Clone, Copy)]
pub(super) struct Access<'f> {
    /// The address is this plus `offset`.
    pub base: Value,
    pub offset: i64,
    /// The pointer that the address is derived from; `None` if that is too far to follow.
    pub object: Option<Value>,
    /// `None` for any bytes of the object.
    pub size: Option<u64>,
    pub tag: Option<&'f AccessTag>,
}

impl Access<'_> {
    pub fn covers(&self, inner: &Access) -> bool {
        let end = |access: &Access| Some(i128::from(access.offset) + i128::from(access.size?));
        self.base == inner.base && self.offset <= inner.offset && end(inner).is_some() && end(inner) <= end(self)
    }
}

/// Whether type-based alias analysis lets two accesses overlap.
fn tags_may_alias(a: &AccessTag, b: &AccessTag) -> bool {
    // One access may reach into the base type of the other.
    let within = |outer: &AccessTag, inner: &AccessTag| {
        let &(base, offset) = inner.path.first()?;
        let &(_, reached) = outer.path.iter().find(|step| step.0 == base)?;
        Some(reached == offset || base == outer.access || base == inner.access)
    };
    let root = |tag: &AccessTag| tag.path.last().map(|step| step.0);
    root(a) != root(b) || within(a, b).or_else(|| within(b, a)).unwrap_or(false)
}

impl Scene<'_, '_> {
    pub(super) fn access_through(&self, pointer: Value, size: Option<u64>) -> Access<'_> {
        let func = self.func();
        let mut access = Access { base: func.resolve(pointer), offset: 0, object: None, size, tag: None };
        let mut object = access.base;
        for _ in 0..MAX_STEPS {
            let step = match func.code(object) {
                Opcode::BitCast if func[func[object].args[0]].ty.is_ptr() => Some(0),
                Opcode::Gep if self.is(object, Marks::LOWERED) => self.sites[object].offset.map(i64::from),
                Opcode::Gep => {
                    let mut is_constant = true;
                    let offset = func.gep_offset(func[object].op, &func[object].args, |_, _| is_constant = false);
                    offset.filter(|_| is_constant).and_then(|offset| i32::try_from(offset).ok()).map(i64::from)
                }
                // What is captured was found out before this phi or select was made.
                _ if self.is(object, Marks::NEW) => break,
                _ => return Access { object: Some(object), ..access },
            };
            let inner = func.arg(object, 0);
            if let Some(step) = step.filter(|_| object == access.base) {
                (access.base, access.offset) = (inner, access.offset + step);
            }
            object = inner;
        }
        access
    }

    /// The bytes that a load or a store touches.
    pub(super) fn access(&self, inst: Value) -> Access<'_> {
        let func = self.func();
        let ty = if func.code(inst) == Opcode::Store { func[func[inst].args[1]].ty } else { func[inst].ty };
        let tag = func.attachments(inst).iter().find_map(|attachment| match &attachment.meaning {
            Meaning::Access(tag) => Some(&**tag),
            _ => None,
        });
        Access { tag, ..self.access_through(func[inst].args[0], func.target.store_size(ty)) }
    }

    fn promises(&self, value: Value) -> Promises {
        self.attributes(value).map_or(Promises::empty(), |attributes| attributes.promises)
    }

    /// The global that a constant points into.
    fn global_of(&self, object: Value) -> Option<u32> {
        let op = self.func()[object].op;
        match op.code {
            Opcode::Global => Some(op.detail),
            Opcode::Literal => self.func().pools.literals[op.detail as usize].address.map(|address| address.0),
            _ => None,
        }
    }

    /// The bytes that a load reads, if they lie in a small constant global.
    pub(in crate::place) fn constant_bytes(&self, load: Value) -> Option<&[Byte]> {
        let (func, access) = (self.func(), self.access(load));
        let op = func[access.base].op;
        let start = if op.code == Opcode::Literal { func.pools.literals[op.detail as usize].address?.1 } else { 0 };
        let contents = func.pools.globals[self.global_of(access.base)? as usize].contents.as_deref()?;
        contents.get(usize::try_from(start.checked_add(access.offset)?).ok()?..)?.get(..access.size? as usize)
    }

    /// Whether an object comes into being, or into reach, with this call of the function.
    fn is_fresh(&self, object: Value) -> bool {
        self.func().code(object) == Opcode::Alloca || self.promises(object).contains(Promises::NOALIAS)
    }

    /// Whether only addresses computed from `object` in plain sight can reach it.
    pub(super) fn is_private(&self, object: Value) -> bool {
        matches!(self.func().code(object), Opcode::Alloca | Opcode::Param)
            && self.is_fresh(object)
            && !self.is(object, Marks::CAPTURED)
    }

    /// Whether an address lies in an alloca that nothing else can see, and that lives all along.
    pub(in crate::place) fn is_local(&self, pointer: Value) -> bool {
        let object = self.access_through(pointer, None).object.filter(|_| !self.tidying);
        object.is_some_and(|object| {
            self.func().code(object) == Opcode::Alloca && self.is_private(object) && !self.is(object, Marks::SCOPED)
        })
    }

    /// Whether nothing writes to an object while the function runs.
    pub(super) fn is_read_only(&self, object: Value) -> bool {
        self.global_of(object).is_some_and(|global| self.func().pools.globals[global as usize].constant)
            || self.func().code(object) == Opcode::Param
                && self.promises(object).contains(Promises::NOALIAS | Promises::NO_WRITE)
    }

    fn objects_differ(&self, a: Value, b: Value) -> bool {
        if let (Some(a), Some(b)) = (self.global_of(a), self.global_of(b)) {
            let globals = &self.func().pools.globals;
            return a != b && globals[a as usize].distinct && globals[b as usize].distinct;
        }
        let excludes = |fresh: Value, other: Value| {
            self.is_private(fresh)
                || self.is_fresh(fresh) && (self.is_fresh(other) || self.func().code(other).is(Traits::LEAF))
        };
        a != b && (excludes(a, b) || excludes(b, a))
    }

    /// Whether two accesses may overlap. Equal bases must not have changed between them.
    pub(super) fn may_overlap(&self, a: &Access, b: &Access) -> bool {
        if let (true, Some(first), Some(second)) = (a.base == b.base, a.size, b.size) {
            let index_bits = self.func().target.pointer(self.func()[a.base].ty).index_bits.min(64);
            let distance = crate::ir::signed((i128::from(b.offset) - i128::from(a.offset)) as u128, index_bits);
            return distance < first.into() && -distance < second.into();
        }
        let apart = a.object.zip(b.object).is_some_and(|(a, b)| self.objects_differ(a, b));
        !apart && a.tag.zip(b.tag).is_none_or(|(a, b)| tags_may_alias(a, b))
    }

    /// Whether an instruction may write, or else read, any of some bytes.
    pub(super) fn may_touch(&self, inst: Value, access: &Access, writes: bool) -> bool {
        let func = self.func();
        let (through_args, anywhere, exempt) = match writes {
            true => (Effects::WRITES_ARGS, Effects::WRITES_ANY, Promises::NO_WRITE),
            false => (Effects::READS_ARGS, Effects::READS_ANY, Promises::NO_READ),
        };
        let effects = func.effects(func[inst].op);
        if effects.contains(Effects::RETURNS_TWICE) {
            return true;
        }
        if !effects.intersects(through_args | anywhere) {
            return false;
        }
        let Some(shape) = func.shape(func[inst].op) else { return self.may_overlap(&self.access(inst), access) };
        if effects.contains(anywhere) && !access.object.is_some_and(|object| self.is_private(object)) {
            return true;
        }
        let size = func[inst]
            .args
            .get(3)
            .filter(|_| shape.role == Role::MemoryBlock)
            .and_then(|&size| func.as_int(func.resolve(size)));
        func[inst].args.iter().enumerate().any(|(index, &arg)| {
            let is_exempt = shape.operands.get(index).is_some_and(|operand| operand.promises.contains(exempt))
                || index == 0 && matches!(func.code(inst), Opcode::Call | Opcode::Invoke);
            let size = size.and_then(|size| size.try_into().ok());
            !is_exempt
                && (func[arg].ty.is_vector()
                    || func[arg].ty.is_ptr() && self.may_overlap(&self.access_through(arg, size), access))
        })
    }
}
