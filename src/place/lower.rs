//! Lowers a function into the e-graph, in dominator order, simplifying as it goes.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::witness::Event;
use super::{Marks, Place, Scene};
use crate::draft::Stale;
use crate::graph::{Id, Ids, Saturator};
use crate::ir::{Args, Block, Effects, Modes, Op, Opcode, Promises, Traits, Type, Value};
use crate::rewrite::{Hints, Match, Opcodes, Ref, Rule, RuleId, Screen, Stage, World};

/// Of the values that supply a class, this many of the latest are tried as a replacement.
const MAX_SUPPLIERS: usize = 16;

impl Scene<'_, '_> {
    /// Rules apply only to the blocks that have changed since the last round. The blocks that those
    /// build on are lowered as they are, and the others not at all.
    pub fn lower(&mut self) {
        let size = self.func().instruction_count();
        self.graph.reserve(size * 3 / 2);
        self.facts.reserve(size);
        self.sites.resize(self.func().values.len() + self.cfg.rpo().len() + size / 2);
        self.thread_states();
        self.seal_tail_calls();
        self.count_uses();
        self.find_captures();
        for index in 0..self.func().params.len() {
            self.learn(self.func().params[index].0);
        }
        let is_needed = self.needed_blocks();
        let mut loop_phis = Vec::new();
        for &block in self.cfg.dominator_order().iter().filter(|&&block| is_needed[block]) {
            let is_active = self.draft.stale[block].contains(Stale::ROUND);
            self.draft.stale[block] -= Stale::ROUND;
            self.active.extend(is_active.then_some(block));
            self.learn_on_entry(block);
            for index in 0..self.func()[block].insts.len() {
                let inst = self.func()[block].insts[index];
                self.place = Place::before(inst);
                let is_changed = self.resolve_operands(inst);
                if self.is(inst, Marks::SEALED) {
                    continue;
                }
                if is_active || is_changed {
                    self.gauge_unrest(inst);
                    self.lower_instruction(inst)
                } else {
                    self.lower_as_it_is(inst)
                }
                if is_active && self.func().code(inst) == Opcode::Phi && self.cfg.is_header(block) {
                    loop_phis.push(inst);
                }
            }
            self.learn_on_exits(block);
        }
        // Until now, a phi of a loop header was a leaf, for its inputs were still to come.
        for phi in loop_phis {
            self.place = Place::before(phi);
            // Its users have been lowered, so if its new inputs make it needless, that takes a round.
            if self.resolve_operands(phi) && self.first_result(Stage::Value, phi).is_some() {
                let block = self.func()[phi].block;
                self.draft.stale[block] |= Stale::ROUND;
            }
            self.refine_operands(phi);
            self.gauge_unrest(phi);
            let leaf = self.class_of(phi);
            match self.add_node(phi) {
                Some(class) if self.is(phi, Marks::CALM) => self.graph.reunite(leaf, class),
                Some(class) => self.graph.unite(leaf, class, None),
                None => {}
            }
        }
    }

    /// The stale blocks, their predecessors, and all that dominate those.
    fn needed_blocks(&self) -> SecondaryMap<Block, bool> {
        let (func, mut is_needed) = (self.func(), SecondaryMap::new());
        for &block in self.cfg.rpo().iter().rev().filter(|&&block| self.draft.stale[block].contains(Stale::ROUND)) {
            for start in func[block].preds.iter().map(|&edge| func[edge].from).chain([block]) {
                let mut above = std::iter::successors(Some(start), |&block| self.cfg.idom(block));
                above.find(|&block| std::mem::replace(&mut is_needed[block], true));
            }
        }
        is_needed
    }

    /// Replaces operands that have become copies, and says whether there were any.
    fn resolve_operands(&mut self, inst: Value) -> bool {
        let (func, mut is_changed) = (&mut self.draft.func, false);
        for index in 0..func[inst].args.len() {
            let arg = func.arg(inst, index);
            is_changed |= std::mem::replace(&mut func[inst].args[index], arg) != arg;
        }
        if is_changed {
            self.note_new_operand(inst);
        }
        is_changed
    }

