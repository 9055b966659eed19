//! Getting rid of a class that has several users, none of which gains by leaving it alone.

use cranelift_entity::EntityRef;

use super::{Reach, Search};
use crate::Class;
use crate::index::User;

impl Search<'_> {
    /// The shared classes a little below those that have alternatives, nearest first.
    pub(super) fn eviction_candidates(&mut self) -> Vec<Class> {
        let state = &self.state;
        let mut seen = vec![false; self.spent.len()];
        let mut found: Vec<_> = self.open.iter().copied().filter(|&class| state.is_live(class)).collect();
        let (sources, mut level) = (found.len(), 0);
        for _ in 0..=Reach::FAR.eviction {
            for position in std::mem::replace(&mut level, found.len())..found.len() {
                let Some(node) = state.choice(found[position]) else { continue };
                found.extend(state.needs(node).filter(|child| !std::mem::replace(&mut seen[child.index()], true)));
            }
        }
        self.state.work += found.len() as u64;
        found.drain(..sources);
        let is_free = |node| {
            let problem = self.index.problem;
            problem.cost(node) <= 0 && problem.children(node).is_empty() && self.index.joints(node).len() == 0
        };
        found.retain(|&class| self.state.references(class) > 1 && !self.state.choice(class).is_none_or(is_free));
        found
    }

    /// Switches away or evicts every user of a live class, if together that lowers the score.
    pub(super) fn try_evict(&mut self, class: Class, depth: u32) -> bool {
        self.on_account_of(class, |search| {
            search.may_evict(class, depth) && search.keep_if_better(|search, _| search.evict(class, depth))
        })
    }

    /// A quick look at whether [`Search::evict`] can succeed.
    fn may_evict(&mut self, class: Class, depth: u32) -> bool {
        let index = self.index;
        let look = |search: &mut Self| {
            let mut references = 0;
            for &user in index.users(class) {
                search.state.work += 1;
                if !search.state.uses(user) {
                    continue;
                }
                references += 1;
                let can_switch = |owner| {
                    let nodes = index.nodes(owner);
                    nodes.len() > 1 && nodes.iter().any(|node| !user.contains(node) && !index.has_child(*node, class))
                };
                let can_leave = search.is_leaving(user)
                    || search.owners(user).any(can_switch)
                    || depth > 0 && search.owners(user).any(|owner| search.may_evict(owner, depth - 1));
                if !can_leave {
                    return false;
                }
            }
            // A root has one more.
            references == search.state.references(class)
        };
        self.state.is_live(class) && self.on_account_of(class, |search| search.while_evicting(class, look))
    }

    fn evict(&mut self, class: Class, depth: u32) -> bool {
        let users: Vec<_> = self.index.users(class).iter().copied().filter(|&user| self.state.uses(user)).collect();
        self.while_evicting(class, |search| {
            users.into_iter().all(|user| search.is_leaving(user) || search.dislodge(user, depth))
        })
    }

    /// Ends one use of a class that is being evicted, in the cheapest way.
    fn dislodge(&mut self, user: User, depth: u32) -> bool {
        let [first, second] = user.map(|node| self.index.problem.class(node));
        self.improve(first, self.reach.dislodging);
        if second != first && self.improve(second, self.reach.dislodging) {
            self.improve(first, self.reach.dislodging);
        }
        if depth == 0 {
            return !self.state.uses(user);
        }
        for owner in self.owners(user) {
            if !self.state.uses(user) {
                self.try_evict(owner, depth - 1);
            } else if self.may_evict(owner, depth - 1) {
                // The owner may be on a cycle that only dies when the whole eviction is done.
                let mark = self.state.log.len();
                if self.evict(owner, depth - 1) {
                    return true;
                }
                self.state.undo(mark);
            }
        }
        !self.state.uses(user)
    }

    fn while_evicting(&mut self, class: Class, part: impl FnOnce(&mut Self) -> bool) -> bool {
        self.evicting.push(class);
        let result = part(self);
        self.evicting.pop();
        result
    }

    fn is_leaving(&self, user: User) -> bool {
        self.owners(user).any(|owner| self.evicting.contains(&owner))
    }

    /// The one or two classes of a user.
    fn owners(&self, user: User) -> impl Iterator<Item = Class> + use<> {
        user.map(|node| self.index.problem.class(node)).into_iter().take(if user[0] == user[1] { 1 } else { 2 })
    }
}
