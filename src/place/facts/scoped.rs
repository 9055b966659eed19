//! Facts that hold from one point on, in all that it dominates.

use std::hash::Hash;

use smallvec::SmallVec;

use crate::collections::HashMap;
use crate::ir::{Block, Cfg};

/// A lookup passes over this many facts that have gone out of scope.
const MAX_HOPS: usize = 32;

struct Entry<V> {
    block: Block,
    position: u64,
    value: V,
    /// The nearest entry for the same key that dominates this one.
    parent: Option<u32>,
}

pub(super) struct Scoped<K, V>(HashMap<K, SmallVec<[Entry<V>; 1]>>);

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped(HashMap::default())
    }
}

fn nearest<V>(entries: &[Entry<V>], cfg: &Cfg, block: Block, position: u64) -> Option<usize> {
    let here = (cfg.preorder(block), position);
    let last = entries.partition_point(|entry| (cfg.preorder(entry.block), entry.position) < here).checked_sub(1);
    std::iter::successors(last, |&index| entries[index].parent.map(|parent| parent as usize))
        .take(MAX_HOPS)
        .find(|&index| cfg.dominates(entries[index].block, block))
}

impl<K: Hash + Eq, V: Copy> Scoped<K, V> {
    /// All that holds just before a position.
    pub fn get(&self, key: &K, cfg: &Cfg, block: Block, position: u64) -> Option<V> {
        let entries = self.0.get(key)?;
        nearest(entries, cfg, block, position).map(|index| entries[index].value)
    }

    /// Adds a fact that holds after a position. Facts must come in dominator order.
    pub fn add(&mut self, key: K, cfg: &Cfg, block: Block, position: u64, value: V, both: impl Fn(V, V) -> V) {
        let entries = self.0.entry(key).or_default();
        let parent = nearest(entries, cfg, block, position + 1);
        let value = parent.map_or(value, |parent| both(entries[parent].value, value));
        entries.push(Entry { block, position, value, parent: parent.map(|parent| parent as u32) });
    }
}
