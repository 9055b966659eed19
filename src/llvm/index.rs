//! What function bodies need to know about their module.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::lexer::Token;
use super::read::{Declared, FunctionAttributes};
use super::spelling::Key;
use crate::collections::HashMap;
use crate::ir::{Target, Type};

/// The top-level entities of a module, by name. The scan finds where each stands, and the reader
/// fills in what it says.
#[derive(Default)]
pub(super) struct Index<'a> {
    pub text: &'a [u8],
    pub target: Arc<Target>,
    pub spaces: Spaces,
    pub types: indexmap::IndexMap<Key<'a>, NamedType, FxBuildHasher>,
    pub globals: indexmap::IndexMap<Key<'a>, GlobalEntry, FxBuildHasher>,
    /// The positions in `globals` of the function definitions.
    pub definitions: Vec<usize>,
    pub groups: HashMap<u32, FunctionAttributes>,
    pub nodes: Nodes,
    /// The offset of the content of each `!name = !{...}`.
    pub named_metadata: Vec<u32>,
    /// The function, as a position in `globals`, and the label of each `blockaddress`.
    pub block_addresses: Vec<(usize, Token)>,
    /// The `uselistorder` directives.
    pub use_list_orders: Vec<Range<u32>>,
    /// Whether some type of type-based alias analysis stands under two numbers.
    pub repeats_access_types: OnceLock<bool>,
    /// Whether the module has the flag `eh-asynch`.
    pub catches_faults: OnceLock<bool>,
}

/// The address spaces that the data layout names, besides that of globals.
#[derive(Clone, Copy, Default)]
pub(super) struct Spaces {
    pub stack: u32,
    pub program: u32,
}

pub(super) struct NamedType {
    pub name: Token,
    /// What follows the keyword `type`.
    pub body: Range<u32>,
    /// The type, and how deeply it nests.
    pub resolved: OnceLock<(Type, u32)>,
}

/// A variable, an alias or a function.
pub(super) struct GlobalEntry {
    pub name: Token,
    /// All of its text.
    pub span: Range<u32>,
    /// The offset of the opening brace of a function definition.
    pub body: Option<u32>,
    /// The labels of its blocks whose address is taken.
    pub taken: Vec<Token>,
    pub declared: Declared,
}

/// The offset of the content of each numbered metadata node.
#[derive(Default)]
pub(super) struct Nodes {
    /// By number; 0 where there is no node.
    dense: Vec<u32>,
    sparse: HashMap<u32, u32>,
}

impl Nodes {
    /// Adds a node, unless its number is in use.
    pub fn insert(&mut self, number: u32, offset: u32) -> bool {
        if self.get(number).is_some() {
            return false;
        }
        // This keeps the table in proportion to the text.
        if number <= offset {
            self.dense.resize(self.dense.len().max(number as usize + 1), 0);
            self.dense[number as usize] = offset;
        } else {
            self.sparse.insert(number, offset);
        }
        true
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<u32> {
        self.dense.get(number as usize).filter(|&&offset| offset != 0).or_else(|| self.sparse.get(&number)).copied()
    }

    /// The offsets of a few nodes that seem to name the number after the last. LLVM numbers nodes as
    /// it meets them, so in a file cut off at the end of a line, some node or body does.
    pub fn naming_the_next(&self, text: &[u8]) -> Vec<u32> {
        let name = format!("!{}", self.dense.len());
        let first = self.offsets().min().map_or(text.len(), |offset| offset as usize);
        let places = memchr::memmem::find_iter(&text[first..], &name).map(|place| first + place);
        let whole = places.filter(|place| !text.get(place + name.len()).is_some_and(u8::is_ascii_digit));
        whole.take(4).filter_map(|place| self.offsets().filter(|&offset| offset as usize <= place).max()).collect()
    }

    pub fn offsets(&self) -> impl Iterator<Item = u32> {
        self.dense.iter().chain(self.sparse.values()).copied().filter(|&offset| offset != 0)
    }
}
