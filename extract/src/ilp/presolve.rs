//! Ruling out nodes that some optimal solution does without.

use cranelift_entity::EntityRef;

use crate::bottom_up::BottomUp;
use crate::index::Index;
use crate::required::Required;
use crate::{Class, Node, Solution};

/// How many of the cheapest nodes of a class each other node is compared with.
const MAX_RIVALS: usize = 64;

/// What is left to decide.
pub(super) struct Presolved<'a> {
    pub facts: Required<'a>,
    /// For each class that can be had for nothing, the node for that.
    pub free: Vec<Option<Node>>,
    /// Whether no cost is negative, so that a class which is active without need never pays.
    pub monotone: bool,
}

impl<'a> Presolved<'a> {
    /// Keeps the nodes of `start` usable, so that it stays a solution.
    pub fn new(index: &'a Index<'a>, start: Option<&Solution>) -> Presolved<'a> {
        let problem = index.problem;
        let feasible = BottomUp::any(index);
        let mut costs =
            problem.nodes().map(|node| problem.cost(node)).chain(problem.joints.iter().map(|joint| joint.cost));
        let monotone = costs.all(|cost| cost >= 0);
        let mut presolved =
            Presolved { facts: Required::new(index, &feasible), free: vec![None; problem.class_count()], monotone };
        if !problem.from_program {
            presolved.facts.drop_circular_nodes();
        }
        if monotone {
            presolved.find_free_classes(index);
            index.classes().for_each(|class| presolved.drop_dominated_nodes(index, class, start));
        }
        presolved.facts.deduce(&feasible);
        presolved
    }

    pub fn is_free(&self, class: Class) -> bool {
        self.free[class.index()].is_some()
    }

    fn find_free_classes(&mut self, index: &Index) {
        let problem = index.problem;
        let cheapest = BottomUp::new(index, |node, done| {
            let is_free =
                problem.cost(node) == 0 && problem.children(node).iter().all(|child| done.keys[child.index()] == 0);
            (!is_free || !is_plain(index, node)).into()
        });
        for class in cheapest.order.iter().map(|class| class.index()).filter(|&class| cheapest.keys[class] == 0) {
            self.free[class] = cheapest.choices[class];
        }
    }

    /// A node is dominated by a plain one that costs no more and needs nothing more.
    fn drop_dominated_nodes(&mut self, index: &Index, class: Class, start: Option<&Solution>) {
        let problem = index.problem;
        if index.nodes(class).len() < 2 {
            return;
        }
        let needs = |node| {
            let mut needs: Vec<_> =
                problem.children(node).iter().copied().filter(|&child| !self.is_free(child)).collect();
            needs.sort_unstable();
            needs.dedup();
            needs
        };
        let is_kept = |node| start.is_some_and(|start| start.active[class.index()] == Some(node));
        let usable = index.nodes(class).iter().filter(|&&node| self.facts.is_usable(node));
        let mut nodes: Vec<_> = usable.map(|&node| (node, needs(node))).collect();
        nodes.sort_by_key(|(node, needs)| (problem.cost(*node), needs.len(), !is_kept(*node)));
        let mut rivals: Vec<Vec<Class>> = Vec::new();
        for (node, needs) in nodes {
            let covers = |rival: &Vec<Class>| rival.iter().all(|child| needs.binary_search(child).is_ok());
            if !is_kept(node) && rivals.iter().any(covers) {
                self.facts.rule_out(node);
            } else if rivals.len() < MAX_RIVALS && is_plain(index, node) {
                rivals.push(needs);
            }
        }
    }
}

/// Whether choosing a node has no consequence but its cost and its children.
fn is_plain(index: &Index, node: Node) -> bool {
    index.joints(node).len() == 0 && index.stakes(node).is_empty() && index.tied(index.problem.class(node)).is_empty()
}
