//! A problem as a program over variables that are 0 or 1.

use cranelift_entity::EntityRef;

use super::presolve::Presolved;
use super::program::{Program, Term, Variable};
use crate::index::Index;
use crate::{Class, Joint, Node, Solution};

pub(super) struct Encoding<'a> {
    pub index: &'a Index<'a>,
    pub program: Program,
    pub presolved: Presolved<'a>,
    /// Whether each node is active; `None` if it never is, or its class is free.
    nodes: Vec<Option<Variable>>,
    /// For each class, the joints that need it with their variables.
    joint_users: Vec<Vec<(Joint, Variable)>>,
    /// Each variable that is not a node's, with the nodes that set it: all of them, or any.
    derived: Vec<(Variable, Vec<Node>, Quantifier)>,
}

enum Quantifier {
    All,
    Any,
}

impl<'a> Encoding<'a> {
    /// `None` if there is plainly no solution. `start` stays feasible.
    pub fn new(index: &'a Index<'a>, start: Option<&Solution>) -> Option<Encoding<'a>> {
        let problem = index.problem;
        let mut encoding = Encoding {
            index,
            program: Program::new(),
            presolved: Presolved::new(index, start),
            nodes: vec![None; problem.nodes().len()],
            joint_users: vec![Vec::new(); problem.class_count()],
            derived: Vec::new(),
        };
        let classes = encoding.add_nodes();
        problem.joints.iter().for_each(|joint| encoding.add_joint(joint));
        classes.into_iter().for_each(|class| encoding.add_class(class));
        encoding.add_claims();
        problem.ties.iter().for_each(|tie| encoding.add_tie(tie));
        (!encoding.program.is_contradictory).then_some(encoding)
    }

    /// Makes variables for the classes that the roots may reach, and returns those classes.
    fn add_nodes(&mut self) -> Vec<Class> {
        let (index, problem) = (self.index, self.index.problem);
        let mut seen: Vec<_> = index.classes().map(|class| self.presolved.is_free(class)).collect();
        let mut is_new = |class: &Class| !std::mem::replace(&mut seen[class.index()], true);
        let mut classes: Vec<_> = problem.roots.iter().copied().filter(&mut is_new).collect();
        let mut next = 0;
        while let Some(&class) = classes.get(next) {
            next += 1;
            let facts = &self.presolved.facts;
            let usable = || index.nodes(class).iter().copied().filter(|&node| facts.is_usable(node));
            // The only node of a class is active just when its only user is.
            let mut users = index.users(class).iter().filter(|user| user.iter().all(|&node| facts.is_usable(node)));
            let user = users.next().filter(|&first| first[0] == first[1] && users.all(|user| user == first));
            let shared = user
                .filter(|_| usable().count() == 1 && !facts.is_required(class))
                .and_then(|user| self.nodes[user[0].index()]);
            for node in usable() {
                let known = if facts.is_certain(node) { Some(Program::ONE) } else { shared };
                let variable = known.unwrap_or_else(|| self.program.add_variable());
                self.program.charge(variable, problem.cost(node));
                self.nodes[node.index()] = Some(variable);
                let joint_children = index.joints(node).filter_map(|(_, joint)| joint.child);
                classes.extend(problem.children(node).iter().copied().chain(joint_children).filter(&mut is_new));
            }
        }
        classes
    }

    fn add_class(&mut self, class: Class) {
        let problem = self.index.problem;
        self.program.at_most(self.live(class), [Program::ONE]);
        if self.presolved.facts.is_required(class) {
            self.program.at_most([Program::ONE], self.live(class));
        } else if !self.presolved.monotone {
            self.program.at_most(self.live(class), self.support(class, |_| true));
        }
        // At most one node of the class is active, so those with a child in common share a row.
        let nodes = self.index.nodes(class).iter().filter(|node| self.nodes[node.index()].is_some());
        let mut needs: Vec<_> =
            nodes.flat_map(|&node| problem.children(node).iter().map(move |&child| (child, node))).collect();
        needs.retain(|&(child, _)| !self.is_given(child));
        needs.sort_unstable();
        needs.dedup();
        for users in needs.chunk_by(|a, b| a.0 == b.0) {
            self.program.at_most(self.sum(users.iter().map(|user| user.1)), self.live(users[0].0));
        }
    }

    fn add_joint(&mut self, joint: &Joint) {
        let [Some(a), Some(b)] = joint.nodes.map(|node| self.nodes[node.index()]) else { return };
        let child = joint.child.filter(|&child| !self.is_given(child));
        if joint.cost == 0 && child.is_none() {
            return;
        }
        let both = match [a, b] {
            [Program::ONE, other] | [other, Program::ONE] => other,
            _ if a == b => a,
            _ => {
                let both = self.derive(joint.nodes.to_vec(), Quantifier::All);
                self.program.at_most([a, b], [both, Program::ONE]);
                if !self.presolved.monotone {
                    self.program.at_most([both], [a]);
                    self.program.at_most([both], [b]);
                }
                both
            }
        };
        self.program.charge(both, joint.cost);
        if let Some(child) = child {
            self.program.at_most([both], self.live(child));
            self.joint_users[child.index()].push((*joint, both));
        }
    }

    fn add_claims(&mut self) {
        for resource in 0..self.index.resources as u32 {
            let mut claimants = self.index.claimants(resource).to_vec();
            claimants.retain(|claimant| self.nodes[claimant.0.index()].is_some());
            let purposes: Vec<_> = claimants.chunk_by(|a, b| a.1 == b.1).collect();
            if purposes.len() > 1 {
                let any_of = |purpose: &[(Node, u32)]| self.any_of(purpose.iter().map(|claimant| claimant.0).collect());
                let purposes: Term = purposes.into_iter().map(any_of).collect();
                self.program.at_most(purposes, [Program::ONE]);
            }
        }
    }

    fn add_tie(&mut self, tie: &[Node]) {
        let is_on = self.any_of(tie.to_vec());
        for &member in tie {
            let others =
                self.index.nodes(self.index.problem.class(member)).iter().copied().filter(|&node| node != member);
            self.program.at_most(self.sum(others).into_iter().chain([is_on]), [Program::ONE]);
        }
    }

    /// A variable that is 1 if any of the nodes is active.
    pub fn any_of(&mut self, nodes: Vec<Node>) -> Variable {
        let variables = self.sum(nodes.iter().copied());
        if let [only] = variables[..] {
            return only;
        } else if variables.contains(&Program::ONE) {
            return Program::ONE;
        }
        let any = self.derive(nodes, Quantifier::Any);
        variables.into_iter().for_each(|variable| self.program.at_most([variable], [any]));
        any
    }

    fn derive(&mut self, nodes: Vec<Node>, quantifier: Quantifier) -> Variable {
        let variable = self.program.add_variable();
        self.derived.push((variable, nodes, quantifier));
        variable
    }

    /// Whether a class is there at no further cost.
    fn is_given(&self, class: Class) -> bool {
        self.presolved.is_free(class) || self.presolved.facts.is_required(class)
    }

    pub fn sum(&self, nodes: impl Iterator<Item = Node>) -> Term {
        nodes.filter_map(|node| self.nodes[node.index()]).collect()
    }

    pub fn live(&self, class: Class) -> Term {
        self.sum(self.index.nodes(class).iter().copied())
    }

    /// The nodes and joints that need a class and belong only to classes that `counts` accepts.
    pub fn support(&self, class: Class, counts: impl Fn(Class) -> bool) -> Term {
        let counts = |node| counts(self.index.problem.class(node));
        let joints = self.joint_users[class.index()].iter().filter(|(joint, _)| joint.nodes.into_iter().all(counts));
        let mut support = self.sum(self.index.parents(class).filter(|&node| counts(node)));
        support.extend(joints.map(|&(_, variable)| variable));
        support.sort_unstable();
        support.dedup();
        support
    }

    /// The values of the variables in a solution.
    pub fn values_of(&self, solution: &Solution) -> Vec<bool> {
        let is_active = |node: &Node| {
            self.nodes[node.index()].is_some()
                && solution.active[self.index.problem.class(*node).index()] == Some(*node)
        };
        let mut values = vec![false; self.program.variables()];
        values[Program::ONE] = true;
        self.sum(solution.active.iter().flatten().copied()).into_iter().for_each(|variable| values[variable] = true);
        for (variable, nodes, quantifier) in &self.derived {
            values[*variable] = match quantifier {
                Quantifier::All => nodes.iter().all(is_active),
                Quantifier::Any => nodes.iter().any(is_active),
            };
        }
        values
    }

    /// The node that these values make active in each class.
    pub fn choices(&self, values: &[bool]) -> Vec<Option<Node>> {
        let mut choices = self.presolved.free.clone();
        for node in
            self.index.problem.nodes().filter(|node| self.nodes[node.index()].is_some_and(|variable| values[variable]))
        {
            choices[self.index.problem.class(node).index()] = Some(node);
        }
        choices
    }
}
