//! Leaving a local optimum, for problems where no input program gives a good start.

use fastrand::Rng;

use super::Search;

/// The most switches in one leap.
const LEAP: usize = 4;

impl Search<'_> {
    /// Leaps and descends again, over and over, and takes back what ends up worse. It gives up after
    /// as many fruitless leaps in a row as there are nodes to leap to.
    pub(super) fn wander(&mut self) {
        let mut rng = Rng::with_seed(0);
        let mut fruitless = 0;
        while self.has_budget() {
            let live = self.open.iter().filter(|&&class| self.state.is_live(class));
            let targets: Vec<_> = live.flat_map(|&class| self.index.nodes(class)).copied().collect();
            if fruitless >= targets.len() {
                return;
            }
            self.state.log.clear();
            let before = self.score();
            // Keeping a shared class out for a while gives its replacements time to find other users.
            let banned = rng.choice(self.eviction_candidates()).filter(|_| rng.bool());
            if let Some(class) = banned {
                self.evicting.push(class);
            } else {
                (0..rng.usize(1..=LEAP)).for_each(|_| _ = self.state.switch(targets[rng.usize(..targets.len())]));
            }
            rng.shuffle(&mut self.open);
            self.descend();
            if self.evicting.pop().is_some() {
                self.descend();
            }
            fruitless = if self.score() < before { 0 } else { fruitless + 1 };
            if self.score() > before {
                self.state.undo(0);
            }
        }
    }
}
