//! The tags of type-based alias analysis.

use super::metadata::{Field, tuple};
use crate::collections::HashSet;
use crate::ir::AccessTag;
use crate::llvm::MAX_TYPE_DEPTH;
use crate::llvm::index::Index;
use crate::llvm::lexer::{Lexer, decimal};

/// Digests the tag at `offset`. Tags in LLVM's experimental format, and malformed ones, say nothing.
pub(super) fn access_tag(index: &Index, offset: u32) -> Option<AccessTag> {
    if *index.repeats_access_types.get_or_init(|| repeats_types(index)) {
        return None;
    }
    let (mut node, access, mut position) = match tuple(index, offset)?[..] {
        [Field::Node(base), Field::Node(access), Field::Int { value, .. }, ..] => {
            (base, access, value.try_into().ok()?)
        }
        // Once a scalar type was its own tag.
        [Field::String(_), Field::Node(_)] => {
            let lexer = Lexer::new(index.text, offset);
            let number = decimal(&lexer.spelling(lexer.token)[1..])?;
            (number, number, 0)
        }
        _ => return None,
    };
    let mut path = Vec::new();
    while path.len() < MAX_TYPE_DEPTH as usize {
        path.push((node, position));
        let fields = tuple(index, index.nodes.get(node)?)?;
        let (next, start) = match fields[..] {
            [] | [Field::String(_)] => {
                let well_formed = path.contains(&(access, 0));
                return well_formed.then(|| AccessTag { path: path.into(), access });
            }
            [Field::String(_), Field::Node(parent)] => (parent, 0),
            [Field::String(_), ref members @ ..] => members.chunks(2).rev().find_map(|member| match *member {
                [Field::Node(ty), Field::Int { value, .. }] if value <= position.into() => Some((ty, value as u64)),
                _ => None,
            })?,
            _ => return None,
        };
        (node, position) = (next, position - start);
    }
    None
}

/// Whether two numbers stand for one type. LLVM merges such nodes as it reads them, so it never
/// writes them, but told apart by their numbers they would seem not to alias.
fn repeats_types(index: &Index) -> bool {
    let mut seen = HashSet::default();
    let may_be_type = |&offset: &u32| !matches!(index.text[offset as usize..], [b'!', b'D', ..] | [b'd', ..]);
    index
        .nodes
        .offsets()
        .filter(may_be_type)
        .filter_map(|offset| tuple(index, offset))
        .any(|fields| matches!(fields[..], [Field::String(_), Field::Node(_), ..]) && !seen.insert(fields))
}
