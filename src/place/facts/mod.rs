//! What holds at a place: known bits and ranges, branch conditions, and what memory may overlap.
//!
//! To know a value is to know it *unless it is poison*.

mod alias;
mod branches;
mod congruence;
mod known;
mod memory;
mod scoped;
mod source;

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use self::branches::{Fact, Outcomes};
use self::scoped::Scoped;
use crate::ir::{Edge, Known, Value};

#[derive(Default)]
pub(super) struct Facts {
    /// What the definitions of values tell, by [`Site::known`](super::Site).
    known: Vec<Known>,
    values: Scoped<Value, Known>,
    /// How two values, the lesser id first, may compare.
    relations: Scoped<(Value, Value), Outcomes>,
    /// What taking each edge shows, as a stretch of `edge_facts`.
    on_edge: SecondaryMap<Edge, Range<u32>>,
    edge_facts: Vec<Fact>,
    /// The edges that a guard's values are being seen from, the earliest first.
    pub path: Vec<Edge>,
}

impl Facts {
    /// Makes room for what is usually known of this many instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.known.reserve(instructions / 2);
        self.edge_facts.reserve(instructions);
    }
}
