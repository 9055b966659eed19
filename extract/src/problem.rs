//! The extraction problem: an AND-OR graph with costs and side conditions.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::Cost;

/// Something that a program may need: a value at a place, an edge, a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class(u32);
entity_impl!(Class, "c");

/// One way to supply a [`Class`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// What is owed while two nodes are both active, such as a phi's input on an edge.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    /// The two nodes.
    pub nodes: [Node; 2],
    /// May be negative: a saving that only the pair earns.
    pub cost: Cost,
    /// Needed by the pair. Unlike a node's child, it may close a cycle.
    pub child: Option<Class>,
}

/// All active nodes that claim one resource must claim it for the same purpose.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// The claimant.
    pub node: Node,
    /// Small and dense, like a block's number.
    pub resource: u32,
    /// Any number.
    pub purpose: u32,
}

#[derive(Clone, Debug)]
struct NodeData {
    class: Class,
    cost: Cost,
    children: Range<u32>,
}

/// A class is *live* if it is a root, a child of an active node or the child of a joint whose nodes
/// are both active. A solution makes one node of each live class *active*, such that the children
/// of active nodes form no cycle and all claims and ties hold. It costs the sum of its active nodes
/// and joints, each counted once.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    classes: u32,
    nodes: PrimaryMap<Node, NodeData>,
    children: Vec<Class>,
    /// The classes that are always live.
    pub roots: Vec<Class>,
    /// See [`Joint`].
    pub joints: Vec<Joint>,
    /// See [`Claim`].
    pub claims: Vec<Claim>,
    /// If one node of a tie is active, each of the others is active too or its class is not live.
    /// A node is in at most one tie.
    pub ties: Vec<Vec<Node>>,
    /// Promises that the first node of each class together form a solution, the input program, and
    /// that no choice of nodes forms a cycle.
    pub from_program: bool,
}

impl Problem {
    /// A problem without classes that has room for this many nodes.
    pub fn with_capacity(nodes: usize) -> Problem {
        let (children, joints) = (Vec::with_capacity(nodes * 3 / 2), Vec::with_capacity(nodes / 4));
        Problem { nodes: PrimaryMap::with_capacity(nodes), children, joints, ..Problem::default() }
    }

    /// Adds a class without nodes.
    pub fn add_class(&mut self) -> Class {
        self.classes += 1;
        Class(self.classes - 1)
    }

    /// Adds a node to a class. Its cost may be negative only in a problem `from_program`.
    pub fn add_node(&mut self, class: Class, cost: Cost, children: impl IntoIterator<Item = Class>) -> Node {
        let start = self.children.len() as u32;
        self.children.extend(children);
        self.nodes.push(NodeData { class, cost, children: start..self.children.len() as u32 })
    }

    /// The number of classes.
    pub fn class_count(&self) -> usize {
        self.classes as usize
    }

    /// Every node, in the order they were added.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + DoubleEndedIterator + use<> {
        self.nodes.keys()
    }

    /// The class that a node supplies.
    pub fn class(&self, node: Node) -> Class {
        self.nodes[node].class
    }

    /// The cost of a node alone.
    pub fn cost(&self, node: Node) -> Cost {
        self.nodes[node].cost
    }

    /// Gives a node another cost.
    pub fn set_cost(&mut self, node: Node, cost: Cost) {
        self.nodes[node].cost = cost;
    }

    /// The classes that a node needs; one may stand twice.
    pub fn children(&self, node: Node) -> &[Class] {
        let Range { start, end } = self.nodes[node].children;
        &self.children[start as usize..end as usize]
    }
}

/// A solution of a [`Problem`].
#[derive(Clone, Debug)]
pub struct Solution {
    /// The active node of each live class, by the class's number.
    pub active: Vec<Option<Node>>,
    /// Its cost.
    pub cost: Cost,
    /// No solution is cheaper than this, if the extractor can tell.
    pub lower_bound: Option<Cost>,
}

/// Chooses a cheap solution.
pub trait Extractor: Send + Sync {
    /// Solves a problem, or finds no solution. A problem `from_program` always has one.
    fn extract(&self, problem: &Problem) -> Option<Solution>;
}
