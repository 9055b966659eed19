//! What the data layout and the triple say about the machine.

use super::{Type, TypeKind};

/// The machine and the LLVM dialect that a function is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The target triple; empty if the module names none.
    pub triple: String,
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// The widths of the native integers; empty if unknown.
    pub legal_ints: Vec<u32>,
    /// Pointers by address space. The first entry is space 0, which also serves unlisted spaces.
    pub pointers: Vec<PointerLayout>,
    /// Address spaces whose pointers are not plain numbers.
    pub non_integral: Vec<u32>,
    /// The address space of new globals.
    pub globals_space: u32,
    /// ABI alignments in bytes by width in bits, ascending.
    pub int_aligns: Vec<(u32, u64)>,
    /// Likewise for floats.
    pub float_aligns: Vec<(u32, u64)>,
    /// Likewise for vectors.
    pub vector_aligns: Vec<(u32, u64)>,
    /// The least alignment of a structure in bytes.
    pub aggregate_align: u64,
    /// Whether new pointers must be spelled with a pointee, as LLVM 14 does.
    pub typed_pointers: bool,
}

/// The pointers of one address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    /// The address space.
    pub space: u32,
    /// The width of a pointer.
    pub bits: u32,
    /// The width of offsets.
    pub index_bits: u32,
    /// The ABI alignment in bytes.
    pub align: u64,
}

impl Default for Target {
    /// What LLVM assumes without a data layout.
    fn default() -> Target {
        Target {
            triple: String::new(),
            big_endian: false,
            legal_ints: Vec::new(),
            pointers: vec![PointerLayout { space: 0, bits: 64, index_bits: 64, align: 8 }],
            non_integral: Vec::new(),
            globals_space: 0,
            int_aligns: vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)],
            float_aligns: vec![(16, 2), (32, 4), (64, 8), (128, 16)],
            vector_aligns: vec![(64, 8), (128, 16)],
            aggregate_align: 1,
            typed_pointers: false,
        }
    }
}

impl Target {
    /// The layout of a pointer type, or of address space 0 for any other type.
    pub fn pointer(&self, ty: Type) -> PointerLayout {
        let listed = match *ty.lane().kind() {
            TypeKind::Ptr { space, .. } => self.pointers.iter().find(|layout| layout.space == space),
            _ => None,
        };
        *listed.unwrap_or(&self.pointers[0])
    }

    /// The width of the widest native integer.
    pub fn register_bits(&self) -> u32 {
        self.legal_ints.iter().copied().max().unwrap_or(self.pointers[0].bits)
    }
}
