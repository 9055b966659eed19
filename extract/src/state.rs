//! A choice of nodes that can be changed and changed back in time proportional to the change.

mod cycles;

use cranelift_entity::EntityRef;

use crate::components::Components;
use crate::index::{Index, User};
use crate::{Class, Cost, Node, Solution};

/// An entry of the undo log.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// The node became active.
    Activated(Node),
    Deactivated(Node),
    /// The node was its class's choice before.
    Replaced(Node),
}

/// A node for every class that has a feasible one, live or not, with reference counts for liveness.
///
/// The children of the chosen nodes never form a cycle. Claims and ties may be broken for a while.
/// A large dead cycle through joints stays active until [`State::into_solution`].
pub(crate) struct State<'a> {
    pub index: &'a Index<'a>,
    pub cost: Cost,
    /// Zero if all claims and ties hold and every live class has a choice.
    pub faults: u32,
    /// The steps taken so far.
    pub work: u64,
    pub log: Vec<Change>,
    choices: Vec<Option<Node>>,
    references: Vec<u32>,
    active: Vec<bool>,
    /// The active claims for each slot, and the slots with any for each resource.
    slot_claims: Vec<u32>,
    resource_slots: Vec<u32>,
    /// For each tie, its active nodes and the live classes that chose otherwise.
    tie_votes: Vec<[u32; 2]>,
    /// Classes that gained their first reference, lost their last, or lost any other.
    needed: Vec<Class>,
    unneeded: Vec<Class>,
    suspects: Vec<Class>,
    components: Components,
    scratch: cycles::Scratch,
}

