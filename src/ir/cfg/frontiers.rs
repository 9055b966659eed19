//! Dominance frontiers.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::collections::HashSet;
use crate::ir::{Block, Function};

/// For each block, the blocks that it does not strictly dominate though it dominates a predecessor.
///
/// The frontiers of a deep loop nest add up to the square of its size. They are sorted by depth, so
/// that most are a prefix or an extension of a child's frontier and share its storage.
#[derive(Clone, Debug)]
pub struct Frontiers {
    spans: Vec<Range<u32>>,
    members: Vec<Block>,
}

impl Frontiers {
    pub(super) fn new(func: &Function, cfg: &Cfg) -> Frontiers {
        let mut spans = vec![0..0; cfg.positions.len()];
        let mut members: Vec<Block> = Vec::with_capacity(cfg.rpo.len());
        let mut extra = Vec::new();
        let key = |block: &Block| (cfg.depth(*block), cfg.rank(*block));
        for &block in cfg.dominator_order.iter().rev() {
            let escapes = |target: &Block| cfg.is_reachable(*target) && cfg.depth(*target) <= cfg.depth(block);
            extra.extend(func[block].exits.iter().map(|&edge| func[edge].to).filter(escapes));
            let mut longest = 0..0;
            let mut next_child = cfg.preorder(block) + 1;
            while next_child <= cfg.last_descendant(block) {
                let child = cfg.dominator_order[next_child as usize];
                let Range { start, end } = spans[child.index()];
                let start = start as usize;
                let mut inherited = start..start + members[start..end as usize].partition_point(escapes);
                if inherited.len() > longest.len() {
                    std::mem::swap(&mut inherited, &mut longest);
                }
                extra.extend_from_slice(&members[inherited]);
                next_child = cfg.last_descendant(child) + 1;
            }
            extra.retain(|target| members[longest.clone()].binary_search_by_key(&key(target), key).is_err());
            if let Some(least) = extra.iter().map(key).min() {
                let appends = longest.end == members.len() && members.last().is_none_or(|last| key(last) < least);
                if !appends {
                    extra.extend_from_slice(&members[longest.clone()]);
                    longest.start = members.len();
                }
                extra.sort_by_key(key);
                extra.dedup();
                members.append(&mut extra);
                longest.end = members.len();
            }
            spans[block.index()] = longest.start as u32..longest.end as u32;
        }
        Frontiers { spans, members }
    }

    /// The frontier of a block, by ascending depth and then rank; empty if it is unreachable.
    #[inline]
    pub fn of(&self, block: Block) -> &[Block] {
        self.spans.get(block.index()).map_or(&[], |span| &self.members[span.start as usize..span.end as usize])
    }

    /// Calls `visit` once for each block of the iterated frontier of `blocks`: where a variable that
    /// they assign needs a phi. Unlike a worklist over [`Frontiers::of`], this reads shared storage once.
    pub fn iterated(&self, blocks: impl IntoIterator<Item = Block>, mut visit: impl FnMut(Block)) {
        let mut read = HashSet::default();
        let mut found = HashSet::default();
        let mut work: Vec<Block> = blocks.into_iter().collect();
        while let Some(block) = work.pop() {
            let span = self.spans.get(block.index()).cloned().unwrap_or_default();
            // Spans that overlap start together, so all before a member that was read was read too.
            for index in span.rev().take_while(|&index| read.insert(index)) {
                let member = self.members[index as usize];
                if found.insert(member) {
                    visit(member);
                    work.push(member);
                }
            }
        }
    }

    #[cfg(test)]
    pub(super) fn storage(&self) -> usize {
        self.members.len()
    }
}
