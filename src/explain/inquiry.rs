//! What becomes of one rule at each place where it is tried.

use std::ops::Range;

use phisat_extract::Cost;

use super::{Site, Step};
use crate::collections::IndexMap;
use crate::rewrite::{Ref, RuleId, Term};

/// How far a rule has come at one place.
#[derive(Clone, Debug)]
pub enum Fate {
    /// This part of its pattern does not match. `matched` others had.
    Mismatch { matched: usize, span: Range<usize>, why: String },
    /// The attempt ran out of steps.
    Exhausted,
    /// It was not tried, for equalities had made as many nodes of one instruction as they may.
    Skipped,
    /// This guard does not hold. `held` others did.
    Guard { held: usize, span: Range<usize>, why: Vec<String> },
    /// It fired, but nothing could be offered; if it has no result, perhaps because of this part.
    Barren { span: Option<Range<usize>>, why: String, has_result: bool },
    /// It fires there alone, but other rules change the place first, in these steps.
    Preempted { steps: Vec<usize> },
    /// Its offer was not chosen, but perhaps another for that place. The costs are those of the best function without it and with it.
    Lost { offer: String, winner: Option<String>, costs: Option<(Cost, Option<Cost>)> },
    /// It had a part in a change.
    Taken,
}

impl Fate {
    /// The greater, the nearer to the result.
    pub fn rank(&self) -> (u8, i64) {
        match *self {
            Fate::Mismatch { matched, .. } => (0, matched as i64),
            Fate::Exhausted => (1, 0),
            Fate::Guard { held, .. } => (2, held as i64),
            Fate::Skipped => (3, 0),
            Fate::Barren { has_result, .. } => (4, has_result.into()),
            Fate::Preempted { .. } => (5, 0),
            Fate::Lost { costs: Some((without, Some(with))), .. } => (6, without - with),
            Fate::Lost { .. } => (6, i64::MIN),
            Fate::Taken => (7, 0),
        }
    }

    /// Whether it has come to a result.
    pub fn has_fired(&self) -> bool {
        matches!(self, Fate::Barren { has_result: true, .. } | Fate::Lost { .. } | Fate::Taken)
    }
}

/// A part of a pattern that has failed by itself, and not by what follows it.
#[derive(Clone)]
pub struct Miss {
    pub pattern: Term,
    pub subject: Ref,
    /// What the pattern had to be, if it is a variable that was bound before.
    pub bound: Option<Ref>,
    /// How many parts had matched, with each turn of a repetition.
    pub progress: usize,
    /// How many different parts had.
    pub matched: usize,
}

pub struct Inquiry {
    pub rule: RuleId,
    /// The name that a place has to mention to be of interest.
    pub focus: Option<String>,
    /// The furthest that the rule has come at each place, by the text of that.
    pub fates: IndexMap<String, (Site, Fate)>,
    /// The parts of the pattern that have matched in the current attempt, by their starts.
    pub path: Vec<usize>,
    pub miss: Option<Miss>,
}

impl Inquiry {
    pub fn new(rule: RuleId, focus: Option<String>) -> Inquiry {
        Inquiry { rule, focus, fates: IndexMap::default(), path: Vec::new(), miss: None }
    }

    pub fn note(&mut self, site: Site, fate: Fate) {
        if site.mentions(self.focus.as_deref())
            && self.fates.get(&site.text).is_none_or(|(_, old)| old.rank() < fate.rank())
        {
            self.fates.insert(site.text.clone(), (site, fate));
        }
    }

    pub fn note_step(&mut self, step: &Step) {
        let rule = self.rule;
        for link in step.chain.iter().filter(|link| link.rule == rule) {
            self.note(link.site.clone(), Fate::Taken);
        }
    }
}
