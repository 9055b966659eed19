//! Why a rule does not show in the result.

use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::ops::Range;

use super::story::Run;
use super::{Fate, Inquiry, Item, Site, Step};
use crate::collections::HashSet;
use crate::ir::Function;
use crate::phases::has_loop;
use crate::rewrite::vocabulary::spelling;
use crate::rewrite::{Form, Kind, RuleId, Sort, Term};
use crate::{Error, Optimizer, Phase, Report, RuleInfo, Rules, Stop};

/// This many places are shown in full.
const MAX_SHOWN: usize = 3;

const ONLY_FOR_SIZE: &str = "Its `:when` asks for a cost model with extras, such as `size` for a known target.";
const ONLY_FOR_SPEED: &str = "Its `:when` asks for a cost model that prices time, such as `speed`.";
const ONLY_IN_LOOPS: &str = "Its `:when` asks for a function with a loop.";
const DROPPED: &str = "It is taken if every pass runs and is kept, but its pass is left out or gains too little.";

/// What became of one rule in one function. It prints as text for people.
pub struct RuleExplanation {
    function: String,
    rules: Rules,
    id: RuleId,
    run: Run,
    /// The places where it was tried and not taken, the nearest miss first.
    misses: Vec<(Site, Fate)>,
    /// The value or block that was asked about.
    focus: Option<String>,
    /// Why it has no part in the result, wherever it matches.
    absence: Option<&'static str>,
}

impl Optimizer {
    /// Optimizes a function, and tells where a rule shows in the result and why it does not elsewhere.
    /// With `at`, the name of a value or a block, only the places that mention that are looked at.
    ///
    /// # Panics
    /// If the optimizer has no rule of that name.
    pub fn explain_rule(&self, func: &Function, rule: &RuleInfo, at: Option<&str>) -> Result<RuleExplanation, Error> {
        let focus = at.map(|name| format!("%{}", name.strip_prefix('%').unwrap_or(name)));
        let (options, rules) = (&self.options, self.options.rules.clone());
        let id = rules.id(&rule.name).expect("the rule is one of the optimizer's");
        // An inquiry tries more than the optimizer would, so the facts of the result come from a run without one.
        let run = Run::new(options, rules.clone(), func)?;
        let inquire = |rules: &Rules, id| {
            let inquiry = Run::at_any_cost(options, rules.unscreened(id), func, Some(Inquiry::new(id, focus.clone())))?
                .watch
                .inquiry;
            Ok(inquiry.map(|inquiry| inquiry.fates).unwrap_or_default())
        };
        let mut fates = inquire(&rules, id)?;
        let has_fired: HashSet<_> =
            fates.values().filter(|(_, fate)| fate.has_fired()).map(|(site, _)| site.item).collect();
        // Where blocks have merged, the same place has another name, so this is only for a rule that got nowhere.
        let is_stuck = fates.values().all(|(_, fate)| !matches!(fate, Fate::Taken | Fate::Lost { .. }));
        for (text, (site, fate)) in inquire(&rules.filter(|other| other.name == rule.name), RuleId(0))? {
            if !fate.has_fired() {
                fates.entry(text).or_insert((site, fate));
            } else if is_stuck && !has_fired.contains(&site.item) {
                let steps = earlier_steps(func, &run.watch.steps, &site, id);
                fates.extend((!steps.is_empty()).then_some((text, (site, Fate::Preempted { steps }))));
            }
        }
        let is_dropped = fates.values().any(|(_, fate)| matches!(fate, Fate::Taken))
            && !run.watch.steps.iter().any(|step| step.uses(id));
        let absence = match rule.phase {
            Phase::Speed if !rule.phase.suits(options.cost.model(func)) => Some(ONLY_FOR_SPEED),
            phase if !phase.suits(options.cost.model(func)) => Some(ONLY_FOR_SIZE),
            Phase::Speed if !has_loop(func) => Some(ONLY_IN_LOOPS),
            _ => is_dropped.then_some(DROPPED),
        };
        let mut misses: Vec<_> = fates.into_values().filter(|(_, fate)| !matches!(fate, Fate::Taken)).collect();
        misses.sort_by_key(|(site, fate)| Reverse((fate.rank().0, site.item.is_some(), fate.rank().1)));
        Ok(RuleExplanation { function: func.name.to_string(), rules, id, run, misses, focus, absence })
    }
}

