//! What has become of the values and blocks of a function.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::collections::HashMap;
use crate::ir::{self, Block, Edge, Effects, Function, Traits, Value};
use crate::place::{NewEdge, Reroute, Root};
use crate::trail::Trail;
use crate::{Error, Optimizer, Report};

/// A map from the values and blocks of a function to those of its result.
///
/// The result keeps the numbers of whatever stays, and never gives an old number to something new.
#[derive(Clone, Debug)]
pub struct Mapping {
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, Vec<Block>>,
}

impl Mapping {
    /// The constant, parameter or instruction of the result that yields what `old` did.
    ///
    /// There is none if the result does without it, if some paths now go through a copy of its block
    /// and others do not, or if `old` has no result. Where `old` was poison, the new value may be anything.
    pub fn value(&self, old: Value) -> Option<Value> {
        self.values[old].expand()
    }

    /// The blocks of the result that do the work of `old`, in the order of the layout: itself, the one
    /// that it has been joined to, its copies. There are none if it never runs or has nothing left to do.
    pub fn blocks(&self, old: Block) -> &[Block] {
        &self.blocks[old]
    }
}

/// How blocks have been joined and copied so far.
#[derive(Clone, Default)]
pub(crate) struct Lineage {
    /// The blocks of the input whose work each block does.
    parts: SecondaryMap<Block, Vec<Block>>,
    /// The instructions that some paths have been led around. What they come to holds only on the others.
    is_bypassed: SecondaryMap<Value, bool>,
}

impl Lineage {
    pub fn new(func: &Function) -> Lineage {
        let mut lineage = Lineage::default();
        func.layout.iter().for_each(|&block| lineage.parts[block] = vec![block]);
        lineage
    }

    /// Notes a change to the CFG that is about to be made.
    pub fn note(&mut self, func: &Function, reroute: &Reroute, new_edges: &HashMap<Edge, NewEdge>) {
        let (origin, edges) = match &reroute.root {
            Root::Splice(edge) => return self.join(func[*edge].from, func[*edge].to),
            Root::Edge(old, new) => (func[*old].from, std::slice::from_ref(new)),
            Root::Exit(block, exit) => (*block, &exit.edges[..]),
        };
        let mut copies: Vec<_> =
            reroute.passages.iter().map(|passage| (passage.block, passage.host.unwrap_or(origin))).collect();
        // An edge may also have been turned to a twin of its target.
        for &new in edges {
            let old = new_edges[&new].origins.iter().map(|origin| func[origin.0]);
            copies.extend(
                old.filter(|old| old.from == origin && old.to != func[new].to).map(|old| (old.to, func[new].to)),
            );
        }
        copies.sort_unstable();
        copies.dedup();
        for (block, host) in copies {
            func[block].insts.iter().for_each(|&inst| self.is_bypassed[inst] = true);
            let parts = self.parts[block].clone();
            self.parts[host].extend(parts);
        }
    }

    fn join(&mut self, kept: Block, gone: Block) {
        let mut parts = std::mem::take(&mut self.parts[gone]);
        if parts.len() > self.parts[kept].len() {
            std::mem::swap(&mut parts, &mut self.parts[kept]);
        }
        self.parts[kept].extend(parts);
    }

    fn mapping(&self, old: &Function, new: &Function) -> Mapping {
        let mut blocks = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in &new.layout {
            for &part in &self.parts[block] {
                if blocks[part].last() != Some(&block) {
                    blocks[part].push(block);
                }
            }
        }
        let mut is_present = SecondaryMap::<Value, bool>::new();
        new.instructions().for_each(|inst| is_present[inst] = true);
        let heir = |value: Value| {
            let mut chain =
                std::iter::successors(Some(value), |&at| (new.code(at) == ir::Opcode::Copy).then(|| new[at].args[0]));
            let heir = chain.try_fold(value, |_, at| (!self.is_bypassed[at]).then_some(at))?;
            // An effect that was dropped stands for the one before it.
            let is_dropped = old.effects(old[value].op).intersects(Effects::ORDERED)
                && (new.code(heir) != old.code(value) || heir != value && old.values.is_valid(heir));
            let exists = is_present[heir] || new.code(heir).is(Traits::LEAF);
            (exists && !is_dropped && new[heir].ty == old[value].ty).then_some(heir)
        };
        let mut values = SecondaryMap::new();
        for value in old.values.keys().filter(|&value| !old[value].ty.is_void()) {
            values[value] = heir(value).into();
        }
        Mapping { values, blocks }
    }
}

impl Optimizer {
    /// Like [`Optimizer::optimize`], and also tells what has become of each value and block.
    pub fn optimize_mapped(&self, func: &Function) -> Result<(Function, Report, Mapping), Error> {
        ir::verify(func).map_err(Error::InvalidInput)?;
        let trail = Trail { lineage: Some(Lineage::new(func).into()), ..Trail::default() };
        let (better, report) = self.improve_with(func.clone(), None, Some(&trail))?;
        let lineage =
            trail.lineage.filter(|_| better.is_some()).map_or_else(|| Lineage::new(func), |it| it.into_inner());
        let result = better.unwrap_or_else(|| func.clone());
        let mapping = lineage.mapping(func, &result);
        Ok((result, report, mapping))
    }
}
