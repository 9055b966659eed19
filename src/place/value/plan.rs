//! Spells out a node of the e-graph as instructions at a place.

mod refusal;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::graph::Id;
use crate::ir::{Args, Block, Flags, Location, Op, Opcode, Traits, Type, Value, ValueData};
use crate::place::{Marks, Place, Scene};
use crate::rewrite::RuleId;

/// A plan has new instructions this many levels below its root.
const MAX_DEPTH: u32 = 3;
/// The search for a plan looks at this many nodes, and as many more for each input of a phi.
const MAX_NODES: usize = 24;
/// Of the values that supply a class, this many are tried.
const MAX_SUPPLIERS: usize = 32;

/// An operand with more uses than this is not expected to lose them all.
const MAX_SHARERS: u32 = 3;

/// An operand in a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Have(Value),
    /// An index into [`Plan::steps`].
    New(usize),
}

/// An instruction that is yet to be made. A phi has its block as its detail.
pub(super) struct Step {
    pub op: Op,
    pub ty: Type,
    pub class: Id,
    pub operands: SmallVec<[Part; 3]>,
    /// The flags that every instruction it stands for has; `None` until it has met one.
    pub flags: Option<Flags>,
    pub location: Option<Location>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    /// The values that the replaced instruction is made from, which are the best to use.
    familiar: SmallVec<[(Id, Value); 8]>,
    /// The classes being planned, which may not be their own operands.
    open: SmallVec<[Id; 4]>,
    nodes_left: usize,
}

impl Scene<'_, '_> {
    /// The alternatives to an instruction that its class holds, each with the rule that found it.
    pub(in crate::place) fn alternatives(&mut self, inst: Value) -> SmallVec<[(Value, Option<RuleId>); 2]> {
        let mut found = SmallVec::new();
        let Some(class) = self.sites[inst].class.map(|class| self.graph.find(class)) else { return found };
        let data = self.graph.data(class);
        if data.forms.len() == 1 && data.united_by.is_none() || self.is(inst, Marks::EXHAUSTED) {
            return found;
        }
        let (forms, united_by, place) = (data.forms.clone(), data.united_by, self.place_of(inst));
        let existing =
            data.suppliers.iter().take(MAX_SUPPLIERS).copied().filter(|&other| self.is_available(other, place));
        let existing: SmallVec<[Value; 2]> = existing.collect();
        if let Some(other) = existing.into_iter().find(|&other| self.can_stand_for(other, inst)) {
            found.push((other, united_by));
            return found;
        }
        let mut plan = Plan::default();
        self.note_familiar(&mut plan, inst, 2);
        plan.open.push(class);
        for form in forms {
            plan.steps.clear();
            plan.nodes_left = MAX_NODES;
            if let Some((root, _)) = self.plan_node(&mut plan, form, place, MAX_DEPTH)
                && self.may_gain(&plan, root, inst)
                && self.justify(&mut plan, root, inst)
                && let Some(value) = self.at(place, |this| this.carry_out(&plan, root, this.func()[inst].location))
                && value != inst
                && !found.iter().any(|&(other, _)| other == value)
            {
                self.mark(value, Marks::EXHAUSTED);
                found.push((value, self.graph.cause(form).or(united_by)));
            }
        }
        found
    }

    fn note_familiar(&mut self, plan: &mut Plan, inst: Value, depth: u32) {
        for arg in self.args(inst).into_iter().take(8) {
            if let Some(class) = self.sites[arg].class {
                plan.familiar.push((self.graph.find(class), arg));
            }
            if depth > 0 && self.func().is_pure(self.func()[arg].op) {
                self.note_familiar(plan, arg, depth - 1);
            }
        }
    }