    /// What tidying makes of a block depends on its terminator and on the phis that it leads to.
    fn note_new_operand(&mut self, inst: Value) {
        if self.func().code(inst) == Opcode::Phi || self.func().code(inst).is(Traits::TERMINATOR) {
            self.draft.touch(self.func()[inst].block, Stale::TIDY);
        }
    }

    fn lower_as_it_is(&mut self, inst: Value) {
        self.learn(inst);
        if self.is_node(inst) {
            if self.func().code(inst) == Opcode::Load {
                self.first_result(Stage::Value, inst);
            }
            let outer = std::mem::replace(&mut self.nesting, u32::MAX);
            self.sites[inst].class = self.add_node(inst);
            self.nesting = outer;
        }
        self.keep(inst);
    }

    fn keep(&mut self, inst: Value) {
        if let Some(class) = self.sites[inst].class.filter(|_| self.is_node(inst)) {
            self.graph.supply(class, inst);
        }
        self.learn_from_running(inst);
    }

    fn lower_instruction(&mut self, inst: Value) {
        self.refine_operands(inst);
        if self.func().code(inst).is(Traits::TERMINATOR) {
            return self.learn(inst);
        }
        match self.settle(inst) {
            Some((new, rule)) => self.replace(inst, new, rule),
            None => self.keep(inst),
        }
    }

    fn replace(&mut self, old: Value, new: Value, rule: Option<RuleId>) {
        self.witness(Event::Replaced { old, new, rule });
        let site = self.sites[old];
        self.sites[old].marks -= Marks::PRESENT;
        self.sites[new].uses += site.uses;
        self.mark(new, site.marks & Marks::TESTED);
        // With a load gone, the write that it read may be dead.
        if let Some(write) = self
            .state_of(old)
            .filter(|&write| self.func().code(old) == Opcode::Load && self.func().code(write) == Opcode::Store)
        {
            let block = self.func()[write].block;
            self.draft.stale[block] |= Stale::ROUND;
        }
        if let Some((_, rule)) = self.restated.filter(|restated| restated.0 == old) {
            self.draft.record(Some(rule));
        }
        self.draft.alias(old, new);
        self.draft.record(rule);
    }

    /// Applies the rules about operands of which something is known here.
    pub(super) fn refine_operands(&mut self, inst: Value) {
        let (op, block) = (self.func()[inst].op, self.home(inst));
        for index in 0..self.func()[inst].args.len() {
            let operand = self.func()[inst].args[index];
            let fixed = || self.func().shape(op).and_then(|shape| shape.operands.get(index));
            if !self.is_worth_asking(operand, block)
                || fixed().is_some_and(|attributes| attributes.promises.contains(Promises::FIXED))
            {
                continue;
            }
            let result = if op.code == Opcode::Phi {
                let edge = self.func()[block].preds[index];
                let is_ready = self.is(self.func().terminator(self.func()[edge].from), Marks::LOWERED);
                is_ready
                    .then(|| self.at(self.place_on(edge), |this| this.first_result(Stage::Input, operand)))
                    .flatten()
            } else {
                self.first_result(Stage::Use, operand)
            };
            if let Some((new, rule)) = result {
                self.draft.func[inst].args[index] = new;
                self.sites[new].uses += 1;
                if !self.is(inst, Marks::NEW) {
                    self.witness(Event::Operand { inst, old: operand, new, rule });
                    self.draft.record(Some(rule));
                    self.note_new_operand(inst);
                }
            }
        }
    }

    /// Whether a block may know more of a value than the one that defines it.
    fn is_worth_asking(&self, value: Value, block: Block) -> bool {
        let data = &self.func()[value];
        let has_facts =
            |&value: &Value| self.is(value, Marks::HAS_FACTS) && !self.func().code(value).is(Traits::CONSTANT);
        has_facts(&value)
            || data.block != block
                && data.op.code.is(Traits::PURE)
                && !data.ty.is_ptr()
                && data.args.iter().any(has_facts)
            || data.op.code == Opcode::Select && has_facts(&data.args[0])
    }

