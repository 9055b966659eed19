//! Which classes are live in every solution, and which nodes are active in none.

use cranelift_entity::EntityRef;

use crate::bottom_up::BottomUp;
use crate::index::Index;
use crate::{Class, Node};

/// The steps after which one probe gives up.
const PROBE_STEPS: usize = 512;

/// Facts about all solutions of a problem. They are sound, not complete.
pub(crate) struct Required<'a> {
    index: &'a Index<'a>,
    required: Vec<bool>,
    usable: Vec<bool>,
    /// The number of usable nodes of each class.
    options: Vec<u32>,
    /// The nodes and classes that the current probe has ruled out.
    lost_nodes: Vec<Node>,
    lost_classes: Vec<Class>,
}

impl<'a> Required<'a> {
    /// Starts with the roots, and without the nodes that have an infeasible child.
    pub fn new(index: &'a Index<'a>, feasible: &BottomUp) -> Required<'a> {
        let problem = index.problem;
        let has_choice = |class: &Class| feasible.choices[class.index()].is_some();
        let usable: Vec<_> = problem.nodes().map(|node| problem.children(node).iter().all(has_choice)).collect();
        let count = |class| index.nodes(class).iter().filter(|node| usable[node.index()]).count() as u32;
        let options = index.classes().map(count).collect();
        let mut required = vec![false; problem.class_count()];
        problem.roots.iter().for_each(|root| required[root.index()] = true);
        Required { index, required, usable, options, lost_nodes: Vec::new(), lost_classes: Vec::new() }
    }

    /// Finds the classes without which a required class has no node. Users go first, so probes are short.
    pub fn deduce(&mut self, feasible: &BottomUp) {
        for &class in feasible.order.iter().rev() {
            if !self.is_required(class) {
                self.required[class.index()] = self.probe(class, true);
                self.restore();
            }
        }
    }

    /// Rules out the nodes that cannot do without their own class.
    pub fn drop_circular_nodes(&mut self) {
        let index = self.index;
        for class in index.classes() {
            if self.options[class.index()] > 1 {
                self.probe(class, false);
                let circular: Vec<_> =
                    self.lost_nodes.iter().copied().filter(|&node| index.problem.class(node) == class).collect();
                self.restore();
                circular.into_iter().for_each(|node| _ = self.rule_out(node));
            }
        }
    }

    pub fn is_required(&self, class: Class) -> bool {
        self.required[class.index()]
    }

    pub fn is_usable(&self, node: Node) -> bool {
        self.usable[node.index()]
    }

    /// Whether a node is active in every solution.
    pub fn is_certain(&self, node: Node) -> bool {
        let class = self.index.problem.class(node);
        self.is_required(class) && self.options[class.index()] == 1 && self.is_usable(node)
    }

    /// Takes a usable node away, and tells whether it was the last of its class.
    pub fn rule_out(&mut self, node: Node) -> bool {
        let options = &mut self.options[self.index.problem.class(node).index()];
        self.usable[node.index()] = false;
        *options -= 1;
        *options == 0
    }

    /// Rules out all that needs `start`. With `for_liveness`, that includes need through joints, and
    /// the probe ends with `true` as soon as a required class is lost.
    fn probe(&mut self, start: Class, for_liveness: bool) -> bool {
        let index = self.index;
        let mut steps = 0;
        self.lost_classes.push(start);
        while let Some(class) = self.lost_classes.pop() {
            let users = index.users(class);
            let users = if for_liveness { users } else { &users[..index.parents(class).len()] };
            for &[a, b] in users.iter().take(PROBE_STEPS.saturating_sub(steps)) {
                steps += 1;
                let lost = match [a, b] {
                    _ if a == b => a,
                    [certain, other] | [other, certain] if self.is_certain(certain) => other,
                    _ => continue,
                };
                if !self.is_usable(lost) {
                    continue;
                }
                self.lost_nodes.push(lost);
                let owner = index.problem.class(lost);
                if self.rule_out(lost) && owner != start {
                    if for_liveness && self.is_required(owner) {
                        return true;
                    }
                    self.lost_classes.push(owner);
                }
            }
        }
        false
    }

    fn restore(&mut self) {
        self.lost_classes.clear();
        for node in self.lost_nodes.drain(..) {
            self.usable[node.index()] = true;
            self.options[self.index.problem.class(node).index()] += 1;
        }
    }
}
