//! Inference of the sorts and types in one rule.

use super::rule::{Shape, Slot, Sort};
use crate::ir::Type;

/// An unknown of the inference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown(u32);

#[derive(Clone, Copy)]
enum Entry {
    SameAs(Unknown),
    Is(Sort),
}

/// A union-find over sorts. A `Sort::Value` here has no slot yet.
#[derive(Default)]
pub struct Sorts {
    entries: Vec<Entry>,
    slotted: Vec<Unknown>,
}

impl Sorts {
    pub fn fresh(&mut self, sort: Sort) -> Unknown {
        self.entries.push(Entry::Is(sort));
        Unknown(self.entries.len() as u32 - 1)
    }

    /// The unknown for a letter of a signature.
    pub fn letter(&mut self, letter: u8) -> Unknown {
        self.fresh(match letter {
            b'a'..=b'c' => Sort::Value(0, Shape::Any),
            b'i' | b'j' => Sort::Value(0, Shape::Integer),
            b's' => Sort::Value(0, Shape::Scalar),
            b'p' | b'q' => Sort::Value(0, Shape::Pointer),
            b'1' => Sort::Fixed(Type::bool()),
            b'S' => Sort::State,
            b'E' => Sort::Edge,
            b'X' => Sort::Exit,
            b'B' => Sort::Block,
            b'O' => Sort::Operator,
            b'D' => Sort::Detail,
            _ => Sort::Any,
        })
    }

    fn find(&self, mut unknown: Unknown) -> (Unknown, Sort) {
        loop {
            match self.entries[unknown.0 as usize] {
                Entry::SameAs(other) => unknown = other,
                Entry::Is(sort) => return (unknown, sort),
            }
        }
    }

    /// Makes two unknowns one, or gives the sorts that they differ by.
    pub fn unify(&mut self, expected: Unknown, found: Unknown) -> Result<(), [Sort; 2]> {
        let ((a, first), (b, second)) = (self.find(expected), self.find(found));
        let both = match (first, second) {
            _ if first == second => first,
            (Sort::Any, other) | (other, Sort::Any) => other,
            (Sort::Value(_, x), Sort::Value(_, y)) if x.min(y) <= Shape::Scalar => Sort::Value(0, x.max(y)),
            (Sort::Value(_, shape), Sort::Fixed(ty)) | (Sort::Fixed(ty), Sort::Value(_, shape)) if shape.admits(ty) => {
                Sort::Fixed(ty)
            }
            _ => return Err([first, second]),
        };
        self.entries[b.0 as usize] = Entry::SameAs(a);
        self.entries[a.0 as usize] = Entry::Is(both);
        Ok(())
    }

    /// The final sort of an unknown. Types get slots from `first_slot` on.
    pub fn resolve(&mut self, unknown: Unknown, first_slot: usize) -> Sort {
        let (root, sort) = self.find(unknown);
        let shape = match sort {
            Sort::Value(_, shape) => shape,
            Sort::Any => Shape::Any,
            other => return other,
        };
        let index = self.slotted.iter().position(|&known| known == root).unwrap_or_else(|| {
            self.slotted.push(root);
            self.slotted.len() - 1
        });
        Sort::Value((first_slot + index).min(Slot::MAX.into()) as Slot, shape)
    }

    pub fn slot_count(&self) -> usize {
        self.slotted.len()
    }
}
