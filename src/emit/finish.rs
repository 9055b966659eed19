//! Makes a draft a function that LLVM can read.

use smallvec::smallvec;

use crate::collections::{HashMap, HashSet};
use crate::draft::Draft;
use crate::ir::{Block, BlockData, Edge, EdgeData, Function, Opcode, Type, ValueData};

/// The weights of a terminator sum to about this.
const WEIGHT_SCALE: f32 = 1_000_000.0;

impl Draft<'_> {
    pub fn finish(mut self) -> Function {
        let mut targets = HashSet::default();
        for block in self.func.layout.clone() {
            self.weigh(block);
            for edge in self.func.out_edges(block) {
                if !targets.insert((block, self.func[edge].to)) {
                    self.split(edge);
                }
            }
        }
        self.place_new_blocks();
        self.func
    }

    /// Restates the branch weights of a terminator that has changed.
    fn weigh(&mut self, block: Block) {
        let data = &mut self.func[block];
        if data.weights.is_empty() || data.weights_node.is_some() {
            return;
        }
        let mut labels: HashMap<Edge, f32> = HashMap::default();
        data.exits.iter().for_each(|&edge| *labels.entry(edge).or_default() += 1.0);
        let flows: Vec<f32> = data.exits.iter().map(|edge| self.flow[*edge] / labels[edge]).collect();
        let total: f32 = flows.iter().sum();
        let is_telling = flows.len() > 1 && total > 0.0;
        data.weights = flows
            .iter()
            .filter(|_| is_telling)
            .map(|flow| ((flow / total * WEIGHT_SCALE).round() as u32).max(1))
            .collect();
    }

    /// Puts a block on an edge.
    fn split(&mut self, edge: Edge) {
        let func = &mut self.func;
        let old = func[edge];
        let block = func.blocks.push(BlockData { preds: smallvec![edge], ..BlockData::default() });
        let location = func[func.terminator(old.from)].location;
        let jump = func.values.push(ValueData { block, location, ..ValueData::new(Opcode::Jump, Type::void(), &[]) });
        let onward = func.edges.push(EdgeData { from: block, ..old });
        (func[block].insts, func[block].exits) = (vec![jump], smallvec![onward]);
        func[old.to].preds[old.index as usize] = onward;
        func[edge] = EdgeData { to: block, index: 0, loop_id: None, ..old };
        self.unplaced.push((old.from, block));
    }
}
