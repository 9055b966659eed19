//! One block for the ends of several that end alike.

use smallvec::smallvec;

use super::{NewEdge, NewExit, Reroute, Root};
use crate::ir::{Args, Block, Effects, Op, Opcode, Promises, Type, Value, ValueData};
use crate::place::{Change, Offer, Place, Scene};
use crate::rewrite::RuleId;

/// What the ends of blocks must have in common to be pooled.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Ending {
    rule: RuleId,
    effect: (Op, Type),
    exit: Opcode,
    target: Option<Block>,
    operands: Vec<Operand>,
}

#[derive(PartialEq, Eq, Hash)]
enum Operand {
    /// It may differ from block to block.
    Free(Type),
    Fixed(Value),
    /// It is the effect's own result.
    Result,
}

/// The last effect of a block, with its operands and then those of the block's exit.
pub(super) type Member = (Value, Args);

impl Scene<'_, '_> {
    /// Notes that a block's last effect and its exit may be pooled with those of others.
    pub(super) fn enlist(&mut self, rule: RuleId, effect: Value, exit: Value) -> Option<()> {
        let (func, data) = (self.func(), &self.func()[effect]);
        let edge = func[data.block].exits.first().copied();
        let target = edge.map(|edge| func[edge].to);
        let is_simple = matches!(func.code(exit), Opcode::Jump | Opcode::Ret | Opcode::Resume | Opcode::Unreachable);
        let is_movable =
            !func.effects(data.op).intersects(Effects::IMMOVABLE) && self.last_effect(data.block) == Some(effect);
        if !is_simple
            || !is_movable
            || exit != func.terminator(data.block)
            || target.is_some_and(|block| self.cfg.is_header(block))
        {
            return None;
        }
        let inputs =
            edge.iter().flat_map(|&edge| func.phis(func[edge].to).iter().map(move |&phi| func.input(phi, edge)));
        let values: Args = data.args.iter().chain(&func[exit].args).copied().chain(inputs).collect();
        let promises = func.shape(data.op).map_or(&[][..], |shape| &shape.operands);
        let operand = |(index, &value): (usize, &Value)| match promises.get(index) {
            _ if value == effect => Operand::Result,
            Some(operand) if operand.promises.contains(Promises::FIXED) => Operand::Fixed(value),
            _ if !func[value].ty.is_choosable() => Operand::Fixed(value),
            _ => Operand::Free(func[value].ty),
        };
        let operands: Vec<Operand> = values.iter().enumerate().map(operand).collect();
        if operands.iter().filter(|operand| **operand == Operand::Result).count() != self.sites[effect].uses as usize {
            return None;
        }
        let ending = Ending { rule, effect: (data.op, data.ty), exit: func.code(exit), target, operands };
        self.builder.pools.entry(ending).or_default().push((effect, values));
        Some(())
    }

    /// Offers each block that has company a jump to their common end.
    pub(in crate::place) fn offer_pools(&mut self) {
        for (ending, members) in std::mem::take(&mut self.builder.pools) {
            // Where all ways into a block end alike, that block is the pool.
            if members.len() > 1 && ending.target.is_none_or(|target| self.func()[target].preds.len() > members.len()) {
                self.offer_pool(&ending, &members);
            }
        }
    }

    fn offer_pool(&mut self, ending: &Ending, members: &[Member]) -> Option<()> {
        let blocks: Vec<Block> = members.iter().map(|member| self.func()[member.0].block).collect();
        self.place = Place::before(self.func().terminator(blocks[0]));
        self.place = self.new_host(None);
        let pool = self.place.host?;
        let varies = |&index: &usize| {
            ending.operands[index] != Operand::Result
                && members.iter().any(|member| member.1[index] != members[0].1[index])
        };
        let varying: Vec<usize> = (0..ending.operands.len()).filter(varies).collect();
        let mut values = members[0].1.clone();
        for &index in &varying {
            values[index] = self.append(ValueData::new(Opcode::Phi, self.func()[values[index]].ty, &[]))?;
            self.draft.func[pool].insts.push(values[index]);
        }
        let exit = self.pooled_exit(members, &blocks, values)?;
        let effect = exit.effects[0];
        self.draft.runs[pool] = blocks.iter().map(|&block| self.draft.runs[block]).sum();
        self.shared_blocks.insert(pool, exit);
        for ((old, values), block) in members.iter().zip(blocks) {
            self.place = Place { host: Some(block), ..Place::before(self.func().terminator(block)) };
            let edge = self.new_edge(
                pool,
                NewEdge { inputs: varying.iter().map(|&index| values[index]).collect(), ..NewEdge::default() },
            );
            self.draft.flow[edge] = self.draft.runs[block];
            let root = Root::Exit(block, self.new_exit(Opcode::Jump.into(), Args::new(), smallvec![edge])?);
            let reroute =
                Reroute { root, blocks: Vec::new(), passages: Vec::new(), result: None, pooled: Some((*old, effect)) };
            self.offers.push(Offer { rule: Some(ending.rule), change: Change::Control(Box::new(reroute)) });
        }
        Some(())
    }

    /// The effect and the exit of a pool, on the operands that it has for them.
    fn pooled_exit(&mut self, members: &[Member], blocks: &[Block], mut values: Args) -> Option<NewExit> {
        let (first, exits): (_, Vec<Value>) =
            (members[0].0, blocks.iter().map(|&block| self.func().terminator(block)).collect());
        let merged = |this: &mut Self, all: Vec<Value>, values: &mut Args| {
            let mut data = this.func()[all[0]].clone();
            all.into_iter().for_each(|other| this.draft.func.keep_common(&mut data, other));
            data.args = values.drain(..data.args.len()).collect();
            this.append(data)
        };
        let effect = merged(self, members.iter().map(|member| member.0).collect(), &mut values)?;
        values.iter_mut().filter(|value| **value == first).for_each(|value| *value = effect);
        let terminator = merged(self, exits, &mut values)?;
        let old_edges = blocks.iter().filter_map(|&block| self.func()[block].exits.first().copied());
        let onward = NewEdge { inputs: values, origins: old_edges.map(|edge| (edge, self.draft.flow[edge])).collect() };
        let target = onward.origins.first().map(|origin| self.func()[origin.0].to);
        Some(NewExit {
            terminator,
            edges: target.map(|target| self.new_edge(target, onward)).into_iter().collect(),
            effects: vec![effect],
        })
    }
}
