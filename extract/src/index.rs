//! A problem's relations, turned around so that each can be followed from either end.

use cranelift_entity::EntityRef;

use crate::{Class, Joint, Node, Problem};

/// A list for each of some dense keys, in two flat arrays.
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups items by key and keeps their order.
    pub fn new(keys: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Lists<T> {
        let Some((_, filler)) = entries.clone().next() else { return Lists { starts: Vec::new(), items: Vec::new() } };
        let mut starts = vec![0u32; keys + 2];
        entries.clone().for_each(|(key, _)| starts[key + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![filler; total as usize];
        entries.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        Lists { starts, items }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        match self.starts.get(key..key + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// What needs a class: two nodes together, or one node, which then stands twice.
pub(crate) type User = [Node; 2];

/// A claim, with its resource and purpose together numbered densely.
#[derive(Clone, Copy)]
pub(crate) struct Stake {
    pub resource: u32,
    pub slot: u32,
}

pub(crate) struct Index<'a> {
    pub problem: &'a Problem,
    pub resources: usize,
    pub slots: usize,
    nodes: Lists<Node>,
    users: Lists<User>,
    /// How many of each class's users, the last ones, are joints.
    joint_uses: Vec<u32>,
    joints: Lists<(Node, u32)>,
    stakes: Lists<Stake>,
    claimants: Lists<(Node, u32)>,
    tied: Lists<(Node, u32)>,
}

impl<'a> Index<'a> {
    pub fn new(problem: &'a Problem) -> Index<'a> {
        let (classes, nodes) = (problem.class_count(), problem.nodes().len());
        let every_node = (0..nodes).map(Node::new);
        let parents = every_node
            .clone()
            .flat_map(|node| problem.children(node).iter().map(move |child| (child.index(), [node; 2])));
        let pairs = problem.joints.iter().filter_map(|joint| Some((joint.child?.index(), joint.nodes)));
        let mut joint_uses = vec![0; classes];
        pairs.clone().for_each(|(child, _)| joint_uses[child] += 1);
        let joints = problem.joints.iter().zip(0..).flat_map(|(&Joint { nodes: [a, b], .. }, number)| {
            [(a.index(), (b, number)), (b.index(), (a, number))].into_iter().take(if a == b { 1 } else { 2 })
        });
        let tied = problem
            .ties
            .iter()
            .zip(0..)
            .flat_map(|(members, tie)| members.iter().map(move |&node| (problem.class(node).index(), (node, tie))));

        let mut claims = problem.claims.clone();
        claims.sort_by_key(|claim| (claim.resource, claim.purpose));
        let slots = claims.chunk_by(|a, b| (a.resource, a.purpose) == (b.resource, b.purpose)).zip(0..);
        let stakes = slots.flat_map(|(claims, slot)| {
            claims.iter().map(move |claim| (claim.node, Stake { resource: claim.resource, slot }))
        });
        let stakes: Vec<_> = stakes.collect();
        let resources = claims.last().map_or(0, |claim| claim.resource as usize + 1);
        Index {
            problem,
            resources,
            slots: stakes.last().map_or(0, |(_, stake)| stake.slot as usize + 1),
            nodes: Lists::new(classes, every_node.map(|node| (problem.class(node).index(), node))),
            users: Lists::new(classes, parents.chain(pairs)),
            joint_uses,
            joints: Lists::new(nodes, joints),
            stakes: Lists::new(nodes, stakes.iter().map(|&(node, stake)| (node.index(), stake))),
            claimants: Lists::new(
                resources,
                stakes.iter().map(|&(node, stake)| (stake.resource as usize, (node, stake.slot))),
            ),
            tied: Lists::new(classes, tied),
        }
    }

    pub fn classes(&self) -> impl DoubleEndedIterator<Item = Class> + Clone + use<> {
        (0..self.problem.class_count()).map(Class::new)
    }

    /// The steps that a search may take: some for each node, child, joint and claim.
    pub fn budget(&self) -> u64 {
        let size =
            self.problem.nodes().len() + self.users.items.len() + self.joints.items.len() + self.stakes.items.len();
        50_000 + 200 * size as u64
    }

    #[inline]
    pub fn nodes(&self, class: Class) -> &[Node] {
        self.nodes.of(class.index())
    }

    /// The first node of each class.
    pub fn input(&self) -> Vec<Option<Node>> {
        self.classes().map(|class| self.nodes(class).first().copied()).collect()
    }

    /// One entry for each time that a class is a child.
    #[inline]
    pub fn users(&self, class: Class) -> &[User] {
        self.users.of(class.index())
    }

    /// The users that are nodes and not joints, in ascending order.
    fn node_users(&self, class: Class) -> &[User] {
        let users = self.users(class);
        &users[..users.len() - self.joint_uses[class.index()] as usize]
    }

    /// A node for each time that it has a class as a child.
    pub fn parents(&self, class: Class) -> impl ExactSizeIterator<Item = Node> {
        self.node_users(class).iter().map(|user| user[0])
    }

    /// Quick however many children the node has.
    pub fn has_child(&self, node: Node, class: Class) -> bool {
        self.node_users(class).binary_search(&[node; 2]).is_ok()
    }

    /// Appends all that any node of a class may need.
    pub fn successors(&self, class: Class, found: &mut Vec<Class>) {
        for &node in self.nodes(class) {
            found.extend(self.problem.children(node));
            found.extend(self.joints(node).filter_map(|(_, joint)| joint.child));
        }
    }

    /// The joints of a node, each with its other node.
    #[inline]
    pub fn joints(&self, node: Node) -> impl ExactSizeIterator<Item = (Node, &Joint)> {
        self.joints.of(node.index()).iter().map(|&(other, number)| (other, &self.problem.joints[number as usize]))
    }

    #[inline]
    pub fn stakes(&self, node: Node) -> &[Stake] {
        self.stakes.of(node.index())
    }

    /// The nodes that claim a resource, each with its [`Stake::slot`], by ascending slot.
    pub fn claimants(&self, resource: u32) -> &[(Node, u32)] {
        self.claimants.of(resource as usize)
    }

    /// Whether any node claims for another purpose what this one claims.
    pub fn has_rivals(&self, node: Node) -> bool {
        self.stakes(node).iter().map(|stake| self.claimants(stake.resource)).any(|all| all[0].1 != all[all.len() - 1].1)
    }

    /// The nodes of a class that are in a tie, each with the tie's number.
    #[inline]
    pub fn tied(&self, class: Class) -> &[(Node, u32)] {
        self.tied.of(class.index())
    }

    pub fn tie(&self, node: Node) -> Option<usize> {
        self.tied(self.problem.class(node)).iter().find(|entry| entry.0 == node).map(|entry| entry.1 as usize)
    }
}