impl<'a> State<'a> {
    /// Activates what the roots need.
    pub fn new(index: &'a Index<'a>, choices: Vec<Option<Node>>) -> State<'a> {
        let problem = index.problem;
        let mut state = State {
            index,
            cost: 0,
            faults: 0,
            work: 0,
            log: Vec::with_capacity(choices.len()),
            references: vec![0; choices.len()],
            active: vec![false; problem.nodes().len()],
            slot_claims: vec![0; index.slots],
            resource_slots: vec![0; index.resources],
            tie_votes: vec![[0; 2]; problem.ties.len()],
            needed: Vec::new(),
            unneeded: Vec::new(),
            suspects: Vec::new(),
            components: Components::new(choices.len()),
            scratch: cycles::Scratch::default(),
            choices,
        };
        problem.roots.iter().for_each(|&root| state.refer::<true>(root));
        state.settle();
        state.log.clear();
        state
    }

    /// The same choices, without any dead cycle.
    pub fn recounted(self) -> State<'a> {
        if self.scratch.may_have_missed {
            State { work: self.work, ..State::new(self.index, self.choices) }
        } else {
            self
        }
    }

    /// The nodes that the roots really need, if they are a solution.
    pub fn into_solution(self) -> Option<Solution> {
        let State { mut choices, references, cost, faults, .. } = self.recounted();
        choices.iter_mut().zip(references).filter(|(_, count)| *count == 0).for_each(|(choice, _)| *choice = None);
        (faults == 0).then_some(Solution { active: choices, cost, lower_bound: None })
    }

    #[inline]
    pub fn choice(&self, class: Class) -> Option<Node> {
        self.choices[class.index()]
    }

    #[inline]
    pub fn references(&self, class: Class) -> u32 {
        self.references[class.index()]
    }

    #[inline]
    pub fn is_live(&self, class: Class) -> bool {
        self.references(class) != 0
    }

    #[inline]
    pub fn is_active(&self, node: Node) -> bool {
        self.active[node.index()]
    }

    #[inline]
    pub fn uses(&self, user: User) -> bool {
        self.is_active(user[0]) && self.is_active(user[1])
    }

    /// The children of an active node and of its active joints.
    pub fn needs(&self, node: Node) -> impl Iterator<Item = Class> {
        let joints = self.index.joints(node).filter(|&(other, _)| self.is_active(other));
        self.index.problem.children(node).iter().copied().chain(joints.filter_map(|(_, joint)| joint.child))
    }

    pub fn is_contested(&self, resource: u32) -> bool {
        self.resource_slots[resource as usize] > 1
    }

    pub fn is_broken(&self, tie: usize) -> bool {
        tie_faults(self.tie_votes[tie]) != 0
    }

    /// Chooses a node and the rest of its tie, unless that node would close a cycle.
    pub fn switch(&mut self, node: Node) -> bool {
        if !self.choose(node) {
            return false;
        }
        if let Some(tie) = self.index.tie(node) {
            for &member in &self.index.problem.ties[tie] {
                self.choose(member);
            }
        }
        self.settle();
        true
    }

    /// Chooses one node, unless it would close a cycle. For a live class, [`State::settle`] must follow.
    pub fn choose(&mut self, node: Node) -> bool {
        self.work += 1;
        let class = self.index.problem.class(node);
        let Some(old) = self.choice(class) else { return false };
        if old == node {
            return true;
        } else if !self.index.problem.from_program && self.closes_cycle(node) {
            return false;
        }
        if self.is_active(old) {
            self.deactivate(old);
            self.needed.push(class);
        }
        self.log.push(Change::Replaced(old));
        self.choices[class.index()] = Some(node);
        true
    }

    /// Activates what has become needed before dropping what has not, so that nothing shared flickers.
    pub fn settle(&mut self) {
        while let Some(class) = self.needed.pop() {
            if let Some(node) = self.choice(class).filter(|&node| !self.is_active(node)) {
                self.log.push(Change::Activated(node));
                self.account::<true>(node);
            }
        }
        loop {
            if let Some(class) = self.unneeded.pop() {
                if self.is_live(class) {
                    self.suspects.push(class);
                } else if let Some(node) = self.choice(class).filter(|&node| self.is_active(node)) {
                    self.deactivate(node);
                }
            } else if let Some(class) = self.suspects.pop() {
                self.drop_dead_cycle(class);
            } else {
                return;
            }
        }
    }

    /// Takes back all changes after the first `mark` of the log.
    pub fn undo(&mut self, mark: usize) {
        while self.log.len() > mark {
            match self.log.pop() {
                Some(Change::Activated(node)) => self.account::<false>(node),
                Some(Change::Deactivated(node)) => self.account::<true>(node),
                Some(Change::Replaced(node)) => self.choices[self.index.problem.class(node).index()] = Some(node),
                None => {}
            }
        }
        self.needed.clear();
        self.unneeded.clear();
        self.suspects.clear();
    }

    fn deactivate(&mut self, node: Node) {
        self.log.push(Change::Deactivated(node));
        self.account::<false>(node);
    }

    /// Adds a node to all sums and counts, or takes it out.
    fn account<const ADD: bool>(&mut self, node: Node) {
        let (index, problem) = (self.index, self.index.problem);
        let mut cost = problem.cost(node);
        let (children, joints) = (problem.children(node), index.joints(node));
        self.work += (1 + children.len() + joints.len()) as u64;
        children.iter().for_each(|&child| self.refer::<ADD>(child));
        self.active[node.index()] = true;
        for (other, joint) in joints {
            if self.is_active(other) {
                cost += joint.cost;
                joint.child.into_iter().for_each(|child| self.refer::<ADD>(child));
            }
        }
        self.active[node.index()] = ADD;
        self.cost += if ADD { cost } else { -cost };
        for stake in index.stakes(node) {
            if step::<ADD>(&mut self.slot_claims[stake.slot as usize])
                && !step::<ADD>(&mut self.resource_slots[stake.resource as usize])
            {
                step::<ADD>(&mut self.faults);
            }
        }
        for &(member, tie) in index.tied(problem.class(node)) {
            let votes = &mut self.tie_votes[tie as usize];
            self.faults -= tie_faults(*votes);
            step::<ADD>(&mut votes[usize::from(member != node)]);
            self.faults += tie_faults(*votes);
        }
    }

    #[inline]
    fn refer<const ADD: bool>(&mut self, class: Class) {
        if !step::<ADD>(&mut self.references[class.index()]) {
            if !ADD {
                self.suspects.push(class);
            }
        } else if self.choice(class).is_none() {
            step::<ADD>(&mut self.faults);
        } else if ADD {
            self.needed.push(class);
        } else {
            self.unneeded.push(class);
        }
    }
}

/// Counts up or down, and tells whether that was between 0 and 1.
#[inline]
fn step<const UP: bool>(count: &mut u32) -> bool {
    *count = if UP { *count + 1 } else { *count - 1 };
    *count == u32::from(UP)
}

/// Each node that leaves a broken tie is progress.
fn tie_faults([active, dissenting]: [u32; 2]) -> u32 {
    if dissenting == 0 { 0 } else { active }
}
