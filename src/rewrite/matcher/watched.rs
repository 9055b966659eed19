//! The same search as ever, told to a watcher.

use super::{Continuation, Match};
use crate::rewrite::{Node, Ref, Rule, Term, World};

impl<W: World> Match<'_, W> {
    #[cold]
    #[inline(never)]
    pub(super) fn search_watched(
        &mut self,
        rule: &Rule,
        root: Ref,
        node: Option<Node>,
        found: Continuation<W>,
    ) -> bool {
        let Some(watcher) = self.world.budget().watcher.clone() else { return false };
        let subject = node.map_or(root, |node| node.id);
        let start = watcher.borrow_mut().begin_search(self.world);
        let stopped = self.matches_at(&rule.lhs, root, node, &mut |matched| {
            matched.attempt(|matched| {
                watcher.borrow_mut().open(rule, subject, matched.nodes.iter().copied(), matched.world);
                let outcome = matched.all_hold(&rule.guards).then(|| found(matched));
                watcher.borrow_mut().close(outcome, matched.world);
                outcome == Some(true)
            })
        });
        watcher.borrow_mut().end_search(rule, self.world, start);
        stopped
    }

    #[cold]
    #[inline(never)]
    pub(super) fn matches_traced(
        &mut self,
        pattern: &Term,
        subject: Ref,
        only: Option<Node>,
        then: Continuation<W>,
    ) -> bool {
        self.matches_here(pattern, subject, only, then)
    }
}
