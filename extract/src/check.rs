//! The definition of a solution, as code that shares nothing with the extractors.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use crate::{Class, Cost, Node, Problem, Solution};

/// Why a choice of nodes is not a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A live class has no active node of its own.
    #[error("class {0} is live but has no active node")]
    Missing(Class),
    /// A class has an active node though nothing needs it.
    #[error("class {0} is active but not live")]
    Unneeded(Class),
    /// The children of active nodes lead from this class into a cycle.
    #[error("class {0} depends on a cycle")]
    Cycle(Class),
    /// Active nodes claim this resource for different purposes.
    #[error("resource {0} is claimed for two purposes")]
    Claim(u32),
    /// This node's class is live and chose another, though its tie is active.
    #[error("node {0} is left out of its tie")]
    Tie(Node),
    /// The solution really costs this much, which is not what it states or below its own bound.
    #[error("the true cost is {0}")]
    Cost(Cost),
}

impl Problem {
    /// Checks all that a solution states, and returns its cost.
    pub fn check(&self, solution: &Solution) -> Result<Cost, Fault> {
        let Solution { active, cost, .. } = self.evaluate(&solution.active)?;
        if let Some(class) =
            (0..solution.active.len()).find(|&class| solution.active[class] != active.get(class).copied().flatten())
        {
            return Err(Fault::Unneeded(Class::new(class)));
        }
        if cost != solution.cost || solution.lower_bound.is_some_and(|bound| bound > cost) {
            return Err(Fault::Cost(cost));
        }
        Ok(cost)
    }

    /// The cost of the input program, if the problem is `from_program`.
    pub fn input_cost(&self) -> Option<Cost> {
        let mut first = vec![None; self.class_count()];
        self.nodes().rev().for_each(|node| first[self.class(node).as_u32() as usize] = Some(node));
        self.evaluate(&first).ok().filter(|_| self.from_program).map(|solution| solution.cost)
    }

    /// The solution that the roots reach, given a node for each class that may be live.
    pub fn evaluate(&self, choices: &[Option<Node>]) -> Result<Solution, Fault> {
        let mut joints = vec![Vec::new(); self.nodes().len()];
        for joint in &self.joints {
            joint.nodes.iter().for_each(|node| joints[node.index()].push(joint));
        }
        let mut active = vec![None; self.class_count()];
        let is_active = |active: &[Option<Node>], node: Node| active[self.class(node).index()] == Some(node);
        let mut work = self.roots.clone();
        while let Some(class) = work.pop() {
            let own = |node: &Node| node.index() < joints.len() && self.class(*node) == class;
            let node = choices.get(class.index()).copied().flatten().filter(own).ok_or(Fault::Missing(class))?;
            if active[class.index()].replace(node).is_none() {
                work.extend(self.children(node));
                let complete =
                    joints[node.index()].iter().filter(|joint| joint.nodes.iter().all(|&end| is_active(&active, end)));
                work.extend(complete.filter_map(|joint| joint.child));
            }
        }
        self.check_acyclic(&active)?;
        let mut purposes = BTreeMap::new();
        for claim in self.claims.iter().filter(|claim| is_active(&active, claim.node)) {
            if *purposes.entry(claim.resource).or_insert(claim.purpose) != claim.purpose {
                return Err(Fault::Claim(claim.resource));
            }
        }
        for tie in self.ties.iter().filter(|tie| tie.iter().any(|&node| is_active(&active, node))) {
            if let Some(&node) =
                tie.iter().find(|&&node| active[self.class(node).index()].is_some_and(|other| other != node))
            {
                return Err(Fault::Tie(node));
            }
        }
        let complete = self.joints.iter().filter(|joint| joint.nodes.iter().all(|&end| is_active(&active, end)));
        let cost = active.iter().flatten().map(|&node| self.cost(node)).chain(complete.map(|joint| joint.cost)).sum();
        Ok(Solution { active, cost, lower_bound: None })
    }

    /// Peels off classes whose children are all gone; a cycle would be left.
    fn check_acyclic(&self, active: &[Option<Node>]) -> Result<(), Fault> {
        let mut parents = vec![Vec::new(); active.len()];
        let mut waiting = vec![0; active.len()];
        for &node in active.iter().flatten() {
            waiting[self.class(node).index()] = self.children(node).len();
            self.children(node).iter().for_each(|child| parents[child.index()].push(self.class(node).index()));
        }
        let mut ready: Vec<_> = (0..active.len()).filter(|&class| waiting[class] == 0).collect();
        while let Some(class) = ready.pop() {
            for &parent in &parents[class] {
                waiting[parent] -= 1;
                ready.extend((waiting[parent] == 0).then_some(parent));
            }
        }
        waiting.iter().position(|&count| count != 0).map_or(Ok(()), |class| Err(Fault::Cycle(Class::new(class))))
    }
}
