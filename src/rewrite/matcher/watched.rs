//! The same search as ever, told to a watcher.

use super::{Bound, Continuation, Match};
use crate::explain::{Fate, Inquiry, Link, Miss, Watcher};
use crate::rewrite::{Form, Kind, Node, Ref, Rule, Term, World};

/// A firing lists this many guards; a repetition may have more turns.
const MAX_FACTS: usize = 8;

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
        // The rule may be tried again on its own result, within this attempt.
        let trace = |inquiry: &mut Inquiry| (std::mem::take(&mut inquiry.path), inquiry.miss.take());
        let outer = watcher.borrow_mut().inquiry_into(rule.id).map(|(_, inquiry)| trace(inquiry));
        self.is_traced = outer.is_some();
        let mut has_matched = false;
        let stopped = self.matches_at(&rule.lhs, root, node, &mut |matched| {
            has_matched = true;
            let is_traced = std::mem::take(&mut matched.is_traced);
            let stopped = matched.attempt(|matched| matched.fire(&watcher, rule, subject, found));
            matched.is_traced = is_traced;
            stopped
        });
        let watch = &mut *watcher.borrow_mut();
        if let Some(((names, inquiry), outer)) = watch.inquiry_into(rule.id).zip(outer) {
            let fate = match trace(inquiry).1 {
                _ if has_matched => None,
                _ if self.steps >= self.allowance => Some(Fate::Exhausted),
                miss => miss.map(|miss| self.tell_miss(names, rule, &miss)),
            };
            fate.into_iter().for_each(|fate| inquiry.note(self.world.site(names, subject, rule.lhs.sort), fate));
            (inquiry.path, inquiry.miss) = outer;
        }
        watch.end_search(rule, self.world, start);
        stopped
    }

    /// Checks the guards of a match, and goes on with `found`.
    fn fire(&mut self, watcher: &Watcher, rule: &Rule, subject: Ref, found: Continuation<W>) -> bool {
        watcher.borrow_mut().open(rule, subject, self.nodes.iter().copied(), self.world);
        let site = watcher.borrow_mut().names.as_mut().map(|names| self.world.site(names, subject, rule.lhs.sort));
        let mut link = site.map(|site| Link { rule: rule.id, site, result: None, facts: Vec::new() });
        let holds = match &mut link {
            Some(link) => self.all_hold_told(watcher, rule, link),
            None => self.all_hold(&rule.guards),
        };
        if !holds {
            return watcher.borrow_mut().close(None, None, self.world);
        }
        if let Some(link) = &mut link {
            self.aside(|this| this.tell_result(watcher, rule, link));
        }
        let size = self.world.size();
        let is_final = found(self);
        if let Some((link, names)) = link.as_mut().zip(watcher.borrow_mut().names.as_mut()) {
            link.result = link.result.take().or_else(|| self.world.gained(names, subject, size));
        }
        let is_fruitful = watcher.borrow_mut().close(Some(is_final), link.clone(), self.world);
        if let Some(link) = link.filter(|_| !is_fruitful && watcher.borrow_mut().inquiry_into(rule.id).is_some()) {
            let fate = self.aside(|this| this.tell_barren(watcher, rule));
            watcher.borrow_mut().inquiry.iter_mut().for_each(|inquiry| inquiry.note(link.site.clone(), fate.clone()));
        }
        is_final
    }

    /// Like `all_hold`, but lists the guards that hold, and tells an inquiry of the one that does not.
    fn all_hold_told(&mut self, watcher: &Watcher, rule: &Rule, link: &mut Link) -> bool {
        let (is_asked, mut held) = (watcher.borrow_mut().inquiry_into(rule.id).is_some(), 0);
        let holds = self.each(&rule.guards, &mut |this, guard| {
            let holds = this.holds(guard);
            if !holds && is_asked {
                let why = this.aside(|this| this.tell_failed_guard(watcher, rule, guard));
                let fate = Fate::Guard { held, span: guard.span.clone(), why };
                watcher.borrow_mut().inquiry.iter_mut().for_each(|it| it.note(link.site.clone(), fate.clone()));
            } else if holds && held < MAX_FACTS {
                link.facts.push(this.aside(|this| this.tell_guard(watcher, rule, guard)));
            }
            held += 1;
            holds.then_some(())
        });
        holds.is_some()
    }

    /// Runs work that is only for the watcher, and so takes nothing from the budget.
    fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let steps = self.steps;
        let result = work(self);
        self.steps = steps;
        result
    }

    /// Matches a pattern, and notes it if it is the furthest to fail by itself.
    #[cold]
    #[inline(never)]
    pub(super) fn matches_traced(
        &mut self,
        pattern: &Term,
        subject: Ref,
        only: Option<Node>,
        then: Continuation<W>,
    ) -> bool {
        let Some(watcher) = self.world.budget().watcher.clone() else { return false };
        let inquire = |work: &mut dyn FnMut(&mut Inquiry)| watcher.borrow_mut().inquiry.iter_mut().for_each(work);
        let (mut depth, mut earlier, mut has_matched) = (0, None, false);
        let is_choice = pattern.form() == Some(Form::Either);
        inquire(&mut |inquiry| {
            depth = inquiry.path.len();
            earlier = inquiry.miss.clone().filter(|_| is_choice);
            inquiry.path.push(pattern.span.start);
        });
        let stopped = self.matches_here(pattern, subject, only, &mut |this| {
            // That one of two choices has failed is of no interest once the other has matched.
            if !std::mem::replace(&mut has_matched, true) && is_choice {
                inquire(&mut |inquiry| inquiry.miss = earlier.take());
            }
            then(this)
        });
        let bound = match pattern.kind {
            Kind::Var(slot) if let Bound::Ref(bound) = self.get(slot) => Some(bound),
            _ => None,
        };
        inquire(&mut |inquiry| {
            inquiry.path.truncate(if stopped { usize::MAX } else { depth });
            // Where both choices fail at once, it is the choice that fails.
            let reach = depth + usize::from(is_choice);
            let is_furthest = |miss: &Miss| miss.progress < reach + usize::from(is_choice);
            if !has_matched && inquiry.miss.as_ref().is_none_or(is_furthest) {
                let mut parts = inquiry.path[depth.saturating_sub(256)..depth].to_vec();
                parts.sort_unstable();
                parts.dedup();
                inquiry.miss =
                    Some(Miss { pattern: pattern.clone(), subject, bound, progress: reach, matched: parts.len() });
            }
        });
        stopped
    }
}
