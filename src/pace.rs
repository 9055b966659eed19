//! When the rounds on a function end.

use phisat_extract::{Cost, CostModel};

use crate::Options;
use crate::choose::Prices;
use crate::draft::{Draft, Stale};
use crate::ir::Cfg;
use crate::report::Stop;
use crate::rewrite::{Phase, Rules};

/// A round may start until those before it have been over the function once, and this many instructions more.
const ALLOWANCE: usize = 128;
/// A model of size has no noise to hide the small gains of late rounds, and gets this many times the work.
const PATIENCE: u32 = 8;
/// Rounds go on this long without a gain, for one change may only open the way for another.
const MAX_IDLE_ROUNDS: u32 = 2;
/// Idle rounds are counted only after this many, which spares most functions being priced.
const SURE_ROUNDS: u32 = 2;
/// A cost model's noise sets in at this many instructions, and grows up to this many.
const QUIET_LENGTH: usize = 16;
const NOISY_LENGTH: usize = 1024;
/// A round gains about a tenth of what the one before did. After a gain of less than this many times
/// the noise, the next would be lost in it.
const PROMISING: f32 = 5.0;
/// A round takes little time on a function that is shorter than this, so half that gain will do.
const SHORT_LENGTH: usize = 64;
/// A round that saves this share of the cost may have opened the way for anything, such as a table for a switch.
const UPHEAVAL: f32 = 0.3;

/// How far the cost of a function may be off after any change. A short one has registers to spare.
pub(crate) fn noise(model: &dyn CostModel, rules: &Rules, cost: Cost, instructions: usize) -> Cost {
    // Its few changes leave the loops, and most live ranges, as they are.
    if rules.phase() == Phase::Speed {
        return 0;
    }
    let doublings = (instructions.clamp(QUIET_LENGTH, NOISY_LENGTH) / QUIET_LENGTH).ilog2();
    (cost as f32 * model.noise() * doublings as f32) as Cost
}

/// How many times the usual work a function may take.
pub(crate) fn budget(options: &Options, model: &dyn CostModel) -> u32 {
    options.budget.saturating_mul(if model.prices_time() { 1 } else { PATIENCE })
}

pub(crate) struct Pace<'m> {
    pub rounds: u32,
    max_rounds: u32,
    model: &'m dyn CostModel,
    /// The instructions that rounds may still go over.
    allowance: usize,
    /// What a round has to gain for another to follow, if anything.
    least_gain: Cost,
    /// The last cost that was worked out, with the number of changes before it.
    priced: (Cost, Option<usize>),
    /// The least cost that a round has come to, and the rounds since then.
    least: Cost,
    idle_rounds: u32,
}

impl<'m> Pace<'m> {
    /// `before` is the cost of the input.
    pub fn new(draft: &Draft, options: &Options, model: &'m dyn CostModel, before: Cost) -> Pace<'m> {
        let instructions = draft.func.instruction_count();
        let noise = if draft.is_thrifty { noise(model, draft.rules, before, instructions) } else { 0 };
        let promising = (noise as f32 * PROMISING) as Cost / if instructions < SHORT_LENGTH { 2 } else { 1 };
        Pace {
            rounds: 0,
            max_rounds: options.max_rounds.min(if draft.rules.phase() == Phase::Last { 1 } else { u32::MAX }),
            model,
            allowance: (ALLOWANCE + instructions).saturating_mul(budget(options, model) as usize),
            least_gain: promising.min((before as f32 * UPHEAVAL) as Cost),
            priced: (before, None),
            least: before,
            idle_rounds: 0,
        }
    }

    /// The cost of the function as it is now.
    pub fn cost(&mut self, draft: &Draft) -> Cost {
        if self.priced.1 != Some(draft.changes) {
            self.priced = (Prices { model: self.model, draft }.total(), Some(draft.changes));
        }
        self.priced.0
    }

    /// Counts one more round, unless there is a reason to stop.
    pub fn advance(&mut self, draft: &Draft, cfg: &Cfg) -> Result<(), Stop> {
        if let Some(rule) = draft.budget.is_spent().then(|| draft.budget.hungriest()).flatten() {
            return Err(Stop::Budget { rule: draft.rules.info(rule).name.clone() });
        } else if !draft.is_stale(cfg, Stale::ROUND) {
            return Err(Stop::Saturated);
        } else if self.rounds == self.max_rounds || self.allowance == 0 {
            return Err(Stop::RoundLimit);
        } else if self.rounds > if self.least_gain > 0 { 0 } else { SURE_ROUNDS } {
            let (last, cost) = (self.priced.0, self.cost(draft));
            // Two offers may each seem to gain by undoing the other.
            let has_come_back = cost == self.least && last > cost;
            self.idle_rounds = if cost < self.least { 0 } else { self.idle_rounds + 1 };
            self.least = self.least.min(cost);
            if has_come_back
                || self.idle_rounds > MAX_IDLE_ROUNDS
                || self.least_gain > 0 && last - cost < self.least_gain
            {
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
