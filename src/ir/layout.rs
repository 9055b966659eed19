//! Sizes, alignments and offsets, by the rules of LLVM's data layout.

use std::cell::RefCell;

use super::{Function, Op, Target, Type, TypeKind, Value, signed};
use crate::collections::HashMap;

/// LLVM counts sizes in bits, in 64 of them.
const MAX_SIZE: u64 = u64::MAX / 8;

#[derive(Clone, Copy)]
struct Layout {
    store_size: u64,
    align: u64,
}

impl Layout {
    fn size(self) -> Option<u64> {
        self.store_size.checked_next_multiple_of(self.align).filter(|&size| size <= MAX_SIZE)
    }
}

struct StructLayout {
    whole: Layout,
    offsets: Box<[u64]>,
}

/// The structures laid out so far; `None` for those without a size.
type Structs = HashMap<Type, Option<StructLayout>>;

thread_local! {
    /// The target that this thread asked about last, with its structures.
    static CACHE: RefCell<(Target, Structs)> = RefCell::default();
}

impl Target {
    /// The distance in bytes between array elements of this type. `None` if the type is scalable,
    /// has no size, or is too large.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        self.layout(ty)?.size()
    }

    /// The bytes that a store of this type may overwrite.
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        Some(self.layout(ty)?.store_size)
    }

    /// The ABI alignment of this type in bytes.
    pub fn align_of(&self, ty: Type) -> Option<u64> {
        Some(self.layout(ty)?.align)
    }

    /// The distance in bytes from the start of a structure to one of its fields.
    pub fn field_offset(&self, ty: Type, index: u64) -> Option<u64> {
        self.with_struct(ty, |layout| layout.offsets.get(usize::try_from(index).ok()?).copied())
    }

    fn layout(&self, ty: Type) -> Option<Layout> {
        self.layout_given(ty, |ty| self.with_struct(ty, |layout| Some(layout.whole)))
    }

    /// Lays out any type, asking `of_struct` about the structure that it is, or is an array of.
    fn layout_given(&self, mut ty: Type, of_struct: impl FnOnce(Type) -> Option<Layout>) -> Option<Layout> {
        let mut elements = None;
        while let TypeKind::Array { element, len } = *ty.kind() {
            elements = Some(len.saturating_mul(elements.unwrap_or(1)));
            ty = element;
        }
        let inner = match ty.kind() {
            TypeKind::Struct { .. } => of_struct(ty)?,
            _ => self.primitive_layout(ty)?,
        };
        let Some(elements) = elements else { return Some(inner) };
        let store_size = inner.size()?.checked_mul(elements).filter(|&size| size <= MAX_SIZE)?;
        Some(Layout { store_size, ..inner })
    }

    fn primitive_layout(&self, ty: Type) -> Option<Layout> {
        let bits = match *ty.kind() {
            TypeKind::Vector { element, len, scalable: false } => self.scalar_bits(element)? * u64::from(len),
            _ => self.scalar_bits(ty)?,
        };
        let store_size = bits.div_ceil(8);
        let listed_or_natural = |aligns: &[(u32, u64)]| {
            let listed = aligns.iter().find(|entry| u64::from(entry.0) == bits);
            listed.map_or(store_size.next_power_of_two(), |entry| entry.1)
        };
        let align = match ty.kind() {
            TypeKind::Int(_) => {
                self.int_aligns.iter().find(|entry| u64::from(entry.0) >= bits).or(self.int_aligns.last())?.1
            }
            TypeKind::Ptr { .. } => self.pointer(ty).align,
            TypeKind::Float(_) => listed_or_natural(&self.float_aligns),
            _ => listed_or_natural(&self.vector_aligns),
        };
        Some(Layout { store_size, align })
    }

    pub(crate) fn scalar_bits(&self, ty: Type) -> Option<u64> {
        match *ty.kind() {
            TypeKind::Int(bits) => Some(bits.into()),
            TypeKind::Float(kind) => Some(kind.bits().into()),
            TypeKind::Ptr { .. } => Some(self.pointer(ty).bits.into()),
            _ => None,
        }
    }

    fn with_struct<T>(&self, ty: Type, read: impl FnOnce(&StructLayout) -> Option<T>) -> Option<T> {
        CACHE.with_borrow_mut(|(target, structs)| {
            if target != self {
                target.clone_from(self);
                structs.clear();
            }
            if !structs.contains_key(&ty) {
                self.add_struct(ty, structs);
            }
            read(structs[&ty].as_ref()?)
        })
    }

    /// Lays out a structure after all those inside it.
    fn add_struct(&self, ty: Type, structs: &mut Structs) {
        let mut work = vec![ty];
        while let Some(&ty) = work.last() {
            let waiting = work.len();
            if !structs.contains_key(&ty) {
                let layout = self.struct_layout(ty, |inner| {
                    let known = structs.get(&inner);
                    work.extend(known.is_none().then_some(inner));
                    Some(known?.as_ref()?.whole)
                });
                if work.len() > waiting {
                    continue;
                }
                structs.insert(ty, layout);
            }
            work.pop();
        }
    }

    /// Asks `of_struct` about every structure among the fields, even after it has failed for one.
    fn struct_layout(&self, ty: Type, mut of_struct: impl FnMut(Type) -> Option<Layout>) -> Option<StructLayout> {
        let TypeKind::Struct { fields, packed, .. } = ty.kind() else { return None };
        let fields: Vec<_> = fields.iter().map(|&field| self.layout_given(field, &mut of_struct)).collect();
        let mut offsets = Vec::with_capacity(fields.len());
        let mut so_far = Layout { store_size: 0, align: 1 };
        for field in fields {
            let align = if *packed { 1 } else { field?.align };
            let offset = Layout { align, ..so_far }.size()?;
            offsets.push(offset);
            so_far = Layout { store_size: offset + field?.size()?, align: so_far.align.max(align) };
        }
        let align = if *packed { 1 } else { so_far.align.max(self.aggregate_align) };
        Some(StructLayout { whole: Layout { store_size: so_far.size()?, align }, offsets: offsets.into() })
    }
}

