//! The two things that reference counts cannot see: dead cycles, and illegal ones.

use cranelift_entity::EntityRef;

use super::State;
use crate::{Class, Node};

/// The most classes in a dead cycle that is noticed at once, and the most operands of each.
const SMALL: usize = 32;

#[derive(Default)]
pub(super) struct Scratch {
    /// Whether a search for a dead cycle was ever cut short.
    pub may_have_missed: bool,
    /// The chosen nodes under suspicion, each with its references from elsewhere.
    group: Vec<(Node, u32)>,
    /// References within the group: the positions of their one or two sources, and of their target.
    links: Vec<([usize; 2], usize)>,
    stack: Vec<Class>,
    /// For each class, the last search that saw it.
    seen: Vec<u64>,
}

impl State<'_> {
    #[inline]
    fn component(&mut self, class: Class) -> Option<u32> {
        self.components.of(class, |class, found| self.index.successors(class, found))
    }

    /// Whether the choices lead from a child of `node` to its own class.
    pub(super) fn closes_cycle(&mut self, node: Node) -> bool {
        let problem = self.index.problem;
        let class = problem.class(node);
        let Some(component) = self.component(class) else { return false };
        let search = self.work;
        self.scratch.seen.resize(self.choices.len(), 0);
        self.scratch.stack.clear();
        self.scratch.stack.extend(problem.children(node));
        while let Some(next) = self.scratch.stack.pop() {
            self.work += 1;
            if next == class {
                return true;
            }
            if std::mem::replace(&mut self.scratch.seen[next.index()], search) != search
                && self.component(next) == Some(component)
                && let Some(chosen) = self.choice(next)
            {
                self.scratch.stack.extend(problem.children(chosen));
            }
        }
        false
    }

    /// Deactivates the classes near `suspect` that only keep each other alive.
    pub(super) fn drop_dead_cycle(&mut self, suspect: Class) {
        if self.index.problem.joints.is_empty() || !self.is_live(suspect) {
            return;
        }
        let Some(component) = self.component(suspect) else { return };
        if self.is_anchored(suspect, component) {
            return;
        }
        let (index, problem) = (self.index, self.index.problem);
        let (mut group, mut links) = (std::mem::take(&mut self.scratch.group), std::mem::take(&mut self.scratch.links));
        let position = |group: &[(Node, u32)], node| group.iter().position(|member| member.0 == node);
        self.enlist(&mut group, suspect, component);
        let mut next = 0;
        while let Some(&(node, _)) = group.get(next) {
            for &child in problem.children(node) {
                links.extend(self.enlist(&mut group, child, component).map(|target| ([next; 2], target)));
            }
            for (other, joint) in index.joints(node) {
                if let Some(child) = joint.child.filter(|_| self.is_active(other)) {
                    let Some(target) = self.enlist(&mut group, child, component) else { continue };
                    match position(&group[..next], other) {
                        None => links.push(([next; 2], target)),
                        // The other node has counted this joint already, as its own.
                        Some(first) => {
                            let link = links.iter_mut().find(|link| **link == ([first; 2], target));
                            link.into_iter().for_each(|link| link.0[1] = next);
                        }
                    }
                }
            }
            next += 1;
        }
        self.work += (group.len() + links.len()) as u64;
        links.iter().for_each(|&(_, target)| group[target].1 -= 1);
        let mut waiting = usize::MAX;
        while links.len() < waiting {
            waiting = links.len();
            links.retain(|&(sources, target)| {
                let alive = sources.iter().all(|&source| group[source].1 != 0);
                group[target].1 += u32::from(alive);
                !alive
            });
        }
        group.drain(..).filter(|member| member.1 == 0).for_each(|(node, _)| self.deactivate(node));
        links.clear();
        (self.scratch.group, self.scratch.links) = (group, links);
    }

    /// Whether a short way leads up from a class, through active users, out of its component.
    fn is_anchored(&mut self, class: Class, component: u32) -> bool {
        let index = self.index;
        self.scratch.stack.clear();
        self.scratch.stack.push(class);
        let mut next = 0;
        while let Some(&class) = self.scratch.stack.get(next).filter(|_| next < SMALL) {
            next += 1;
            for &user in index.users(class).iter().take(SMALL) {
                self.work += 1;
                if !self.uses(user) {
                    continue;
                }
                let owners = user.map(|node| index.problem.class(node));
                match owners.map(|owner| (self.component(owner) == Some(component)).then_some(owner)) {
                    [None, None] => return true,
                    [Some(a), Some(b)] if a != b => {}
                    [Some(owner), _] | [_, Some(owner)] if !self.scratch.stack.contains(&owner) => {
                        self.scratch.stack.push(owner);
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// The position of a live class in the group, which it joins if it may.
    fn enlist(&mut self, group: &mut Vec<(Node, u32)>, class: Class, component: u32) -> Option<usize> {
        self.work += 1;
        let node = self.choice(class).filter(|_| self.component(class) == Some(component))?;
        if let Some(position) = group.iter().position(|member| member.0 == node) {
            return Some(position);
        }
        if group.len() == SMALL || self.index.problem.children(node).len() + self.index.joints(node).len() > SMALL {
            self.scratch.may_have_missed = true;
            return None;
        }
        group.push((node, self.references(class)));
        Some(group.len() - 1)
    }
}
