//! What the verifier takes for granted, because no text can say otherwise.

use super::Builder;
use crate::ir::{Attributes, Block, Promises, Target, Type, TypeKind, Value, mask};
use crate::llvm::MAX_TYPE_DEPTH;

/// LLVM's widest integer.
const MAX_WIDTH: u32 = 1 << 23;
const MAX_ALIGN_LOG2: u8 = 32;

pub(super) fn target_fault(target: &Target) -> Option<&'static str> {
    let tables = [&target.int_aligns, &target.float_aligns, &target.vector_aligns];
    let listed = tables.iter().flat_map(|table| table.iter().map(|entry| entry.1));
    let mut aligns = listed.chain(target.pointers.iter().map(|pointer| pointer.align)).chain([target.aggregate_align]);
    if target.pointers.first().is_none_or(|first| first.space != 0) {
        Some("the target's first pointer layout must be that of address space 0")
    } else if !target.pointers.iter().all(|pointer| (1..=pointer.bits.min(128)).contains(&pointer.index_bits)) {
        Some("the target's offsets must have 1 to 128 bits, and no more than its pointers")
    } else if target.int_aligns.is_empty() || !aligns.all(u64::is_power_of_two) {
        Some("the target must align its integers, and each alignment must be a power of two")
    } else if target.legal_ints.contains(&0) {
        Some("the target cannot have a native integer of 0 bits")
    } else {
        target.typed_pointers.then_some("the builder makes no typed pointers")
    }
}

impl Builder {
    #[track_caller]
    pub(super) fn check_value(&mut self, value: Value) -> bool {
        let is_known = self.func.values.is_valid(value);
        if !is_known {
            self.fail(format!("the value {value} is not from this builder"));
        }
        is_known
    }

    #[track_caller]
    pub(super) fn check_block(&mut self, block: Block) -> bool {
        let is_known = self.func.blocks.is_valid(block);
        if !is_known {
            self.fail(format!("the block {block} is not from this builder"));
        }
        is_known
    }

    /// Whether a value can have this type.
    #[track_caller]
    pub(super) fn check_type(&mut self, ty: Type) -> bool {
        let checked = self.depth(ty, MAX_TYPE_DEPTH);
        if let Err(cause) = &checked {
            self.fail(cause);
        }
        checked.is_ok()
    }

    /// How deeply a type nests, if it is valid and that is at most `room`.
    fn depth(&mut self, ty: Type, room: u32) -> Result<u32, String> {
        let too_deep = || format!("types may nest at most {MAX_TYPE_DEPTH} deep");
        let is_scalar = |ty: Type| matches!(ty.kind(), TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr { .. });
        let parts = match ty.kind() {
            TypeKind::Int(1..=MAX_WIDTH) | TypeKind::Float(_) | TypeKind::Ptr { pointee: None, .. } => return Ok(0),
            TypeKind::Vector { element, len: 1.., .. } if is_scalar(*element) => std::slice::from_ref(element),
            TypeKind::Array { element, .. } => std::slice::from_ref(element),
            TypeKind::Struct { fields, .. } => fields,
            _ => return Err(format!("no value can have the type `{ty}`")),
        };
        if let Some(&depth) = self.depths.get(&ty) {
            return if depth <= room { Ok(depth) } else { Err(too_deep()) };
        }
        let room = room.checked_sub(1).ok_or_else(too_deep)?;
        let depth = 1 + parts.iter().try_fold(0, |deepest, &part| self.depth(part, room).map(|it| it.max(deepest)))?;
        self.depths.insert(ty, depth);
        Ok(depth)
    }

    #[track_caller]
    pub(super) fn check_attributes(&mut self, ty: Type, attributes: Attributes) {
        let Attributes { promises, dereferenceable, align_log2, range } = attributes;
        let is_about_pointers =
            promises.intersects(Promises::NONNULL | Promises::NOALIAS) || dereferenceable > 0 || align_log2 > 0;
        let fits = |(low, high): (u128, u128)| ty.bits().is_some_and(|bits| low != high && low.max(high) <= mask(bits));
        if is_about_pointers && !ty.is_ptr() {
            self.fail(format!("only a pointer can have these attributes, not `{ty}`"));
        } else if align_log2 > MAX_ALIGN_LOG2 {
            self.fail(format!("the alignment is above 2^{MAX_ALIGN_LOG2}"));
        } else if !range.is_none_or(fits) {
            self.fail(format!("a range needs two different numbers of the type `{ty}`"));
        }
    }

    /// An alignment in bytes, as a power of two.
    #[track_caller]
    pub(super) fn check_align(&mut self, bytes: u64) -> u8 {
        if !bytes.is_power_of_two() || bytes > 1 << MAX_ALIGN_LOG2 {
            self.fail(format!("an alignment is a power of two up to 2^{MAX_ALIGN_LOG2}, not {bytes}"));
            return 0;
        }
        bytes.ilog2() as u8
    }
}
