//! Immediate dominators by Lengauer and Tarjan's algorithm, which unlike Semi-NCA is never quadratic.

use super::NONE;
use crate::ir::Block;

/// A depth-first search tree. Vertices are numbered in preorder.
pub(super) struct SearchTree {
    vertices: Vec<Vertex>,
    /// Linked lists of the edges outside the tree: a source, and the next edge with the same target.
    edges: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    first_edge: u32,
    semi: u32,
    idom: u32,
    /// The parent at first, then whichever ancestor path compression leaves.
    ancestor: u32,
    /// The vertex with the least `semi` from here up to, but without, `ancestor`.
    least: u32,
    /// A linked list of the vertices whose semidominator this is.
    bucket: u32,
    next_in_bucket: u32,
}

impl SearchTree {
    pub(super) fn with_capacity(blocks: usize) -> SearchTree {
        SearchTree { vertices: Vec::with_capacity(blocks), edges: Vec::with_capacity(blocks) }
    }

    /// Adds a block that the search has just found, and returns its number.
    pub(super) fn add_vertex(&mut self, block: Block, parent: u32) -> u32 {
        let number = self.vertices.len() as u32;
        self.vertices.push(Vertex {
            block,
            first_edge: NONE,
            semi: parent,
            idom: parent,
            ancestor: parent,
            least: number,
            bucket: NONE,
            next_in_bucket: NONE,
        });
        number
    }

    /// Adds an edge that is not part of the tree.
    pub(super) fn add_edge(&mut self, from: u32, to: u32) {
        let next = std::mem::replace(&mut self.vertices[to as usize].first_edge, self.edges.len() as u32);
        self.edges.push((from, next));
    }

    /// Each block but the root, with its immediate dominator.
    pub(super) fn immediate_dominators(mut self) -> impl Iterator<Item = (Block, Block)> {
        let mut path = Vec::new();
        for current in (1..self.vertices.len() as u32).rev() {
            let Vertex { mut first_edge, mut semi, mut bucket, idom: parent, .. } = self.vertices[current as usize];
            while bucket != NONE {
                let least = self.least_below(current, bucket, &mut path);
                let idom = if self.vertices[least as usize].semi < current { least } else { current };
                self.vertices[bucket as usize].idom = idom;
                bucket = self.vertices[bucket as usize].next_in_bucket;
            }
            while let Some(&(from, next)) = self.edges.get(first_edge as usize) {
                if from > current {
                    let least = self.least_below(current, from, &mut path);
                    semi = semi.min(self.vertices[least as usize].semi);
                } else {
                    semi = semi.min(from);
                }
                first_edge = next;
            }
            let vertex = &mut self.vertices[current as usize];
            (vertex.semi, vertex.idom) = (semi, semi);
            if semi != parent && semi != 0 {
                let next = std::mem::replace(&mut self.vertices[semi as usize].bucket, current);
                self.vertices[current as usize].next_in_bucket = next;
            }
        }
        (1..self.vertices.len()).map(move |index| {
            let Vertex { block, semi, mut idom, .. } = self.vertices[index];
            if idom != semi {
                idom = self.vertices[idom as usize].idom;
                self.vertices[index].idom = idom;
            }
            (block, self.vertices[idom as usize].block)
        })
    }

    /// The vertex with the least semidominator among `start` and its ancestors numbered above `limit`.
    fn least_below(&mut self, limit: u32, start: u32, path: &mut Vec<u32>) -> u32 {
        let vertices = &mut self.vertices;
        let mut top = start;
        while vertices[top as usize].ancestor > limit {
            path.push(top);
            top = vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = vertices[top as usize];
        while let Some(below) = path.pop() {
            let own = vertices[below as usize].least;
            if vertices[own as usize].semi <= vertices[least as usize].semi {
                least = own;
            }
            let vertex = &mut vertices[below as usize];
            (vertex.ancestor, vertex.least) = (ancestor, least);
        }
        least
    }
}
