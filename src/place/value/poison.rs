//! Checks that a term of the same class refines the value it would replace.
//!
//! The e-graph has shown the two equal wherever no poison or undef is involved. What remains is that
//! the new term is poison only if the old one is, reads no undefined value more often, and traps
//! only where the old one has. On the way, new instructions earn the flags of those they stand for.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::plan::{Part, Plan};
use crate::graph::Id;
use crate::ir::{Block, Flags, Meaning, Op, Opcode, Traits, Type, Value};
use crate::place::{Marks, Scene};

/// A cone fits in the bits of a word.
const MAX_CONE: usize = 48;
const MAX_DEPTH: u32 = 5;
const MAX_STEPS: usize = 256;
const MAX_FIRST_CASES: usize = 8;

/// One case of the choice that a phi or a select makes.
#[derive(Clone, Copy, PartialEq)]
enum Case {
    Always,
    /// The block was entered by the edge at this index.
    Edge(Block, usize),
    /// The condition of this class has this value.
    When(Id, bool),
}

/// A term, and whether it lies before the edge of the case, where a loop has its previous values.
#[derive(Clone, Copy)]
struct Seen {
    part: Part,
    crossed: bool,
}

/// The values whose poison makes the old value poison, as a tree in preorder.
#[derive(Default)]
struct Cone {
    /// Each value with whether it is crossed, and the end of its subtree.
    entries: SmallVec<[(Value, bool, usize); 16]>,
    /// The entries that the new term has used up, so that it reads no undefined value twice.
    used: u64,
}

impl Cone {
    /// Uses up an entry and all below it, unless some of that is used.
    fn take(&mut self, index: usize) -> bool {
        let subtree = (1 << self.entries[index].2) - (1 << index);
        let is_free = self.used & subtree == 0;
        self.used |= if is_free { subtree } else { 0 };
        is_free
    }
}

struct Check<'c, 's, 'a> {
    scene: &'c Scene<'s, 'a>,
    plan: &'c mut Plan,
    case: Case,
    /// Existing instructions that pass only without the flags or metadata that a twin lacks.
    weakenings: Vec<(Value, Value)>,
    steps: usize,
}

impl Scene<'_, '_> {
    /// Whether an operation can give poison without flags. `amount` is its second operand.
    pub(in crate::place) fn may_make_poison(&self, op: Op, ty: Type, amount: Option<Value>) -> bool {
        let is_in_range = || {
            amount
                .and_then(|amount| self.func().as_int(amount))
                .zip(ty.bits())
                .is_some_and(|(by, bits)| by < bits.into())
        };
        op.code.is(Traits::SHAPED) || op.code.is(Traits::POISONS) && !is_in_range()
    }

    /// Whether an existing value of its class may replace `old`. If only flags are in the way, they
    /// go at the end of the round.
    pub(in crate::place) fn can_stand_for(&mut self, new: Value, old: Value) -> bool {
        if self.is_repetition(old, new) {
            return true;
        }
        let Some(weakenings) = self.check(&mut Plan::default(), Part::Have(new), old) else { return false };
        let passes = weakenings.is_empty();
        if !self.is(old, Marks::NEW) {
            self.weakenings.extend(weakenings);
        }
        passes
    }

    /// Whether an instruction is an earlier one again, with no fewer promises.
    fn is_repetition(&self, later: Value, earlier: Value) -> bool {
        let (func, a, b) = (self.func(), &self.func()[later], &self.func()[earlier]);
        (a.op, a.attachments) == (b.op, b.attachments)
            && a.args[..] == b.args[..]
            && a.flags.contains(b.flags)
            && (func.is_pure(a.op) || a.op.code == Opcode::Load && self.state_of(later) == self.state_of(earlier))
    }

    /// Whether a plan may replace `old`.
    pub(super) fn justify(&self, plan: &mut Plan, root: Part, old: Value) -> bool {
        self.check(plan, root, old).is_some_and(|weakenings| weakenings.is_empty())
    }

