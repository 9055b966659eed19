//! Solves the flow equations of a loop nest from the inside out, visiting each link once.

use super::nest::{Link, NONE, Nest};
use super::{Frequencies, TRIPS};

/// The least chance of leaving a loop that has an exit, which keeps all quotients finite.
const LEAST_EXIT: f64 = 1e-12;

/// The flow through a region.
#[derive(Clone, Copy)]
struct Flow {
    /// How often it is entered for each run of the header of the loop around it.
    entries: f64,
    /// How often its first block runs for each entry.
    trips: f64,
    /// A solved loop around it, and how often it is entered for each entry of that loop.
    within: (u32, f64),
    /// The number of links out of it that have not been followed, and the chance of taking one.
    open: (u32, f64),
    /// The regions of its loop, as a linked list by ascending rank.
    first_member: u32,
    next_member: u32,
}

/// How often each block runs, by rank.
pub(super) fn runs(nest: &Nest) -> Vec<f32> {
    let start =
        Flow { entries: 1.0, trips: 1.0, within: (NONE, 1.0), open: (0, 1.0), first_member: NONE, next_member: NONE };
    let mut solver = Solver { nest, flows: vec![start; nest.regions.len()] };
    for link in &nest.links {
        solver.flows[link.from as usize].open.0 += 1;
    }
    for (rank, region) in nest.regions.iter().enumerate().rev() {
        if region.repeats != NONE {
            solver.solve_loop(rank as u32);
        }
        if let Some(parent) = solver.flows.get_mut(region.parent as usize) {
            solver.flows[rank].next_member = std::mem::replace(&mut parent.first_member, rank as u32);
        }
    }
    let mut runs: Vec<f32> = Vec::with_capacity(nest.regions.len());
    for (rank, region) in nest.regions.iter().enumerate() {
        if region.parent == NONE && rank != 0 {
            solver.flows[rank].entries = solver.follow_all(region.entries);
        }
        let outer = runs.get(region.parent as usize).map_or(1.0, |&runs| f64::from(runs));
        let Flow { entries, trips, .. } = solver.flows[rank];
        runs.push(((outer * entries * trips) as f32).min(Frequencies::MAX));
    }
    runs
}

struct Solver<'a> {
    nest: &'a Nest,
    flows: Vec<Flow>,
}

impl Solver<'_> {
    fn solve_loop(&mut self, header: u32) {
        let first = self.flows[header as usize].first_member;
        let mut member = first;
        while let Some(region) = self.nest.regions.get(member as usize) {
            self.flows[member as usize].entries = self.follow_all(region.entries);
            member = self.flows[member as usize].next_member;
        }
        self.follow_all(self.nest.regions[header as usize].repeats);

        // Adding up what leaves is stable; one minus what repeats would lose a digit at every level.
        let leaving = |flow: &Flow| if flow.open.0 == 0 { 0.0 } else { flow.entries * flow.open.1.max(0.0) };
        let own = &self.flows[header as usize];
        let (mut exits, mut chance) = (own.open.0, leaving(own));
        member = first;
        while let Some(flow) = self.flows.get(member as usize) {
            (exits, chance, member) = (exits + flow.open.0, chance + leaving(flow), flow.next_member);
        }
        let trips = if exits == 0 { TRIPS } else { 1.0 / chance.clamp(LEAST_EXIT, 1.0) };
        let own = &mut self.flows[header as usize];
        (own.trips, own.open) = (trips, (exits, 1.0));
        member = first;
        while let Some(flow) = self.flows.get_mut(member as usize) {
            (flow.within, member) = ((header, flow.entries * trips), flow.next_member);
        }
    }

    /// How often the links of a list are taken for each run of the header of the loop being solved.
    fn follow_all(&mut self, list: u32) -> f64 {
        self.nest.list(list).map(|link| self.follow(link)).sum()
    }

    fn follow(&mut self, link: &Link) -> f64 {
        let mut region = link.from as usize;
        let mut share = self.flows[region].trips * link.chance;
        while let (above, factor) = self.flows[region].within
            && above != NONE
        {
            // Path halving keeps exits from deep inside a nest cheap.
            let (further, outer_factor) = self.flows[above as usize].within;
            if further != NONE {
                self.flows[region].within = (further, factor * outer_factor);
            }
            share *= self.flows[region].within.1;
            region = self.flows[region].within.0 as usize;
        }
        let share = share.min(1.0);
        let source = &mut self.flows[region];
        source.open = (source.open.0 - 1, source.open.1 - share);
        source.entries * share
    }
}
