//! Estimates of how often blocks and edges run.

mod flow;
mod nest;
#[cfg(test)]
mod tests;

use cranelift_entity::EntityRef;
use nest::{Link, Nest};

use super::{Block, Cfg, Edge, Function, Opcode};

/// How often a loop runs if nothing says otherwise.
const TRIPS: f64 = 8.0;
/// The weight of an edge that unwinds or can only end in `unreachable`, where others have 1.
const COLD: f64 = 1.0 / 2048.0;

/// How often each block and edge runs in one call, from branch weights or else from static guesses.
///
/// What enters a block leaves it, up to [`Frequencies::MAX`]. An irreducible loop is treated as if
/// all its entries led to one of its blocks, so there this holds only for the loop as a whole.
#[derive(Clone, Debug)]
pub struct Frequencies {
    blocks: Vec<f32>,
    edges: Vec<f32>,
}

impl Frequencies {
    /// No frequency is greater than this.
    pub const MAX: f32 = 1e6;

    /// Estimates the frequencies of a function, in near-linear time.
    pub fn new(func: &Function, cfg: &Cfg) -> Frequencies {
        let mut nest = Nest::new(func, cfg);
        guess_chances(func, cfg, &mut nest);
        let runs = flow::runs(&nest);
        let mut frequencies = Frequencies { blocks: vec![0.0; func.blocks.len()], edges: vec![0.0; func.edges.len()] };
        for (block, &runs) in cfg.rpo().iter().zip(&runs) {
            frequencies.blocks[block.index()] = runs;
        }
        for link in &nest.links {
            frequencies.edges[link.edge.index()] += runs[link.from as usize] * link.chance as f32;
        }
        frequencies
    }

    /// How often a block runs: 1 for the entry, 0 if it is unreachable or newer than the estimate.
    #[inline]
    pub fn block(&self, block: Block) -> f32 {
        self.blocks.get(block.index()).copied().unwrap_or(0.0)
    }

    /// How often an edge is taken, for all its labels together; 0 if it is newer than the estimate.
    #[inline]
    pub fn edge(&self, edge: Edge) -> f32 {
        self.edges.get(edge.index()).copied().unwrap_or(0.0)
    }
}

/// Sets the `chance` of every link.
fn guess_chances(func: &Function, cfg: &Cfg, nest: &mut Nest) {
    let target = |link: &Link| cfg.rank(func[link.edge].to) as usize;
    let mut cold = vec![false; cfg.rpo().len()];
    let mut has_warm_exit = vec![false; cfg.rpo().len()];
    for (rank, &block) in cfg.rpo().iter().enumerate().rev() {
        let exits = &func[block].exits;
        cold[rank] = func.code(func.terminator(block)) == Opcode::Unreachable
            || func.pad(block).is_some()
            || !exits.is_empty() && exits.iter().all(|&edge| cold[cfg.rank(func[edge].to) as usize]);
    }
    for link in &nest.links {
        if let Some(header) = link.leaves {
            has_warm_exit[header as usize] |= !cold[target(link)];
        }
    }
    for links in nest.links.chunk_by_mut(|a, b| a.from == b.from) {
        let weights = &func[cfg.rpo()[links[0].from as usize]].weights;
        if weights.len() == links.len() {
            for (link, &weight) in links.iter_mut().zip(weights) {
                link.chance = f64::from(weight).max(COLD);
            }
        } else if links.len() > 1 {
            // The only way out of a loop is no rarer for ending in a call of `exit`.
            let is_cold = |link: &Link| {
                let unwinds = || func.pad(func[link.edge].to).is_some();
                cold[target(link)] && (link.leaves.is_none_or(|header| has_warm_exit[header as usize]) || unwinds())
            };
            let count = |leaves| links.iter().filter(|link| !is_cold(link) && link.leaves.is_some() == leaves).count();
            let (staying, leaving) = (count(false) as f64, count(true) as f64);
            let exit = if staying == 0.0 { 1.0 } else { staying / leaving / (TRIPS - 1.0) };
            for link in links.iter_mut() {
                link.chance = if is_cold(link) { COLD } else { link.leaves.map_or(1.0, |_| exit) };
            }
        }
        let total: f64 = links.iter().map(|link| link.chance).sum();
        links.iter_mut().for_each(|link| link.chance /= total);
    }
}