    /// Finds out what can be known of an instruction, and whether an existing value can stand for it.
    pub(super) fn settle(&mut self, inst: Value) -> Option<(Value, Option<RuleId>)> {
        self.learn(inst);
        let is_effect = self.is_effect(inst);
        let is_settled_phi =
            self.is(inst, Marks::CALM) && self.func().code(inst) == Opcode::Phi && !self.is_known_constant(inst);
        // What an effect is replaced by is a state, so its result must be of no use. Edges need a pad.
        let is_pad = || matches!(self.func().code(inst), Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchPad);
        if !is_effect && !is_settled_phi
            || is_effect && self.sites[inst].uses == 0 && !self.is(inst, Marks::NEW) && !is_pad()
        {
            let stage = if is_effect { Stage::Effect } else { Stage::Value };
            if let Some((new, rule)) = self.first_result(stage, inst) {
                return Some((new, Some(rule)));
            }
        }
        if !self.is_node(inst) {
            return None;
        }
        let class = self.add_node(inst)?;
        self.sites[inst].class = Some(class);
        let data = self.graph.data(class);
        let rule = data.united_by;
        if let Some(constant) = data.constant.filter(|&constant| self.func().code(constant) != Opcode::Literal) {
            return Some((constant, rule));
        }
        if !self.shares() && !self.is(inst, Marks::NEW) {
            return None;
        }
        // A new instruction supplies nothing, but may be just what another one comes down to.
        let func = self.func();
        let parts = func[inst].args.iter().filter(|&&arg| self.is(arg, Marks::NEW));
        let parts = parts.flat_map(|arg| std::iter::once(arg).chain(&func[*arg].args));
        let parts = parts.filter(|&&part| self.sites[part].class.is_some_and(|own| self.graph.find(own) == class));
        let suppliers = data.suppliers.iter().rev().take(MAX_SUPPLIERS).chain(parts).copied();
        let mut available = SmallVec::<[Value; 8]>::new();
        suppliers.filter(|&other| self.is_available(other, self.place_of(inst))).for_each(|it| available.push(it));
        let twin = available.into_iter().find(|&other| self.can_stand_for(other, inst))?;
        let is_copy = self.func()[twin].op == self.func()[inst].op && self.func()[twin].args == self.func()[inst].args;
        Some((twin, rule.filter(|_| !is_copy)))
    }

    /// Whether an instruction is a node of the e-graph from the start, and not a leaf.
    fn is_node(&self, inst: Value) -> bool {
        let func = self.func();
        let (op, args) = (func[inst].op, &func[inst].args);
        let is_constant = |index: usize| func.code(args[index]).is(Traits::CONSTANT);
        match op.code {
            Opcode::Phi => !self.cfg.is_header(func[inst].block) && !self.is(inst, Marks::PRIVATE),
            Opcode::Load => true,
            Opcode::Call | Opcode::Opaque => {
                (Effects::READS | Effects::TRAPS).contains(func.effects(op))
                    && func.fixed_operands_all(op, args.len(), |_| None, is_constant)
            }
            code => {
                let depends_on_modes =
                    func.modes.contains(Modes::STRICT_FP) && code.flags().contains(crate::ir::Flags::FAST);
                code.is(Traits::PURE) && !depends_on_modes
            }
        }
    }

    fn add_node(&mut self, inst: Value) -> Option<Id> {
        let (mut op, ty) = (self.func()[inst].op, self.func()[inst].ty);
        let mut args = Args::from_slice(&self.func()[inst].args);
        if let Some(distance) = self.offset(inst.as_u32()).filter(|_| !self.func().target.typed_pointers) {
            op = Op::new(Opcode::Gep, self.func().pools.types.get_index_of(&Type::int(8))?);
            args.truncate(1);
            args.push(Value::from_u32(distance));
        } else if op.code == Opcode::Phi {
            op.detail = self.func()[inst].block.as_u32();
        } else if self.has_state(inst) {
            args.insert(0, self.state_of(inst)?);
        }
        let mut operands = Ids::new();
        args.iter().for_each(|&arg| operands.push(self.class_of(arg)));
        self.witness(Event::Lowering(inst));
        let depth = if self.nesting == u32::MAX || self.is(inst, Marks::CALM) { u32::MAX } else { 0 };
        Saturator { depth, ..self.saturator() }.add(op, ty, operands)
    }