    fn check(&self, plan: &mut Plan, root: Part, old: Value) -> Option<Vec<(Value, Value)>> {
        let mut check = Check { scene: self, plan, case: Case::Always, weakenings: Vec::new(), steps: 0 };
        let root = Seen { part: root, crossed: false };
        let mut passes_in = |cases: &[Case]| {
            check.plan.steps.iter_mut().for_each(|step| (step.flags, step.location) = (None, None));
            check.weakenings.clear();
            cases.iter().all(|&case| {
                (check.case, check.steps) = (case, 0);
                check.refines(root, old, false, 0)
            })
        };
        // Case by case, a plan may earn more flags. That is not worth going through a wide phi for.
        let split = self.cases(old, 2).unwrap_or_default();
        let mut attempts = [&split[..], &[Case::Always]];
        attempts.rotate_left(usize::from(split.len() > MAX_FIRST_CASES));
        let passes = attempts.into_iter().any(|cases| !cases.is_empty() && passes_in(cases));
        passes.then_some(check.weakenings)
    }

    /// The cases of the first phi or select that a value depends on.
    fn cases(&self, value: Value, depth: u32) -> Option<SmallVec<[Case; 4]>> {
        let data = &self.func()[value];
        match data.op.code {
            Opcode::Phi if !data.args.is_empty() => {
                Some((0..data.args.len()).map(|index| Case::Edge(data.block, index)).collect())
            }
            Opcode::Select => {
                let condition = self.graph.find(self.sites[data.args[0]].class.filter(|_| !data.ty.is_vector())?);
                Some([true, false].map(|truth| Case::When(condition, truth)).into_iter().collect())
            }
            code if code.is(Traits::PURE) && depth > 0 => data.args.iter().find_map(|&arg| self.cases(arg, depth - 1)),
            _ => None,
        }
    }
}