impl Function {
    /// Whether every index of a `getelementptr` is a small constant that is not negative.
    pub(crate) fn steps_forward(&self, gep: Value) -> bool {
        let widest = self.target.pointer(self[gep].ty).index_bits.clamp(1, 32);
        self[gep].args[1..].iter().all(|&index| {
            self.as_int(index)
                .zip(self[index].ty.bits())
                .is_some_and(|(steps, bits)| steps >> (bits.min(widest) - 1) == 0)
        })
    }

    /// The constant part, in bytes, of what a `getelementptr` adds to its base `args[0]`.
    ///
    /// Each index that is not constant goes to `variable` with its stride. Offset and strides are
    /// signed and wrapped to the index width. The result is `None` for vectors of addresses and for
    /// types without a size; `variable` may have been called by then.
    pub fn gep_offset(&self, op: Op, args: &[Value], mut variable: impl FnMut(Value, i128)) -> Option<i128> {
        if args.iter().any(|&arg| self[arg].ty.is_vector()) {
            return None;
        }
        let target = &*self.target;
        let (&base, indices) = args.split_first()?;
        let wrap = |bytes: i128| signed(bytes as u128, target.pointer(self[base].ty).index_bits.clamp(1, 128));
        let mut ty = self.pools.types[op.detail as usize];
        let mut offset = 0i128;
        for (position, &index) in indices.iter().enumerate() {
            let stride = match *ty.kind() {
                _ if position == 0 => target.size_of(ty)?,
                TypeKind::Struct { .. } => {
                    let field = u64::try_from(self.as_int(index)?).ok()?;
                    offset = offset.wrapping_add(target.field_offset(ty, field)?.into());
                    ty = ty.member(field)?;
                    continue;
                }
                TypeKind::Array { element, .. } => {
                    ty = element;
                    target.size_of(element)?
                }
                // The lanes of a vector have no padding between them.
                TypeKind::Vector { element, .. } => {
                    ty = element;
                    target.scalar_bits(element).filter(|bits| bits % 8 == 0)? / 8
                }
                _ => return None,
            };
            match self.as_int(index).zip(self[index].ty.bits()) {
                Some((steps, bits)) => offset = offset.wrapping_add(signed(steps, bits).wrapping_mul(stride.into())),
                None => variable(index, wrap(stride.into())),
            }
        }
        Some(wrap(offset))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::ir::{FloatKind, Opcode, PointerLayout, ValueData};

    fn record(fields: &[Type], packed: bool) -> Type {
        Type::new(TypeKind::Struct { name: None, fields: fields.into(), packed })
    }

    fn array(len: u64, element: Type) -> Type {
        Type::new(TypeKind::Array { element, len })
    }

    fn vector(len: u32, element: Type, scalable: bool) -> Type {
        Type::new(TypeKind::Vector { element, len, scalable })
    }

    /// `p:32:32-i64:64-f80:32-a:32`
    fn narrow() -> Target {
        let pointers = vec![PointerLayout { space: 0, bits: 32, index_bits: 32, align: 4 }];
        let mut target = Target { pointers, aggregate_align: 4, ..Target::default() };
        target.int_aligns[4] = (64, 8);
        target.float_aligns.insert(3, (80, 4));
        target
    }

    #[test]
    fn sizes_and_alignments() {
        let [i1, i8, i24, i64, i65] = [1, 8, 24, 64, 65].map(Type::int);
        // Store size, size and alignment, on the default target and on the narrow one.
        let cases = [
            (i1, [1, 1, 1], [1, 1, 1]),
            (i24, [3, 4, 4], [3, 4, 4]),
            (i65, [9, 12, 4], [9, 16, 8]),
            (Type::ptr(), [8, 8, 8], [4, 4, 4]),
            (Type::new(TypeKind::Float(FloatKind::X86Fp80)), [10, 16, 16], [10, 12, 4]),
            (vector(17, i1, false), [3, 4, 4], [3, 4, 4]),
            (vector(3, Type::ptr(), false), [24, 32, 32], [12, 16, 16]),
            (array(2, array(3, i24)), [24, 24, 4], [24, 24, 4]),
            (record(&[], false), [0, 0, 1], [0, 0, 4]),
            (record(&[i8], false), [1, 1, 1], [1, 4, 4]),
            (record(&[i8, i64, i8], false), [16, 16, 4], [24, 24, 8]),
            (record(&[i8, i24, i8], true), [6, 6, 1], [6, 6, 1]),
            (record(&[i8, array(3, record(&[i8], false))], false), [4, 4, 1], [16, 16, 4]),
        ];
        for (ty, on_default, on_narrow) in cases {
            for (target, expected) in [(Target::default(), on_default), (narrow(), on_narrow)] {
                assert_eq!(
                    [target.store_size(ty), target.size_of(ty), target.align_of(ty)],
                    expected.map(Some),
                    "{ty}"
                );
            }
        }
    }

    #[test]
    fn some_types_have_no_size() {
        let (target, i8) = (Target::default(), Type::int(8));
        let huge = array(1 << 60, i8);
        let opaque = Type::new(TypeKind::Other("%opaque".into()));
        for ty in [vector(4, i8, true), opaque, Type::void(), array(1 << 60, huge), record(&[huge, huge], false)] {
            assert_eq!(target.size_of(ty), None, "{ty}");
            assert_eq!(target.size_of(record(&[i8, ty], false)), None, "{ty}");
        }
        assert_eq!(target.field_offset(i8, 0), None);
        assert_eq!(target.field_offset(record(&[i8], false), 1), None);
    }

    #[test]
    fn deep_structures() {
        let i8 = Type::int(8);
        let deep = (0..50_000).fold(i8, |inner, _| record(&[array(1, inner), i8], false));
        assert_eq!(Target::default().field_offset(deep, 1), Some(50_000));
    }

    #[test]
    fn offsets_of_addresses() {
        let [i8, i24, i32, i64] = [8, 24, 32, 64].map(Type::int);
        let mut func = Function::new("f", Type::void(), Arc::new(narrow()));
        let element = record(&[i8, array(5, i64), vector(4, i24, false)], false);
        let op = Op::new(Opcode::Gep, func.pools.types.insert_full(element).0);
        let [base, index, lanes] = [Type::ptr(), i32, vector(2, i32, false)]
            .map(|ty| func.values.push(ValueData::new(Opcode::Param, ty, &[])));
        let [back, one, two, wide] =
            [(i8, 255), (i32, 1), (i32, 2), (i64, 1 << 32 | 1 << 25)].map(|(ty, value)| func.int(ty, value));
        let offset = |args: &[Value]| {
            let mut variables = Vec::new();
            func.gep_offset(op, args, |index, stride| variables.push((index, stride))).map(|bytes| (bytes, variables))
        };
        assert_eq!(offset(&[base]), Some((0, vec![])));
        assert_eq!(offset(&[base, back, one, index]), Some((-64 + 8, vec![(index, 8)])));
        assert_eq!(offset(&[base, index, two, two]), Some((48 + 6, vec![(index, 64)])));
        assert_eq!(offset(&[base, wide]), Some((-1 << 31, vec![])));
        assert_eq!(offset(&[base, lanes]), None);
    }
}