/// The steps of other rules that change a place, or else one of its operands.
fn earlier_steps(func: &Function, steps: &[Step], site: &Site, rule: RuleId) -> Vec<usize> {
    let changing = |items: &[Item]| -> Vec<usize> {
        let fits = |step: &Step| step.items.iter().any(|it| items.contains(it)) && !step.uses(rule);
        (0..steps.len()).filter(|&index| fits(&steps[index])).take(MAX_SHOWN).collect()
    };
    let mut nearby = Vec::new();
    match site.item {
        Some(Item::Value(inst)) if let Some(data) = func.values.get(inst) => {
            nearby.extend(data.args.iter().map(|&arg| Item::Value(arg)));
            nearby.extend([Item::Block(data.block), Item::Phis(data.block)]);
        }
        Some(Item::Exit(block)) if let Some(data) = func.blocks.get(block) => {
            nearby.extend(data.exits.iter().map(|&edge| Item::Block(func[edge].to)).chain([Item::Block(block)]));
            nearby.extend(func[func.terminator(block)].args.iter().map(|&arg| Item::Value(arg)));
        }
        _ => {}
    }
    Some(changing(site.item.as_slice())).filter(|steps| !steps.is_empty()).unwrap_or_else(|| changing(&nearby))
}

impl Step {
    fn uses(&self, rule: RuleId) -> bool {
        self.chain.iter().any(|link| link.rule == rule)
    }
}

impl RuleExplanation {
    fn steps(&self) -> Vec<&Step> {
        let is_asked = |step: &&Step| {
            step.chain.iter().any(|link| link.rule == self.id && link.site.mentions(self.focus.as_deref()))
        };
        self.run.watch.steps.iter().filter(is_asked).collect()
    }

    /// Writes the line of the rule that holds a part of it, with carets below that.
    fn point(&self, f: &mut fmt::Formatter<'_>, span: &Range<usize>) -> fmt::Result {
        let RuleInfo { text, offset, .. } = self.rules.info(self.id);
        let (before, rest) = text.split_at(span.start - offset);
        let (before, rest) = (before.rsplit('\n').next().unwrap_or(""), rest.lines().next().unwrap_or(""));
        let width = rest[..span.len().min(rest.len())].chars().count();
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        writeln!(f, "    {before}{rest}\n    {indent}{}", "^".repeat(width))
    }

    fn tell(&self, f: &mut fmt::Formatter<'_>, site: &Site, fate: &Fate) -> fmt::Result {
        write!(f, "\nAt {}, ", site.text)?;
        match fate {
            Fate::Mismatch { span, why, .. } => {
                writeln!(f, "a part of the pattern does not match:")?;
                self.point(f, span)?;
                writeln!(f, "  {why}")
            }
            Fate::Exhausted => {
                writeln!(f, "the budget of one attempt ran out: the pattern has too many ways to match.")
            }
            Fate::Skipped => writeln!(f, "the budget of new nodes for one instruction ran out before it was tried."),
            Fate::Guard { span, why, .. } => {
                writeln!(f, "the pattern matches, but a guard does not hold:")?;
                self.point(f, span)?;
                why.iter()
                    .enumerate()
                    .try_for_each(|(index, line)| writeln!(f, "{:1$}{line}", "", 2 + 2 * index.min(1)))
            }
            Fate::Barren { span, why, .. } => {
                writeln!(f, "it fired, but to no effect:")?;
                span.iter().try_for_each(|span| self.point(f, span))?;
                writeln!(f, "  {why}")
            }
            Fate::Preempted { steps } => {
                writeln!(f, "it would fire alone, but another rule comes first:")?;
                let text: String =
                    steps.iter().map(|&it| self.run.watch.steps[it].display(&self.rules).to_string()).collect();
                text.lines().try_for_each(|line| writeln!(f, "  {line}"))
            }
            Fate::Lost { offer, winner, costs } => {
                writeln!(f, "it fired and lost:\n  offered: {offer}")?;
                winner.iter().try_for_each(|winner| writeln!(f, "  chosen: {winner}"))?;
                // The last digit only breaks ties.
                match costs.map(|(without, with)| (rounded(without), with.map(rounded))) {
                    Some((without, Some(with))) => {
                        let remark = match with.total_cmp(&without) {
                            Ordering::Less => "; the extractor has missed that gain",
                            Ordering::Equal => "; an offer has to gain",
                            Ordering::Greater => "",
                        };
                        writeln!(f, "  cost {with} with it, {without} without{remark}")
                    }
                    Some((_, None)) => {
                        writeln!(f, "  no choice can hold it: it is part of a result that cannot be used")
                    }
                    None => Ok(()),
                }
            }
            Fate::Taken => writeln!(f, "it was taken."),
        }
    }

