//! Metadata attachments, source locations and debug records.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Symbol, Template, Value};

/// The `!dbg` of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Location {
    /// It has none.
    #[default]
    None,
    /// The numbered node `!N`.
    Node(u32),
    /// A node that is spelled out.
    Inline(Symbol),
    /// It stands for several lines: line 0 of the function's own scope.
    Merged,
}

impl Location {
    /// The location of one instruction that does the work of two.
    pub fn merge(self, other: Location) -> Location {
        if self == other { self } else { Location::Merged }
    }
}

/// One `!kind !node` of an instruction, other than `!dbg`, branch weights and `!llvm.loop`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// The kind, without its `!`.
    pub kind: Symbol,
    /// The spelling of the node.
    pub node: Symbol,
    /// What it says.
    pub meaning: Meaning,
}

/// What an [`Attachment`] says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// `!tbaa`.
    Access(Arc<AccessTag>),
    /// `!range`: values outside this half-open range, which may wrap and covers all that it lists,
    /// are poison.
    Range(u128, u128),
    /// `!nonnull`.
    NonNull,
    /// `!noundef`.
    NoUndef,
    /// `!invariant.load`.
    Invariant,
    /// Debug information that must not change the code, such as `!DIAssignID`.
    Debug,
    /// Says nothing about the result, such as `!alias.scope` or `!annotation`.
    Harmless,
    /// Anything else. It may make the result poison.
    Unknown,
}

impl Meaning {
    /// Whether the attachment can turn the result of its instruction into poison.
    pub fn may_poison(&self) -> bool {
        matches!(self, Meaning::Range(..) | Meaning::NonNull | Meaning::Unknown)
    }
}

/// A type-based alias tag. Type nodes are named by their metadata numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccessTag {
    /// The base type with the offset in it, then the field at that offset with what is left of the
    /// offset, and so on down to the accessed type and up through its parents to the root.
    pub path: Box<[(u32, u64)]>,
    /// The accessed type.
    pub access: u32,
}

/// A debug record or a call of `llvm.dbg.*`. It is no instruction, and keeps no value alive.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    /// The instruction that it stands before.
    pub before: Value,
    /// Its whole text.
    pub template: Arc<Template>,
    /// The values that it describes.
    pub args: SmallVec<[Value; 2]>,
}
