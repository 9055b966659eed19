//! The loops of a function, with blocks named by their ranks.

use crate::ir::{Cfg, Edge, Function};

/// The end of a list, or the loop around all loops.
pub(super) const NONE: u32 = u32::MAX;

/// One label of a terminator.
pub(super) struct Link {
    pub edge: Edge,
    pub from: u32,
    /// Its target, or the header of the outermost loop that it enters.
    to: u32,
    /// The innermost loop of `from`, if the link leaves that loop.
    pub leaves: Option<u32>,
    /// The probability that `from` takes it.
    pub chance: f64,
    /// The next link in the same list of `to`.
    next: u32,
}

/// A block, which also stands for the loop that it heads, if any.
#[derive(Clone, Copy)]
pub(super) struct Region {
    /// The header of the loop around it.
    pub parent: u32,
    /// The list of links that enter it.
    pub entries: u32,
    /// The list of links that repeat its loop.
    pub repeats: u32,
    /// An ancestor, for finding the outermost loop so far.
    shortcut: u32,
}

/// A reducible picture of a function: side entries of a loop are moved to its header.
pub(super) struct Nest {
    pub regions: Vec<Region>,
    /// The links of one block stand together, in the order of its `exits`.
    pub links: Vec<Link>,
}

impl Nest {
    pub fn new(func: &Function, cfg: &Cfg) -> Nest {
        let regions = vec![Region { parent: NONE, entries: NONE, repeats: NONE, shortcut: NONE }; cfg.rpo().len()];
        let mut nest = Nest { links: Vec::with_capacity(2 * regions.len()), regions };
        let mut lists = Vec::new();
        // In postorder, the loops that are complete when a block is reached are just those without it.
        for (from, &block) in (0..cfg.rpo().len() as u32).zip(cfg.rpo()).rev() {
            for &edge in &func[block].exits {
                let to = nest.outermost(cfg.rank(func[edge].to));
                let region = &mut nest.regions[to as usize];
                let list = if to <= from { &mut region.repeats } else { &mut region.entries };
                let next = std::mem::replace(list, nest.links.len() as u32);
                nest.links.push(Link { edge, from, to, leaves: None, chance: 1.0, next });
            }
            if cfg.is_header(block) {
                nest.close_loop(from, &mut lists);
            }
        }
        for link in &mut nest.links {
            let source = nest.regions[link.from as usize];
            let own = if source.repeats == NONE { source.parent } else { link.from };
            let within = if link.to <= link.from { link.to } else { nest.regions[link.to as usize].parent };
            link.leaves = (within != own).then_some(own);
        }
        nest
    }

    /// The links of a list of a [`Region`].
    pub fn list(&self, first: u32) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.links.get(first as usize), |link| self.links.get(link.next as usize))
    }

    /// Gathers the regions that lead to a link that repeats `header`.
    fn close_loop(&mut self, header: u32, lists: &mut Vec<u32>) {
        lists.push(self.regions[header as usize].repeats);
        while let Some(first) = lists.pop() {
            let Some(&Link { from, next, .. }) = self.links.get(first as usize) else { continue };
            lists.push(next);
            let member = self.outermost(from);
            if member != header {
                let region = &mut self.regions[member as usize];
                (region.parent, region.shortcut) = (header, header);
                lists.push(region.entries);
            }
        }
    }

    fn outermost(&mut self, mut region: u32) -> u32 {
        loop {
            let above = self.regions[region as usize].shortcut;
            match self.regions.get(above as usize).map(|above| above.shortcut) {
                None => return region,
                Some(NONE) => return above,
                Some(further) => {
                    self.regions[region as usize].shortcut = further;
                    region = further;
                }
            }
        }
    }
}
