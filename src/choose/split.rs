//! The node for splitting a loop's header, which is priced as a whole and taken alone.

use phisat_extract::{Claim, Cost, Node, Operation};

use super::{ASPECTS, Formulation, INERTIA};
use crate::collections::HashSet;
use crate::ir::{Block, Opcode, Value};
use crate::place::{Change, Split};

impl Formulation<'_, '_, '_> {
    /// This comes after all other offers, whose claims it looks at.
    pub(super) fn add_split(&mut self, offer: usize, split: &Split) {
        let (scene, func) = (self.scene, self.func());
        let Some(state) = scene.entry_state(split.header) else { return };
        let class = self.value_class(state);
        self.problem.roots.push(class);
        self.problem.add_node(class, 0, []);
        let node = self.problem.add_node(class, self.change_in_cost(split) + INERTIA, []);
        // The loops will have other headers, of which the other offers in them know nothing.
        let sources = split.entries.iter().map(|entry| func[entry.0].from);
        let targets = split.copies.iter().flat_map(|copy| &copy.exits).map(|exit| func[exit.0].to);
        let involved: HashSet<Block> = split.copies.iter().map(|copy| copy.of).chain(sources).chain(targets).collect();
        let is_near = |block: Block| scene.cfg.dominates(split.header, block) || involved.contains(&block);
        let is_offered_near = |offer: usize| match &scene.offers[offer].change {
            Change::Control(reroute) => is_near(reroute.origin(func)),
            Change::Split(_) => true,
            change => change.replacements().iter().any(|pair| is_near(scene.home(pair.0))),
        };
        let claimants = self.problem.claims.iter().filter(|claim| {
            let block = Block::from_u32(claim.resource / ASPECTS);
            is_near(block) && self.block_nodes[block].expand() != Some(claim.node)
        });
        let offered = self.offered.iter().filter(|offered| is_offered_near(offered.1)).map(|offered| offered.0);
        let rivals: Vec<Node> = claimants.map(|claim| claim.node).chain(offered).collect();
        let resource = split.header.as_u32() * ASPECTS + ASPECTS - 1;
        self.problem.claims.extend(rivals.into_iter().map(|node| Claim { node, resource, purpose: 0 }));
        self.problem.claims.push(Claim { node, resource, purpose: 1 });
        self.offered.push((node, offer));
    }

    fn change_in_cost(&self, split: &Split) -> Cost {
        let (func, prices) = (self.func(), self.prices);
        let saved = split.vacated.iter().flat_map(|&block| &func[block].insts).map(|&inst| prices.in_place(inst));
        let added = split.copies.iter().map(|copy| {
            // Tidying joins a decided copy to what follows it, and the phi that told the way goes.
            let is_work = |&&inst: &&Value| func.code(inst) != Opcode::Phi && inst != func.terminator(copy.of);
            let work = func[copy.of].insts.iter().filter(is_work).map(|&inst| prices.instruction(inst).at(copy.runs));
            let exit = if copy.is_decided { 0 } else { prices.instruction(func.terminator(copy.of)).at(copy.runs) };
            let phis = func.phis(copy.of).len().saturating_sub(1) as Cost * prices.plain(Operation::Phi).at(copy.runs);
            work.sum::<Cost>() + exit + phis
        });
        added.sum::<Cost>() - saved.sum::<Cost>()
    }
}
