//! The order and the dominator tree of a function's blocks.

mod dominators;
mod frontiers;
#[cfg(test)]
pub(super) mod tests;

use cranelift_entity::EntityRef;
pub use frontiers::Frontiers;

use super::{Block, Edge, Function};

/// No block, or the number of an unreachable one.
const NONE: u32 = u32::MAX;

/// What the `exits` of a function's blocks say about its shape, at the time this was made.
///
/// Blocks made later count as unreachable.
#[derive(Clone, Debug)]
pub struct Cfg {
    rpo: Vec<Block>,
    dominator_order: Vec<Block>,
    positions: Vec<Position>,
}

#[derive(Clone, Copy, Debug)]
struct Position {
    rank: u32,
    idom: u32,
    /// A dominator chosen so that any other is a logarithmic number of leaps and steps away.
    leap: u32,
    depth: u32,
    preorder: u32,
    last_descendant: u32,
    is_header: bool,
}

const UNREACHABLE: Position =
    Position { rank: NONE, idom: NONE, leap: NONE, depth: 0, preorder: NONE, last_descendant: 0, is_header: false };

impl Cfg {
    /// Analyses the blocks that the entry reaches, in time O(edges × log blocks).
    pub fn new(func: &Function) -> Cfg {
        let blocks = func.blocks.len();
        let mut positions = vec![UNREACHABLE; blocks];
        let mut rpo = Vec::with_capacity(blocks);
        let mut tree = dominators::SearchTree::with_capacity(blocks);
        // Until the search ends, `preorder` is a block's number in it and `rank` marks it as finished.
        let mut stack = Vec::with_capacity(blocks.min(64));
        let entry = func.entry();
        positions[entry.index()].preorder = tree.add_vertex(entry, 0);
        stack.push((entry, func[entry].exits.iter()));
        while let Some((block, exits)) = stack.last_mut() {
            // Searching the last exit first puts the first one first in reverse postorder.
            let Some(&edge) = exits.next_back() else {
                positions[block.index()].rank = 0;
                rpo.push(*block);
                stack.pop();
                continue;
            };
            let (from, to) = (positions[block.index()].preorder, func[edge].to);
            let target = &mut positions[to.index()];
            if target.preorder == NONE {
                target.preorder = tree.add_vertex(to, from);
                stack.push((to, func[to].exits.iter()));
            } else {
                target.is_header |= target.rank == NONE;
                tree.add_edge(from, target.preorder);
            }
        }
        rpo.reverse();
        for (block, idom) in tree.immediate_dominators() {
            positions[block.index()].idom = idom.as_u32();
        }
        let dominator_order = number_tree(&rpo, &mut positions);
        Cfg { rpo, dominator_order, positions }
    }

    #[inline]
    fn position(&self, block: Block) -> &Position {
        self.positions.get(block.index()).unwrap_or(&UNREACHABLE)
    }

    /// The reachable blocks in reverse postorder.
    #[inline]
    pub fn rpo(&self) -> &[Block] {
        &self.rpo
    }

    /// The position of a block in [`Cfg::rpo`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.position(block).rank
    }

    /// Whether a path leads from the entry to a block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != NONE
    }

    /// The immediate dominator of a reachable block other than the entry.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        let idom = self.position(block).idom;
        (idom != NONE).then(|| Block::from_u32(idom))
    }

    /// The number of a block's strict dominators; 0 if it is unreachable.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.position(block).depth
    }

    /// Whether both blocks are reachable and every path to `b` passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.position(a), self.preorder(b));
        a.preorder <= b && b <= a.last_descendant
    }

    /// The deepest block that dominates both, in logarithmic time. If one is unreachable, the other.
    pub fn common_dominator(&self, mut a: Block, b: Block) -> Block {
        if !self.is_reachable(a) {
            return b;
        }
        while self.is_reachable(b) && !self.dominates(a, b) {
            let Position { idom, leap, .. } = *self.position(a);
            a = Block::from_u32(if self.dominates(Block::from_u32(leap), b) { idom } else { leap });
        }
        a
    }

    /// The position of a block in [`Cfg::dominator_order`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn preorder(&self, block: Block) -> u32 {
        self.position(block).preorder
    }

    /// The greatest [`Cfg::preorder`] of a block that this one dominates; 0 if it is unreachable.
    #[inline]
    pub fn last_descendant(&self, block: Block) -> u32 {
        self.position(block).last_descendant
    }

    /// The preorder of the dominator tree, with siblings in reverse postorder. Only a retreating
    /// edge can lead backwards in it.
    #[inline]
    pub fn dominator_order(&self) -> &[Block] {
        &self.dominator_order
    }

    /// Whether an edge leaves a reachable block for one of no greater rank. Every cycle has such an edge.
    #[inline]
    pub fn is_retreating(&self, func: &Function, edge: Edge) -> bool {
        let from = self.rank(func[edge].from);
        from != NONE && self.rank(func[edge].to) <= from
    }

    /// Whether a retreating edge enters a block.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.position(block).is_header
    }

    /// Whether every loop has one entry.
    pub fn is_reducible(&self, func: &Function) -> bool {
        let mut edges = self.rpo.iter().flat_map(|&block| &func[block].exits);
        edges.all(|&edge| !self.is_retreating(func, edge) || self.dominates(func[edge].to, func[edge].from))
    }

    /// The dominance frontier of every block.
    pub fn frontiers(&self, func: &Function) -> Frontiers {
        Frontiers::new(func, self)
    }
}

/// Fills in all that follows from `idom`, and returns the preorder of the dominator tree.
fn number_tree(rpo: &[Block], positions: &mut [Position]) -> Vec<Block> {
    // `last_descendant` first counts a block's descendants, then follows its children as they are placed.
    for block in rpo[1..].iter().rev() {
        let Position { idom, last_descendant: descendants, .. } = positions[block.index()];
        positions[idom as usize].last_descendant += descendants + 1;
    }
    let mut order = vec![rpo[0]; rpo.len()];
    let entry = &mut positions[rpo[0].index()];
    (entry.leap, entry.last_descendant) = (rpo[0].as_u32(), 0);
    for (rank, &block) in rpo.iter().enumerate().skip(1) {
        let own = positions[block.index()];
        let parent = positions[own.idom as usize];
        let above = positions[parent.leap as usize];
        let doubles = parent.depth - above.depth == above.depth - positions[above.leap as usize].depth;
        let preorder = parent.last_descendant + 1;
        positions[own.idom as usize].last_descendant = preorder + own.last_descendant;
        positions[block.index()] = Position {
            rank: rank as u32,
            leap: if doubles { above.leap } else { own.idom },
            depth: parent.depth + 1,
            preorder,
            last_descendant: preorder,
            ..own
        };
        order[preorder as usize] = block;
    }
    order
}
