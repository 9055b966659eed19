//! Copies of the blocks that a reroute passes through.
//!
//! Effects and reads are copied on entry, in order. Anything else is copied only once it is used.

use super::{Frame, Passage};
use crate::collections::HashMap;
use crate::ir::{Args, Block, Edge, Effects, Opcode, Traits, TypeKind, Value, ValueData};
use crate::place::{Marks, Place, Scene};

impl Scene<'_, '_> {
    /// The block that the reroute starts in.
    pub(super) fn origin(&self) -> Block {
        self.home(self.place.anchor)
    }

    pub(super) fn frame_of(&self, block: Block) -> Option<usize> {
        self.builder.frames.iter().rposition(|frame| self.func()[frame.edge].to == block)
    }

    /// The share of a block's runs that the reroute takes, if it has come through that block.
    pub(super) fn share_of(&self, block: Block) -> Option<f32> {
        self.frame_of(block).map(|frame| self.builder.frames[frame].share).or((block == self.origin()).then_some(1.0))
    }

    /// What stands for a value of the input in the copies being built.
    pub(in crate::place) fn copy_of(&mut self, value: Value) -> Option<Value> {
        let value = self.func().resolve(value);
        let data = &self.func()[value];
        let Some(index) =
            self.frame_of(data.block).filter(|_| !data.op.code.is(Traits::LEAF) && !self.is(value, Marks::NEW))
        else {
            return Some(value);
        };
        let Frame { edge, place, ref copies, .. } = self.builder.frames[index];
        if let Some(&copy) = copies.get(&value) {
            return Some(copy);
        }
        let copy = match data.op.code {
            Opcode::Phi => self.copy_of(self.func().input(value, edge))?,
            _ if self.has_state(value) || data.op.code.is(Traits::TERMINATOR) => return None,
            _ => self.at(place, |this| this.duplicate(value))?,
        };
        self.builder.frames[index].copies.insert(value, copy);
        Some(copy)
    }

    pub(super) fn copied_data(&mut self, inst: Value) -> Option<ValueData> {
        let mut data = self.func()[inst].clone();
        data.args = data.args.iter().map(|&arg| self.copy_of(arg)).collect::<Option<Args>>()?;
        Some(data)
    }

    fn duplicate(&mut self, inst: Value) -> Option<Value> {
        let mut data = self.copied_data(inst)?;
        if self.frame_of(data.block).is_some_and(|frame| self.builder.frames[frame].is_speculative) {
            // Metadata may promise what held only under the branch.
            data.attachments = 0;
        }
        self.make(data)
    }

    /// Appends an effect to the block being built.
    pub(super) fn perform(&mut self, effect: Value) {
        self.builder.effects.push(effect);
        self.builder.state = Some(effect);
    }

    pub(super) fn may_copy(&self, inst: Value) -> bool {
        let (func, data) = (self.func(), &self.func()[inst]);
        !func
            .effects(data.op)
            .intersects(Effects::NO_COPY | Effects::CONVERGENT | Effects::ENDS_BLOCK | Effects::RETURNS_TWICE)
            && *data.ty.kind() != TypeKind::Token
            // A lifetime marker cannot name a phi of allocas.
            && data.op.code != Opcode::Alloca
    }

    /// Starts a copy, at the current place, of the block that an edge enters.
    pub(super) fn enter(&mut self, edge: Edge, is_speculative: bool, phis: HashMap<Value, Value>) -> Option<()> {
        let (func, block) = (self.func(), self.func()[edge].to);
        let share = self.share_of(func[edge].from)?;
        // Copying a loop's header could give the loop a second entry, unless it only jumps.
        let is_bare = self.tidying
            && func[block].insts.len() == 1
            && func[block].exits.len() == 1
            && func[edge].loop_id.is_none();
        if self.cfg.is_header(block) && !is_bare
            || block == self.origin()
            || self.frame_of(block).is_some()
            || self.builder.frames.len() == 8
        {
            return None;
        }
        let body: Vec<Value> = self.short_body(block)?.filter(|inst| !self.builder.consumed.contains(inst)).collect();
        let fits = |&inst: &Value| if is_speculative { self.may_run_early(inst) } else { self.may_copy(inst) };
        if !body.iter().all(fits) || self.is(func.terminator(block), Marks::SEALED) {
            return None;
        }
        let flow = share * self.draft.flow[edge];
        let share = (flow / self.draft.runs[block].max(f32::MIN_POSITIVE)).min(1.0);
        self.builder.frames.push(Frame { edge, place: self.place, share, is_speculative, copies: phis });
        for inst in body {
            if self.has_state(inst) {
                let copy = self.duplicate(inst)?;
                self.builder.frames.last_mut()?.copies.insert(inst, copy);
                if self.is_effect(inst) {
                    self.perform(copy);
                }
            }
        }
        Some(())
    }

    /// Whether a use of `value` may be reached from the edges that the copy of its block leaves by.
    fn is_used_beyond(&self, value: Value, taken: &[Edge]) -> bool {
        let (func, (least, greatest)) = (self.func(), self.sites[value].reach);
        if self.tidying || !self.is(value, Marks::ESCAPES) {
            return self.is(value, Marks::ESCAPES);
        }
        // Its uses lie in blocks that its own dominates, so a path to them stays among those.
        let block = func[value].block;
        let is_elsewhere = |edge: &Edge| {
            let next = func[*edge].to;
            func[next].preds.len() == 1
                && !taken.contains(edge)
                && !self.builder.passages.iter().any(|passage| passage.edge == *edge)
                && self.cfg.preorder(next) <= least
                && greatest <= self.cfg.last_descendant(next)
        };
        taken.iter().any(|&edge| self.cfg.dominates(block, func[edge].to))
            && !func[block].exits.iter().take(16).any(is_elsewhere)
    }

    /// Ends the innermost copy. `edges` are the edges of the CFG that it may be left by.
    pub(super) fn leave(&mut self, edges: &[Edge]) -> Option<()> {
        let &Frame { edge, place, share, .. } = self.builder.frames.last()?;
        let block = self.func()[edge].to;
        let escaping: Vec<Value> =
            self.func()[block].insts.iter().copied().filter(|&inst| self.is_used_beyond(inst, edges)).collect();
        let mut redefinitions = Vec::new();
        for value in escaping {
            let mut copy = self.copy_of(value).filter(|_| !self.tidying)?;
            if Some(self.func()[copy].block) != place.host || !self.is(copy, Marks::PRIVATE) {
                let data = ValueData::new(Opcode::Copy, self.func()[value].ty, &[copy]);
                copy = self.at(place, |this| this.append(data))?;
            }
            redefinitions.push((value, copy));
        }
        self.builder.frames.pop();
        let flow = share * self.draft.runs[block];
        self.builder.passages.push(Passage { block, edge, flow, host: place.host, shared: None, redefinitions });
        Some(())
    }

    /// A place in a new block, which sees what the current one does and what `edge` shows.
    pub(super) fn new_host(&mut self, edge: Option<Edge>) -> Place {
        let host = self.draft.func.blocks.push(Default::default());
        let edge = edge.filter(|&edge| self.func()[edge].from == self.origin()).or(self.place.edge);
        Place { host: Some(host), edge, ..self.place }
    }
}
