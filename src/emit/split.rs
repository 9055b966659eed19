//! Carries out the splitting of a loop's header.

use crate::collections::HashMap;
use crate::draft::{Draft, Stale};
use crate::ir::{Args, Block, BlockData, DebugRecord, Edge, EdgeData, Opcode, Type, Value, ValueData};
use crate::place::{BlockCopy, Redefinitions, Split};

impl Draft<'_> {
    /// Each copy has phis of its own and names the originals of all that is defined outside it, so
    /// that repairing SSA does the rest.
    pub fn split_header(&mut self, split: &Split) -> Redefinitions {
        let mut redefinitions = Redefinitions::new();
        let made: Vec<(Block, HashMap<Value, Value>)> = split.copies.iter().map(|it| self.copy_block(it)).collect();
        self.copy_debug_records(split, &made);
        for (copy, (block, values)) in split.copies.iter().zip(&made) {
            let mut edges = HashMap::default();
            for &(old, into) in &copy.exits {
                let to = into.map_or(self.func[old].to, |into| made[into].0);
                let inputs = self.inputs(old).into_iter().map(|input| *values.get(&input).unwrap_or(&input)).collect();
                let edge = self.func.edges.push(EdgeData { from: *block, to, index: 0, loop_id: None });
                self.flow[edge] = copy.runs * if copy.is_decided { 1.0 } else { self.chance(old) };
                self.enter(edge, &inputs);
                edges.insert(old, edge);
            }
            if copy.is_decided {
                // The header of an inner loop may come to head the outer one too, of which its metadata is not true.
                let entered = self.func[self.func[copy.exits[0].0].to].preds.clone();
                entered.into_iter().for_each(|edge| self.func[edge].loop_id = None);
            }
            self.func[*block].exits = match copy.is_decided {
                true => edges.into_values().collect(),
                false => self.func[copy.of].exits.iter().map(|old| edges[old]).collect(),
            };
            let results = self.func[copy.of].insts.iter().filter(|&&inst| !self.func[inst].ty.is_void());
            redefinitions.extend(results.map(|inst| (*inst, values[inst])));
        }
        for &(edge, into) in &split.entries {
            let inputs = self.inputs(edge);
            self.func.disconnect(edge);
            (self.func[edge].to, self.func[edge].loop_id) = (made[into].0, None);
            self.enter(edge, &inputs);
            self.touch(self.func[edge].from, Stale::all());
        }
        redefinitions
    }

    /// Without its records, a variable would seem to keep all through the loop the value that it began with.
    fn copy_debug_records(&mut self, split: &Split, made: &[(Block, HashMap<Value, Value>)]) {
        let func = &mut self.func;
        for index in 0..func.debug_records.len() {
            let home = func[func.debug_records[index].before].block;
            for (_, (block, values)) in split.copies.iter().zip(made).filter(|(copy, _)| copy.of == home) {
                let mut record = DebugRecord { before: func.terminator(*block), ..func.debug_records[index].clone() };
                record.args.iter_mut().for_each(|arg| *arg = *values.get(&func.resolve(*arg)).unwrap_or(arg));
                func.debug_records.push(record);
            }
        }
    }

    fn inputs(&self, edge: Edge) -> Args {
        self.func.phis(self.func[edge].to).iter().map(|&phi| self.func.input(phi, edge)).collect()
    }

    /// A block without edges, and the copy in it of each instruction.
    fn copy_block(&mut self, copy: &BlockCopy) -> (Block, HashMap<Value, Value>) {
        let (func, mut values) = (&mut self.func, HashMap::default());
        let weights = if copy.is_decided { Vec::new() } else { func[copy.of].weights.clone() };
        let block = func.blocks.push(BlockData { name: func[copy.of].name, weights, ..BlockData::default() });
        for inst in func[copy.of].insts.clone() {
            let mut data = ValueData { block, ..func[inst].clone() };
            data.args.iter_mut().for_each(|arg| *arg = *values.get(arg).unwrap_or(arg));
            if data.op.code == Opcode::Phi {
                data.args.clear();
            } else if copy.is_decided && inst == func.terminator(copy.of) {
                data = ValueData { block, location: data.location, ..ValueData::new(Opcode::Jump, Type::void(), &[]) };
            }
            let made = func.values.push(data);
            func[block].insts.push(made);
            values.insert(inst, made);
        }
        self.runs[block] = copy.runs;
        self.unplaced.push((copy.of, block));
        (block, values)
    }
}