impl Check<'_, '_, '_> {
    fn op(&self, part: Part) -> (Op, Type) {
        match part {
            Part::New(step) => (self.plan.steps[step].op, self.plan.steps[step].ty),
            Part::Have(value) => {
                let data = &self.scene.func()[value];
                (if data.op.code == Opcode::Phi { Op::new(Opcode::Phi, data.block.index()) } else { data.op }, data.ty)
            }
        }
    }

    fn operand(&self, part: Part, index: usize) -> Option<Part> {
        match part {
            Part::New(step) => self.plan.steps[step].operands.get(index).copied(),
            Part::Have(value) => {
                self.scene.func()[value].args.get(index).map(|&arg| Part::Have(self.scene.func().resolve(arg)))
            }
        }
    }

    fn operands(&self, term: Seen) -> SmallVec<[Seen; 4]> {
        let mut operands = SmallVec::new();
        while let Some(part) = self.operand(term.part, operands.len()) {
            operands.push(Seen { part, ..term });
        }
        operands
    }

    fn class(&self, part: Part) -> Option<Id> {
        let class = match part {
            Part::New(step) => Some(self.plan.steps[step].class),
            Part::Have(value) => self.scene.sites[value].class,
        };
        class.map(|class| self.scene.graph.find(class))
    }

    /// What a phi or a select comes down to in this case.
    fn chosen(&self, term: Seen) -> Option<Seen> {
        let (op, _) = Some(self.op(term.part)).filter(|(op, _)| matches!(op.code, Opcode::Phi | Opcode::Select))?;
        if let (Opcode::Select, Some(Part::Have(condition))) = (op.code, self.operand(term.part, 0))
            && let Some(truth) = self.scene.func().as_int(condition)
        {
            return Some(Seen { part: self.operand(term.part, 2 - truth as usize)?, ..term });
        }
        match self.case {
            Case::Edge(block, index) if op == Op::new(Opcode::Phi, block.index()) && !term.crossed => {
                Some(Seen { part: self.operand(term.part, index)?, crossed: true })
            }
            Case::When(condition, truth)
                if op.code == Opcode::Select && self.class(self.operand(term.part, 0)?) == Some(condition) =>
            {
                Some(Seen { part: self.operand(term.part, if truth { 1 } else { 2 })?, ..term })
            }
            _ => None,
        }
    }

    /// Whether a value is the same on both sides of the edge, or is seen from the same side.
    fn is_in_step(&self, value: Value, a: bool, b: bool) -> bool {
        a == b || matches!(self.case, Case::Edge(block, _) if self.scene.is_above(value, block))
    }

    fn grow(&self, cone: &mut Cone, value: Value, crossed: bool, depth: u32) {
        let index = cone.entries.len();
        if index == MAX_CONE {
            return;
        }
        cone.entries.push((value, crossed, 0));
        let (term, code) = (Seen { part: Part::Have(value), crossed }, self.scene.func().code(value));
        let spreading = if code.is(Traits::SPREADS) { usize::MAX } else { usize::from(code == Opcode::Select) };
        let below = (0..spreading).map_while(|index| self.operand(term.part, index)).map(|part| Seen { part, crossed });
        for seen in below.chain(self.chosen(term)).filter(|_| depth < MAX_DEPTH) {
            if let Part::Have(value) = seen.part {
                self.grow(cone, value, seen.crossed, depth + 1);
            }
        }
        cone.entries[index].2 = cone.entries.len();
    }

    fn refines(&mut self, new: Seen, old: Value, crossed: bool, depth: u32) -> bool {
        if new.part == Part::Have(old) && self.is_in_step(old, new.crossed, crossed) {
            return true;
        }
        let mut cone = Cone::default();
        self.grow(&mut cone, old, crossed, 0);
        self.is_covered(new, &mut cone, depth)
    }

    /// Whether a term is poison only if the root of the cone is.
    fn is_covered(&mut self, term: Seen, cone: &mut Cone, depth: u32) -> bool {
        self.steps += 1;
        let (scene, (op, ty)) = (self.scene, self.op(term.part));
        if let Part::Have(value) = term.part {
            let is_it = |cone: &Cone, index: usize| {
                cone.entries[index].0 == value && self.is_in_step(value, term.crossed, cone.entries[index].1)
            };
            if scene.is_defined(value) || (0..cone.entries.len()).any(|index| is_it(cone, index) && cone.take(index)) {
                return true;
            }
        }
        if depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return false;
        }
        let own_flags = if let Part::Have(value) = term.part { scene.func()[value].flags } else { Flags::empty() };
        if let Some(chosen) = self.chosen(term).filter(|_| own_flags.is_empty()) {
            let condition = (op.code == Opcode::Select).then(|| self.operands(term)[0]);
            return condition.into_iter().chain([chosen]).all(|operand| self.is_covered(operand, cone, depth + 1));
        }
        for index in 0..cone.entries.len() {
            let (witness, crossed, _) = cone.entries[index];
            let (used, weakenings) = (cone.used, self.weakenings.len());
            if let Some(pairs) = self.pair_up(term, witness, crossed, depth)
                && self.may_follow(term, crossed)
                && cone.take(index)
                && pairs.into_iter().all(|(new, old)| self.refines(new, old, crossed, depth + 1))
            {
                self.inherit(term.part, witness);
                return true;
            }
            cone.used = used;
            self.weakenings.truncate(weakenings);
        }
        let amount =
            self.operand(term.part, 1).and_then(|part| if let Part::Have(value) = part { Some(value) } else { None });
        if let Part::New(step) = term.part {
            self.plan.steps[step].flags = Some(Flags::empty());
        }
        let is_new = matches!(term.part, Part::New(_));
        // One poison lane spoils all that it is cast into, which may be more than it spoiled before.
        let joins_lanes = op.code == Opcode::BitCast && self.op(self.operands(term)[0].part).1.is_vector();
        let may_trap = is_new && scene.may_trap(op, amount);
        let is_plain = op.code.is(Traits::PURE) && !(joins_lanes || may_trap || scene.may_make_poison(op, ty, amount));
        // The inputs of another phi are of another time, so they have to be defined on their own.
        let mut nothing = Cone::default();
        let cone = if is_plain { cone } else { &mut nothing };
        own_flags.is_empty()
            && (is_plain || op.code == Opcode::Phi && is_new)
            && self.operands(term).into_iter().all(|operand| self.is_covered(operand, cone, depth + 1))
    }

    /// A new instruction that may trap has to run after its witness, not before or instead of it.
    fn may_follow(&self, term: Seen, witness_crossed: bool) -> bool {
        let divisor =
            self.operand(term.part, 1).and_then(|part| if let Part::Have(value) = part { Some(value) } else { None });
        matches!(term.part, Part::Have(_))
            || !self.scene.may_trap(self.op(term.part).0, divisor)
            || !matches!(self.case, Case::When(..)) && (witness_crossed || !term.crossed)
    }

    /// The operands of a term beside those of an old instruction, if the two compute the same.
    fn pair_up(&mut self, term: Seen, old: Value, crossed: bool, depth: u32) -> Option<SmallVec<[(Seen, Value); 4]>> {
        let (scene, (op, ty)) = (self.scene, self.op(term.part));
        let (old_op, old_ty) = self.op(Part::Have(old));
        if ty != old_ty || op.code != old_op.code || op.code.is(Traits::LEAF) {
            return None;
        }
        let (operands, args) = (self.operands(term), scene.args(old));
        let has_same_class = term.crossed == crossed
            && self.class(term.part).is_some_and(|class| Some(class) == self.class(Part::Have(old)));
        if !scene.func().is_pure(op) {
            // Two reads of the same state and address give the same, poison included.
            let same_state = matches!(term.part, Part::Have(new) if scene.has_state(new) && scene.state_of(new) == scene.state_of(old));
            let is_twin = op == old_op && has_same_class && (same_state || op.code == Opcode::Phi);
            return is_twin.then(|| {
                operands.into_iter().zip(args).take(if op.code == Opcode::Load { 0 } else { usize::MAX }).collect()
            });
        }
        let offset = |part| match part {
            Part::Have(value) => scene.sites[value].offset.map(i128::from),
            Part::New(step) => {
                let step: &super::plan::Step = &self.plan.steps[step];
                let (&[_, Part::Have(distance)], true) =
                    (&step.operands[..], scene.func().pools.types[op.detail as usize] == Type::int(8))
                else {
                    return None;
                };
                Some(crate::ir::signed(scene.func().as_int(distance)?, scene.func()[distance].ty.bits()?))
            }
        };
        // With one index, or none that is negative, flags mean the same for any spelling of an offset.
        let is_direct = |value: Value| scene.func().steps_forward(value);
        if op.code == Opcode::Gep
            && offset(term.part).is_some()
            && offset(term.part) == offset(Part::Have(old))
            && (op == old_op && operands.len() == 2 && args.len() == 2
                || !matches!(term.part, Part::Have(new) if !is_direct(new)) && is_direct(old))
        {
            return self
                .is_equal(operands[0], args[0], crossed, depth)
                .then(|| SmallVec::from_slice(&[(operands[0], args[0])]));
        }
        let straight = (op == old_op && operands.len() == args.len())
            .then(|| operands.iter().copied().zip(args.iter().copied()).collect());
        let mirrored =
            (op.mirrored() == Some(old_op)).then(|| operands.iter().copied().zip(args.iter().copied().rev()).collect());
        [straight, mirrored].into_iter().flatten().find(|pairs: &SmallVec<[(Seen, Value); 4]>| {
            pairs.iter().all(|&(new, old)| self.is_equal(new, old, crossed, depth))
        })
    }

    /// Whether a term has the value of an old one in this case.
    fn is_equal(&mut self, term: Seen, old: Value, crossed: bool, depth: u32) -> bool {
        self.steps += 1;
        let is_same = term.part == Part::Have(old)
            || self.class(term.part).is_some_and(|class| Some(class) == self.class(Part::Have(old)));
        if is_same && self.is_in_step(old, term.crossed, crossed) {
            return true;
        }
        if depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return false;
        }
        match (self.chosen(term), self.chosen(Seen { part: Part::Have(old), crossed })) {
            (Some(term), _) => self.is_equal(term, old, crossed, depth + 1),
            (_, Some(Seen { part: Part::Have(old), crossed })) => self.is_equal(term, old, crossed, depth + 1),
            _ => self.pair_up(term, old, crossed, depth + 1).is_some(),
        }
    }

    /// Lets a term have no more flags than the old instruction that it stands for.
    fn inherit(&mut self, part: Part, witness: Value) {
        let func = self.scene.func();
        match part {
            Part::New(step) => {
                let step = &mut self.plan.steps[step];
                step.flags = Some(step.flags.unwrap_or(Flags::all()) & func[witness].flags);
                step.location =
                    Some(step.location.map_or(func[witness].location, |at| at.merge(func[witness].location)));
            }
            Part::Have(value) => {
                let is_harmful = |attachment: &crate::ir::Attachment| {
                    attachment.meaning.may_poison() && !func.attachments(witness).contains(attachment)
                };
                let is_checked =
                    func.attachments(value).iter().any(|attachment| attachment.meaning == Meaning::NoUndef);
                if !func[witness].flags.contains(func[value].flags - Flags::TAIL)
                    || !is_checked && func.attachments(value).iter().any(is_harmful)
                {
                    self.weakenings.push((value, witness));
                }
            }
        }
    }
}
