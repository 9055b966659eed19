//! Choosing a node for every class, children first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use crate::index::Index;
use crate::{Class, Cost, Node};

/// A node for each class that has a feasible one, without any cycle through children.
pub(crate) struct BottomUp {
    pub choices: Vec<Option<Node>>,
    /// The key of each choice.
    pub keys: Vec<Cost>,
    /// The classes with a choice, each after the children of that choice.
    pub order: Vec<Class>,
}

impl BottomUp {
    /// Gives each class its node with the least key. `key` sees a node once all its children have choices.
    ///
    /// A class waits until all its nodes have keys. Where cycles prevent that, the least key
    /// overall goes first, as in Knuth's generalization of Dijkstra's algorithm.
    pub fn new(index: &Index, mut key: impl FnMut(Node, &BottomUp) -> Cost) -> BottomUp {
        let (problem, classes) = (index.problem, index.problem.class_count());
        let mut done =
            BottomUp { choices: vec![None; classes], keys: vec![0; classes], order: Vec::with_capacity(classes) };
        let mut missing_children: Vec<_> = problem.nodes().map(|node| problem.children(node).len() as u32).collect();
        let mut missing_keys: Vec<_> = index.classes().map(|class| index.nodes(class).len() as u32).collect();
        let mut best: Vec<Option<(Cost, Node)>> = vec![None; classes];
        let mut ready: Vec<_> = problem.nodes().filter(|node| missing_children[node.index()] == 0).collect();
        let mut waiting = BinaryHeap::new();
        loop {
            let class = if let Some(node) = ready.pop() {
                let class = problem.class(node).index();
                if done.choices[class].is_some() {
                    continue;
                }
                let offer = (key(node, &done), node);
                missing_keys[class] -= 1;
                if best[class].is_none_or(|best| offer < best) {
                    best[class] = Some(offer);
                    waiting.extend((missing_keys[class] != 0).then_some(Reverse(offer)));
                }
                if missing_keys[class] != 0 {
                    continue;
                }
                problem.class(node)
            } else if let Some(Reverse((_, node))) = waiting.pop() {
                problem.class(node)
            } else {
                return done;
            };
            let Some((key, node)) = best[class.index()].take() else { continue };
            (done.choices[class.index()], done.keys[class.index()]) = (Some(node), key);
            done.order.push(class);
            for parent in index.parents(class) {
                missing_children[parent.index()] -= 1;
                ready.extend((missing_children[parent.index()] == 0).then_some(parent));
            }
        }
    }

    /// Any such choice.
    pub fn any(index: &Index) -> BottomUp {
        BottomUp::new(index, |_, _| 0)
    }
}