    /// The class of a value. Leaves enter the graph only here, once something uses them.
    pub(super) fn class_of(&mut self, value: Value) -> Id {
        if let Some(class) = self.sites[value].class {
            return self.graph.find(class);
        }
        let (code, ty) = (self.func().code(value), self.func()[value].ty);
        let class = if code.is(Traits::CONSTANT) {
            self.graph.constant(&self.draft.func, value)
        } else {
            let scope = if code == Opcode::Param { 0 } else { self.scope_of(self.home(value)) };
            let class = self.graph.leaf(value, ty, scope);
            if !self.is(value, Marks::NEW) {
                self.graph.supply(class, value);
            }
            class
        };
        if !code.is(Traits::CONSTANT) || self.graph.data(class).constant.is_some() {
            self.sites[value].class = Some(class);
        }
        class
    }

    fn scope_of(&self, block: Block) -> u32 {
        self.cfg.rank(block) + 1
    }

    fn hints(&self, stage: Stage, inst: Value) -> Hints {
        let site = &self.sites[inst];
        let mut hints = Hints::empty();
        if matches!(stage, Stage::ValueOffer | Stage::EffectOffer) {
            hints.set(Hints::TWINS, site.class.is_some_and(|class| self.graph.data(class).suppliers.len() > 1));
            hints.set(Hints::ARM, self.may_open_arm(inst));
        } else if matches!(stage, Stage::Use | Stage::Input) {
            hints.set(Hints::KNOWN, self.known_here(inst).is_some_and(|known| known.as_constant().is_some()));
        } else if stage == Stage::Value {
            hints.set(Hints::KNOWN, self.is_known_constant(inst) || self.may_fold(inst));
        } else {
            let func = self.func();
            hints.set(Hints::DOOMED, func.code(func.terminator(self.home(inst))) == Opcode::Unreachable);
        }
        hints
    }

    /// The first rule of a stage that yields another value for `subject`, with that value.
    fn first_result(&mut self, stage: Stage, subject: Value) -> Option<(Value, RuleId)> {
        let mut result = None;
        self.each_result(stage, subject, &mut |_, new, rule| {
            result = Some((new, rule.id));
            true
        });
        result
    }

    /// Calls `found` with what each rule of a stage makes of `subject` at the current place, until
    /// it returns true.
    pub(super) fn each_result(
        &mut self,
        stage: Stage,
        subject: Value,
        found: &mut dyn FnMut(&mut Scene, Value, &Rule) -> bool,
    ) {
        let rules = self.draft.rules;
        let mut op = self.func()[subject].op;
        if op.code == Opcode::State {
            op = Opcode::Phi.into();
        }
        let hints = self.hints(stage, subject);
        if !rules.has_any(stage, op, hints | Hints::REPEATS) {
            return;
        }
        // A rule may give a load an earlier state, which the rules after it then see.
        let screen = if op.code == Opcode::Load && stage == Stage::Value {
            let address = Opcodes::of_value(self.func(), self.func().arg(subject, 0));
            Screen::of(hints, [Opcodes::ALL, address].map(|opcodes| (opcodes, Hints::empty())))
        } else {
            self.screen(subject, hints)
        };
        for rule in rules.candidates(stage, op, &screen) {
            let (unexplored, offers) = (self.unexplored.len(), self.offers.len());
            let state = self.sites[subject].state;
            let stopped = Match::search(self, rule, subject.as_u32(), None, &mut |matched| {
                matched.world.displaced.clear();
                if matches!(stage, Stage::ValueOffer | Stage::EffectOffer) {
                    matched.world.forget_web();
                }
                let Some(new) = matched.build(&rule.rhs).map(|new: Ref| Value::from_u32(new)) else { return false };
                let scene = &mut *matched.world;
                let is_state = matches!(stage, Stage::Effect | Stage::EffectOffer);
                let fits = is_state || scene.func()[new].ty == scene.func()[subject].ty;
                new != subject && fits && scene.is_available(new, scene.place) && found(scene, new, rule)
            });
            if stopped {
                return;
            } else if self.sites[subject].state != state {
                self.restated = Some((subject, rule.id));
            }
            if self.offers.len() == offers {
                self.unexplored.truncate(unexplored);
            }
        }
    }
}
