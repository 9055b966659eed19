//! One block for the ends of several that end alike.

use smallvec::smallvec;

use super::tail::{Ending, Operand, Tail};
use super::{Edges, NewEdge, NewExit, Reroute, Root};
use crate::collections::{HashSet, IndexMap, IndexSet};
use crate::ir::{Args, Block, Opcode, Value, ValueData};
use crate::place::{Change, Offer, Place, Scene};
use crate::rewrite::RuleId;

/// A pool takes at most this many effects and loads of a block in one round.
const MAX_DEPTH: usize = 16;
/// How many operations deep it may take along those that compute their operands.
const REACHES: [u32; 4] = [0, 1, 2, 8];

/// The part of a block that a shared one does instead.
#[derive(Debug)]
pub(crate) struct Pooled {
    pub pool: Block,
    /// Each effect that moves, and the one in the pool that does its work.
    pub effects: Vec<(Value, Value)>,
    /// Whether nothing else is left in the block.
    pub is_all: bool,
}

/// The blocks that rules have put forward in this round.
#[derive(Default)]
pub(super) struct Pools {
    by_last_effect: IndexMap<(RuleId, Ending), Vec<Tail>>,
    by_exit: IndexMap<(RuleId, Ending), Vec<Block>>,
    /// The instructions whose results some offer would take out of their block.
    moved: HashSet<Value>,
}

impl Scene<'_, '_> {
    /// Notes that a block's last effect and its exit may be pooled with those of others.
    pub(super) fn enlist(&mut self, rule: RuleId, effect: Value, exit: Value) -> Option<()> {
        let (func, block) = (self.func(), self.func()[effect].block);
        let leads_to_header = func[block].exits.iter().any(|&edge| self.cfg.is_header(func[edge].to));
        if exit != func.terminator(block) || self.last_effect(block) != Some(effect) || leads_to_header {
            return None;
        }
        let (ending, tail) = self.tail(block, &[effect], 0)?;
        self.builder.pools.by_last_effect.entry((rule, ending)).or_default().push(tail);
        Some(())
    }

    /// Notes that any end of a block may be pooled with those of others.
    pub(super) fn enlist_tails(&mut self, rule: RuleId, exit: Value) -> Option<()> {
        let block = self.func()[exit].block;
        let ending = self.bare_ending(block).filter(|_| exit == self.func().terminator(block))?;
        self.builder.pools.by_exit.entry((rule, ending)).or_default().push(block);
        Some(())
    }

    /// Whether an offer would move an instruction to a pool, where nothing that stays behind can use it.
    pub fn may_be_pooled(&self, inst: Value) -> bool {
        self.builder.pools.moved.contains(&inst)
    }

    /// Offers each block that has company a jump to their common end.
    pub(in crate::place) fn offer_pools(&mut self) {
        for ((rule, ending), tails) in std::mem::take(&mut self.builder.pools.by_last_effect) {
            // Where all ways into a block end alike, that block is the pool.
            if tails.len() > 1 && ending.targets().all(|target| self.func()[target].preds.len() > tails.len()) {
                self.offer_pool(rule, &ending, &tails);
            }
        }
        for ((rule, _), blocks) in std::mem::take(&mut self.builder.pools.by_exit) {
            if blocks.len() > 1 {
                self.offer_tails(rule, &blocks);
            }
        }
    }

    /// Goes back through some blocks in step, and offers a pool wherever several still agree.
    fn offer_tails(&mut self, rule: RuleId, blocks: &[Block]) {
        let spines: Vec<Vec<Value>> = blocks.iter().map(|&block| self.spine(block, MAX_DEPTH)).collect();
        let mut pending = vec![(0, (0..blocks.len()).collect::<Vec<_>>())];
        while let Some((depth, group)) = pending.pop() {
            let mut offered = HashSet::default();
            for reach in REACHES {
                let mut pools = IndexMap::<Ending, Vec<Tail>>::default();
                for &index in &group {
                    let spine = &spines[index][spines[index].len() - depth..];
                    if let Some((ending, tail)) = self.tail(blocks[index], spine, reach) {
                        pools.entry(ending).or_default().push(tail);
                    }
                }
                for (ending, tails) in pools.into_iter().filter(|(ending, tails)| tails.len() > 1 && ending.is_work()) {
                    if offered.insert(tails.iter().flat_map(|tail| tail.steps.clone()).collect::<Vec<_>>()) {
                        self.offer_pool(rule, &ending, &tails);
                    }
                }
            }
            let mut deeper = IndexMap::<_, Vec<usize>>::default();
            for index in group {
                if let Some(&next) = spines[index].iter().nth_back(depth) {
                    deeper.entry((self.func()[next].op, self.func()[next].ty)).or_default().push(index);
                }
            }
            pending.extend(deeper.into_values().filter(|group| group.len() > 1).map(|group| (depth + 1, group)));
        }
    }

