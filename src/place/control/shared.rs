//! One copy of a block for all the edges that leave it the same way.

use smallvec::smallvec;

use super::{NewEdge, Passage, Redefinitions};
use crate::collections::HashMap;
use crate::ir::{Args, Block, Edge, Opcode, ValueData};
use crate::place::{Place, Scene};

impl Scene<'_, '_> {
    /// An edge into the one copy of its target that leaves by `onward`.
    pub(super) fn share(&mut self, edge: Edge, onward: Edge) -> Option<Edge> {
        let block = self.func()[edge].to;
        if self.func()[onward].from != block
            || self.func()[edge].from != self.origin()
            || !self.builder.frames.is_empty()
        {
            return None;
        }
        if !self.builder.shared.contains_key(&onward) {
            self.builder.shared.insert(onward, None);
            let copy = self.copy_for_all(edge, onward);
            self.builder.frames.clear();
            self.builder.shared.insert(onward, copy);
        }
        let (host, redefinitions) = self.builder.shared[&onward].clone()?;
        let flow = self.draft.flow[edge];
        self.builder.passages.push(Passage { block, edge, flow, host: Some(host), shared: Some(host), redefinitions });
        let inputs = self.func().phis(block).iter().map(|&phi| self.func().input(phi, edge)).collect();
        Some(self.new_edge(host, NewEdge { inputs, origins: smallvec![(edge, flow)] }))
    }

    /// Builds a copy that assumes nothing of the edge it is entered by, and has its own phis.
    fn copy_for_all(&mut self, edge: Edge, onward: Edge) -> Option<(Block, Redefinitions)> {
        let block = self.func()[edge].to;
        let place = Place { edge: None, ..self.new_host(None) };
        let host = place.host?;
        let outer = (std::mem::replace(&mut self.place, place), std::mem::replace(&mut self.nesting, u32::MAX));
        let unexplored = self.unexplored.len();
        let mut build = || {
            let mut copies = HashMap::default();
            for phi in self.func().phis(block).to_vec() {
                let copy = self.append(ValueData { args: Args::new(), ..self.func()[phi].clone() })?;
                self.draft.func[host].insts.push(copy);
                copies.insert(phi, copy);
            }
            self.enter(edge, false, copies)?;
            let next = self.follow(onward)?;
            let exit = self.new_exit(Opcode::Jump.into(), Args::new(), smallvec![next])?;
            self.leave(&[onward])?;
            Some(exit)
        };
        let exit = build();
        (self.place, self.nesting) = outer;
        self.unexplored.truncate(unexplored);
        self.builder.effects.clear();
        let exit = exit?;
        self.set_flows(&exit.edges, 0.0);
        self.draft.func[host].name = self.copy_name(block);
        self.shared_blocks.insert(host, exit);
        Some((host, self.builder.passages.pop()?.redefinitions))
    }
}