    /// Whether a plan does other work than an instruction, or spares an operand that few others need.
    fn may_gain(&self, plan: &Plan, root: Part, inst: Value) -> bool {
        let Part::New(step) = root else { return true };
        let (func, step, data) = (self.func(), &plan.steps[step], &self.func()[inst]);
        if data.op.code == Opcode::Phi {
            let inputs = data.args.iter().map(|&arg| Part::Have(arg));
            return step.op != Op::new(Opcode::Phi, data.block.index()) || !step.operands.iter().copied().eq(inputs);
        }
        let is_spared = |&arg: &Value| {
            !func.code(arg).is(Traits::LEAF)
                && self.sites[arg].uses <= MAX_SHARERS
                && !step.operands.contains(&Part::Have(arg))
        };
        step.op.code.operation() != data.op.code.operation() || data.args.iter().any(is_spared)
    }

    /// A way to compute a node at a place, with the number of instructions that it adds.
    fn plan_node(&self, plan: &mut Plan, form: Id, place: Place, depth: u32) -> Option<(Part, usize)> {
        let node = self.graph.node(form);
        let block = (node.op.code == Opcode::Phi).then(|| Block::new(node.op.detail as usize));
        let fits = block.map_or(self.func().is_pure(node.op), |block| {
            place.host.is_none() && self.cfg.dominates(block, self.home(place.anchor))
        });
        plan.nodes_left = plan.nodes_left.checked_sub(1).filter(|_| fits)?;
        let (mut operands, mut added) = (SmallVec::new(), 1);
        for (index, operand) in self.graph.operands(form).enumerate() {
            let place = block.map_or(place, |block| self.place_on(self.func()[block].preds[index]));
            plan.nodes_left += usize::from(block.is_some()) * 2;
            let (part, more) = self.plan_class(plan, operand, place, depth)?;
            operands.push(part);
            added += more;
        }
        plan.steps.push(Step {
            op: node.op,
            ty: node.ty,
            class: self.graph.find(form),
            operands,
            flags: None,
            location: None,
        });
        Some((Part::New(plan.steps.len() - 1), added))
    }

    fn plan_class(&self, plan: &mut Plan, class: Id, place: Place, depth: u32) -> Option<(Part, usize)> {
        let data = self.graph.data(class);
        let familiar = plan.familiar.iter().filter(|known| known.0 == class).map(|known| known.1);
        let mut existing =
            data.constant.into_iter().chain(familiar).chain(data.suppliers.iter().take(MAX_SUPPLIERS).copied());
        if let Some(value) = existing.find(|&value| self.is_available(value, place)) {
            return Some((Part::Have(value), 0));
        }
        if depth == 0 || plan.open.contains(&class) {
            return None;
        }
        plan.open.push(class);
        let best = data
            .forms
            .iter()
            .filter_map(|&form| self.plan_node(plan, form, place, depth - 1))
            .min_by_key(|found| found.1);
        plan.open.pop();
        best
    }

    /// Makes the instructions of a plan at the current place.
    fn carry_out(&mut self, plan: &Plan, part: Part, location: Location) -> Option<Value> {
        let step = match part {
            Part::Have(value) => return Some(value),
            Part::New(step) => &plan.steps[step],
        };
        let (mut op, flags) = (step.op, step.flags.unwrap_or_default());
        let block = (op.code == Opcode::Phi).then(|| Block::new(op.detail as usize));
        let mut args = Args::new();
        for (index, &operand) in step.operands.iter().enumerate() {
            let place = block.map_or(self.place, |block| self.place_on(self.func()[block].preds[index]));
            args.push(self.at(place, |this| this.carry_out(plan, operand, location))?);
        }
        if let Some(mirrored) = op.mirrored().filter(|_| self.func().code(args[0]).is(Traits::CONSTANT)) {
            args.swap(0, 1);
            op = mirrored;
        }
        // The plan was checked as it stands, and the class is known: there is nothing to simplify.
        let outer = std::mem::replace(&mut self.nesting, u32::MAX);
        let made = match block {
            Some(block) => self.make_phi(block, args, flags),
            None => self.make(ValueData {
                flags,
                args,
                location: step.location.unwrap_or(location),
                ..ValueData::new(op, step.ty, &[])
            }),
        };
        self.nesting = outer;
        let made = made?;
        if !self.is(made, Marks::LOWERED) {
            self.at(self.place_of(made), |this| this.learn(made));
            self.sites[made].class = Some(step.class);
        }
        Some(made)
    }
}
