//! Passes over the whole function that come before any rule: positions, states, uses, captures.

use super::{Marks, Scene};
use crate::draft::Stale;
use crate::ir::{Block, Effects, Opcode, Promises, Role, Type, Value, ValueData};

impl Scene<'_, '_> {
    /// Numbers the instructions and threads the state through them.
    pub(super) fn thread_states(&mut self) {
        for &block in self.cfg.dominator_order() {
            let inherited = match self.func()[block].preds[..] {
                [edge] => self.end_states[self.func()[edge].from].expand(),
                _ => None,
            };
            let mut state = inherited.unwrap_or_else(|| {
                let join = self
                    .draft
                    .func
                    .values
                    .push(ValueData { block, ..ValueData::new(Opcode::State, Type::state(), &[]) });
                self.stand(join, 0);
                join
            });
            for index in 0..self.func()[block].insts.len() {
                let inst = self.func()[block].insts[index];
                self.stand(inst, index + 1);
                let effects = self.func().effects(self.func()[inst].op);

                self.sites[inst].state = state.into();

                if effects.intersects(Effects::ORDERED) {
                    state = inst;
                }
            }
            self.end_states[block] = state.into();
        }
    }

    /// Marks each `musttail` call with the return, and the cast if any, that must follow it.
    pub(super) fn seal_tail_calls(&mut self) {
        let func = &self.draft.func;
        for &block in self.cfg.rpo().iter().filter(|&&block| func[block].exits.is_empty()) {
            let last = &func[block].insts[func[block].insts.len().saturating_sub(3)..];
            let sealed = last.iter().skip_while(|&&inst| !func.effects(func[inst].op).contains(Effects::ENDS_BLOCK));
            sealed.for_each(|&inst| self.sites[inst].marks |= Marks::SEALED);
        }
    }

    /// The state where a block begins.
    pub fn entry_state(&self, block: Block) -> Option<Value> {
        self.state_of(self.func()[block].insts[0])
    }

    /// Counts the uses of every value, and notes where they lie.
    pub(super) fn count_uses(&mut self) {
        for site in self.sites.values_mut() {
            site.uses = 0;
            site.marks -= Marks::ESCAPES;
        }
        let func = &self.draft.func;
        for &block in self.cfg.rpo() {
            for &inst in &func[block].insts {
                let data = &func[inst];
                let tests = matches!(data.op.code, Opcode::Phi | Opcode::ICmp);
                for (index, &arg) in data.args.iter().enumerate() {
                    let user = if data.op.code == Opcode::Phi { func[func[block].preds[index]].from } else { block };
                    let site = &mut self.sites[arg];
                    site.uses += 1;
                    if tests {
                        site.marks |= Marks::TESTED;
                    }
                    if func[arg].block != user {
                        let number = self.cfg.preorder(user);
                        let (least, greatest) =
                            if site.marks.contains(Marks::ESCAPES) { site.reach } else { (number, number) };
                        site.reach = (least.min(number), greatest.max(number));
                        site.marks |= Marks::ESCAPES;
                    }
                }
            }
        }
    }

    /// Finds out which allocas and `noalias` parameters are captured or read.
    pub(super) fn find_captures(&mut self) {
        let func = &self.draft.func;
        let mut roots: Vec<Value> = func.instructions().filter(|&inst| func.code(inst) == Opcode::Alloca).collect();
        roots.extend(
            func.params.iter().filter(|param| param.1.promises.contains(Promises::NOALIAS)).map(|param| param.0),
        );
        if roots.is_empty() {
            return;
        }
        let mut objects = cranelift_entity::SecondaryMap::<Value, Option<Value>>::new();
        roots.iter().for_each(|&root| objects[root] = Some(root));
        let insts = || self.cfg.rpo().iter().flat_map(|&block| func[block].insts.iter().copied());
        let derives = |inst| matches!(func.code(inst), Opcode::Gep | Opcode::BitCast) && func[inst].ty.is_ptr();
        for inst in insts().filter(|&inst| derives(inst)) {
            if let Some(object) = objects[func[inst].args[0]] {
                objects[inst] = Some(object);
            }
        }
        let everything = Marks::CAPTURED | Marks::READ;
        for inst in insts() {
            let shape = func.shape(func[inst].op);
            if shape.is_some_and(|shape| shape.effects.contains(Effects::RETURNS_TWICE)) {
                roots.iter().for_each(|&root| self.sites[root].marks |= everything);
            }
            for (index, &arg) in func[inst].args.iter().enumerate() {
                let Some(object) = objects[arg] else { continue };
                let promises =
                    shape.and_then(|shape| shape.operands.get(index)).map_or(Promises::empty(), |arg| arg.promises);
                self.sites[object].marks |= match (func.code(inst), shape.map(|shape| shape.role), index) {
                    (Opcode::Load, ..) => Marks::READ,
                    (Opcode::Store, _, 0) | (_, Some(Role::MemoryBlock), 1) => Marks::empty(),
                    (_, Some(Role::LifetimeStart | Role::LifetimeEnd), _) => Marks::SCOPED,
                    (_, _, 0) if derives(inst) => Marks::empty(),
                    _ if promises.contains(Promises::NOCAPTURE) => Marks::READ,
                    _ => everything,
                };
            }
        }
        // The writes to an alloca that nothing reads must go in the same round as its lifetime markers.
        let is_unread = |object: Value| self.is(object, Marks::SCOPED) && !self.is(object, everything);
        let writes = |&inst: &Value| func[inst].args.iter().any(|&arg| objects[arg].is_some_and(is_unread));
        if roots.iter().any(|&root| is_unread(root)) {
            let blocks: Vec<Block> = insts().filter(writes).map(|inst| func[inst].block).collect();
            blocks.into_iter().for_each(|block| self.draft.stale[block] |= Stale::ROUND);
        }
    }
}