    fn offer_pool(&mut self, rule: RuleId, ending: &Ending, tails: &[Tail]) -> Option<()> {
        self.place = Place::before(self.func().terminator(tails[0].block));
        self.place = self.new_host(None);
        let pool = self.place.host?;
        // Operands that differ in the same way share a phi.
        let (mut phis, mut values) = (IndexSet::<Args>::default(), tails[0].operands.clone());
        for (index, operand) in ending.operands.iter().enumerate() {
            let inputs: Args = tails.iter().map(|tail| tail.operands[index]).collect();
            if matches!(operand, Operand::Free(_)) && inputs.iter().any(|&input| input != inputs[0]) {
                let (position, is_new) = phis.insert_full(inputs);
                if is_new {
                    let phi = self.append(ValueData::new(Opcode::Phi, self.func()[values[index]].ty, &[]))?;
                    self.draft.func[pool].insts.push(phi);
                }
                values[index] = self.func()[pool].insts[position];
            }
        }
        let exit = self.pooled_exit(ending, tails, &values)?;
        let effects = exit.effects.clone();
        self.draft.runs[pool] = tails.iter().map(|tail| self.draft.runs[tail.block]).sum();
        self.shared_blocks.insert(pool, exit);
        for (member, tail) in tails.iter().enumerate() {
            let block = tail.block;
            self.place = Place { host: Some(block), ..Place::before(self.func().terminator(block)) };
            let inputs = phis.iter().map(|inputs| inputs[member]).collect();
            let edge = self.new_edge(pool, NewEdge { inputs, ..NewEdge::default() });
            self.draft.flow[edge] = self.draft.runs[block];
            let root = Root::Exit(block, self.new_exit(Opcode::Jump.into(), Args::new(), smallvec![edge])?);
            let own = tail.steps.iter().copied().filter(|&step| self.is_moved_effect(step));
            let pooled = Pooled {
                pool,
                effects: own.zip(effects.iter().copied()).collect(),
                is_all: self.func()[block].insts.iter().all(|inst| tail.steps.contains(inst)),
            };
            if !effects.is_empty() {
                self.builder.pools.moved.extend(&tail.bound);
            }
            let reroute =
                Reroute { root, blocks: Vec::new(), passages: Vec::new(), result: None, pooled: Some(pooled) };
            self.offers.push(Offer { rule: Some(rule), change: Change::Control(Box::new(reroute)) });
        }
        Some(())
    }

    fn is_moved_effect(&self, step: Value) -> bool {
        self.is_effect(step) && !self.func().code(step).is(crate::ir::Traits::TERMINATOR)
    }

    /// The instructions and the exit of a pool. `values` are its operands, but for those that it computes.
    fn pooled_exit(&mut self, ending: &Ending, tails: &[Tail], values: &[Value]) -> Option<NewExit> {
        let (mut made, mut operands) = (Vec::new(), ending.operands.iter().zip(values));
        let mut take = |count: usize, made: &[Value]| -> Args {
            let value = |(operand, &value)| if let &Operand::Step(step) = operand { made[step] } else { value };
            operands.by_ref().take(count).map(value).collect()
        };
        for (index, &first) in tails[0].steps.iter().enumerate() {
            let mut data = self.func()[first].clone();
            tails.iter().for_each(|tail| self.draft.func.keep_common(&mut data, tail.steps[index]));
            data.args = take(data.args.len(), &made);
            made.push(self.append(data)?);
        }
        let mut edges = Edges::new();
        for (slot, target) in ending.targets().enumerate() {
            let old = tails.iter().map(|tail| self.func()[tail.block].exits[slot]);
            let origins = old.map(|edge| (edge, self.draft.flow[edge])).collect();
            let inputs = take(self.func().phis(target).len(), &made);
            edges.push(self.new_edge(target, NewEdge { inputs, origins }));
        }
        let terminator = made.pop()?;
        made.retain(|&step| self.is_moved_effect(step));
        Some(NewExit { terminator, edges, effects: made })
    }
}
