//! When the rounds on a function end.

use phisat_extract::Cost;

use crate::Options;
use crate::draft::{Draft, Stale};
use crate::ir::Cfg;
use crate::report::Stop;

/// A round may start until those before it have been over the function once, and this many instructions more.
const ALLOWANCE: usize = 128;
/// Gains are looked for after this many rounds, which few functions reach.
const SURE_ROUNDS: u32 = 2;
/// Rounds then go on this long without a gain, for one change may only open the way for another.
const MAX_IDLE_ROUNDS: u32 = 2;

pub(crate) struct Pace {
    pub rounds: u32,
    max_rounds: u32,
    /// The instructions that rounds may still go over.
    allowance: usize,
    least_cost: Cost,
    idle_rounds: u32,
}

impl Pace {
    pub fn new(draft: &Draft, options: &Options) -> Pace {
        let allowance = (ALLOWANCE + draft.func.instruction_count()).saturating_mul(options.budget as usize);
        Pace { rounds: 0, max_rounds: options.max_rounds, allowance, least_cost: Cost::MAX, idle_rounds: 0 }
    }

    /// Counts one more round, unless there is a reason to stop.
    pub fn advance(&mut self, draft: &Draft, cfg: &Cfg, cost: impl FnOnce() -> Cost) -> Result<(), Stop> {
        if let Some(rule) = draft.budget.is_spent().then(|| draft.budget.hungriest()).flatten() {
            return Err(Stop::Budget { rule: draft.rules.info(rule).name.clone() });
        } else if !draft.is_stale(cfg, Stale::ROUND) {
            return Err(Stop::Saturated);
        } else if self.rounds == self.max_rounds || self.allowance == 0 {
            return Err(Stop::RoundLimit);
        } else if self.rounds > SURE_ROUNDS {
            let cost = cost();
            self.idle_rounds = if cost < self.least_cost { 0 } else { self.idle_rounds + 1 };
            self.least_cost = self.least_cost.min(cost);
            if self.idle_rounds > MAX_IDLE_ROUNDS {
                return Err(Stop::NoGain);
            }
        }
        // An instruction of a block that is not stale is only counted and priced, which takes a quarter of the time.
        let weight = |block| if draft.stale[block].contains(Stale::ROUND) { 4 } else { 1 };
        let work: usize = cfg.rpo().iter().map(|&block| draft.func[block].insts.len() * weight(block)).sum();
        self.allowance = self.allowance.saturating_sub(work / 4);
        self.rounds += 1;
        Ok(())
    }
}