    fn tell_untried(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(rule) = self.rules.instances(self.id).next() else { return Ok(()) };
        match &self.focus {
            Some(name) => writeln!(f, "\nIt was not tried at any place that mentions {name}."),
            None => {
                writeln!(f, "\nIt was never tried, for it met no {}:", occasion(&rule.lhs))?;
                self.point(f, &rule.lhs.core().span)
            }
        }
    }
}

fn rounded(cost: phisat_extract::Cost) -> f64 {
    (cost as f64 / 10.0).floor() / 100.0
}

/// What a rule has to meet in order to be tried.
fn occasion(pattern: &Term) -> String {
    match (pattern.form(), &pattern.kind) {
        (Some(Form::Use | Form::Handed), _) => "such operand of which a branch has told something".to_owned(),
        (Some(Form::Into), _) => format!("edge into a block that ends in a {}", occasion(&pattern.args[1])),
        (Some(Form::As | Form::Do | Form::Last), _) => occasion(&pattern.args[1]),
        (_, &Kind::Op(op, _)) => format!("`{}`", spelling(op)),
        _ if pattern.sort == Sort::Exit => "terminator of that kind".to_owned(),
        _ => "instruction of that kind".to_owned(),
    }
}

fn kind(fate: &Fate) -> &'static str {
    match fate {
        Fate::Mismatch { .. } => "the pattern does not match",
        Fate::Exhausted | Fate::Skipped => "a budget ran out",
        Fate::Guard { .. } => "a guard does not hold",
        Fate::Barren { .. } => "it fired to no effect",
        Fate::Preempted { .. } => "another rule comes first",
        Fate::Lost { .. } | Fate::Taken => "it lost",
    }
}

impl fmt::Display for RuleExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rule, function, steps) = (self.rules.info(self.id), &self.function, self.steps());
        let shows = if steps.is_empty() || !self.run.gains() { "does not show" } else { "shows" };
        let place = self.focus.as_ref().map(|name| format!(" at {name}")).unwrap_or_default();
        writeln!(
            f,
            "rule `{}` ({}:{}) {shows} in the result of @{function}{place}",
            rule.name,
            rule.file.display(),
            rule.line
        )?;
        let Report { stop, rounds, .. } = &self.run.report;
        match (stop, self.run.stays()) {
            (Stop::Skipped, Some(why)) => return writeln!(f, "\nThe function is left alone: {why}."),
            (_, Some(why)) if !steps.is_empty() => {
                writeln!(f, "\nIt was taken, but the function stays as it is: {why}.")?
            }
            _ => {}
        }
        if let Some(why) = self.absence {
            return writeln!(f, "\n{why}");
        }
        match stop {
            Stop::Budget { rule } => {
                writeln!(
                    f,
                    "\nThe function's budget ran out in round {rounds}, mostly by rule `{rule}`. No rule was tried after that."
                )?;
            }
            Stop::RoundLimit => {
                writeln!(f, "\nThe budget of rounds ran out after {rounds}, while rules were still making changes.")?
            }
            _ => {}
        }
        steps.iter().take(MAX_SHOWN).try_for_each(|step| write!(f, "\n{}", step.display(&self.rules)))?;
        if steps.len() > MAX_SHOWN {
            writeln!(f, "\nIt has a part in {} more changes.", steps.len() - MAX_SHOWN)?;
        }
        let misses = &self.misses;
        if misses.is_empty() && steps.is_empty() && !matches!(stop, Stop::Budget { .. }) {
            return self.tell_untried(f);
        }
        // Beside a nearer miss, or where the rule does its work, one mismatch says enough.
        let is_telling = |position: usize| position == 0 || !matches!(misses[position].1, Fate::Mismatch { .. });
        let (shown, rest) = misses.split_at((0..misses.len().min(MAX_SHOWN)).take_while(|&it| is_telling(it)).count());
        shown.iter().try_for_each(|(site, fate)| self.tell(f, site, fate))?;
        let mut opening = "\nAt";
        for run in rest.chunk_by(|a, b| kind(&a.1) == kind(&b.1)) {
            let places = if run.len() == 1 { "place" } else { "places" };
            writeln!(f, "{} {} more {places} {}.", std::mem::replace(&mut opening, "At"), run.len(), kind(&run[0].1))?;
        }
        Ok(())
    }
}
