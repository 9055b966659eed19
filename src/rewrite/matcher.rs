//! Matches patterns by backtracking.

mod told;
mod watched;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::rule::{MAX_SLOTS, Slot};
use super::vocabulary::has_detail;
use super::{Form, Kind, Node, Opcodes, Ref, Rule, Sort, Term, World};
use crate::ir::{Block, Effects, Op, Opcode, Traits, Type, Value, mask};

/// `using` and its like try this many operands, so that wide phis stay linear.
pub const MAX_CHOICES: usize = 8;
/// One attempt gives up after this many steps, and as many more for each repeated operand.
const MAX_STEPS: usize = 4096;
const STEPS_PER_TURN: usize = 64;
/// What setting up an attempt counts as.
const STEPS_PER_ATTEMPT: usize = 2;

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Nothing,
    Ref(Ref),
    Op(Op),
    Type(Type),
    /// A stretch of [`Match::lists`].
    List(u32, u32),
}

/// The rest of a match. It returns true to stop the search and keep the bindings.
pub type Continuation<'a, W> = &'a mut dyn FnMut(&mut Match<W>) -> bool;

/// The nodes that a match has taken apart.
#[derive(Default)]
pub struct Trail {
    nodes: SmallVec<[Ref; 8]>,
    len: usize,
}

impl Trail {
    fn push(&mut self, node: Ref) {
        match self.nodes.get_mut(self.len) {
            Some(stale) => *stale = node,
            None => self.nodes.push(node),
        }
        self.len += 1;
    }

    pub fn iter(&self) -> impl Iterator<Item = &Ref> {
        self.nodes[..self.len].iter()
    }
}

/// One attempt to apply a rule.
pub struct Match<'w, W> {
    pub world: &'w mut W,
    pub nodes: Trail,
    slots: [Bound; MAX_SLOTS],
    /// Which of `slots` count, one bit each.
    filled: u64,
    pub(super) lists: SmallVec<[Bound; 16]>,
    pub(super) steps: usize,
    allowance: usize,
    /// The phi and the input that `from` refers to.
    input: Option<(Block, usize)>,
    /// Whether the watcher is to hear of each part of the pattern.
    is_traced: bool,
}

/// The operands of a node from `start` on; the first two exchanged if `mirrored`.
#[derive(Clone, Copy)]
struct Operands {
    node: Node,
    start: usize,
    mirrored: bool,
}

impl<'w, W: World> Match<'w, W> {
    /// Calls `found` for each match whose guards hold, until it returns true. At the root, only
    /// `node` is tried, if given.
    pub fn search(world: &'w mut W, rule: &Rule, root: Ref, node: Option<Node>, found: Continuation<W>) -> bool {
        if world.budget().is_spent() {
            return false;
        }
        let mut attempt = Match {
            world,
            nodes: Trail::default(),
            slots: [Bound::Nothing; MAX_SLOTS],
            lists: SmallVec::new(),
            steps: 0,
            allowance: MAX_STEPS,
            filled: 0,
            input: None,
            is_traced: false,
        };
        let stopped = match attempt.world.budget().watcher {
            None => attempt.matches_at(&rule.lhs, root, node, &mut |matched| {
                matched.attempt(|matched| matched.all_hold(&rule.guards) && found(matched))
            }),
            Some(_) => attempt.search_watched(rule, root, node, found),
        };
        let steps = attempt.steps + STEPS_PER_ATTEMPT;
        attempt.world.budget().spend(rule.id, steps);
        stopped
    }

    /// Runs `body`, and takes its bindings back unless it returns true.
    #[inline]
    pub fn attempt(&mut self, body: impl FnOnce(&mut Self) -> bool) -> bool {
        let (filled, nodes) = (self.filled, self.nodes.len);
        let done = body(self);
        if !done {
            self.filled = filled;
            self.nodes.len = nodes;
        }
        done
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Bound {
        if self.filled >> slot & 1 == 1 { self.slots[usize::from(slot)] } else { Bound::Nothing }
    }

    /// Whoever overwrites a binding has to put it back: backtracking only empties slots.
    #[inline]
    pub(super) fn set(&mut self, slot: Slot, bound: Bound) {
        self.slots[usize::from(slot)] = bound;
        self.filled = self.filled & !(1 << slot) | u64::from(!matches!(bound, Bound::Nothing)) << slot;
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item = Bound>) -> Bound {
        let start = self.lists.len() as u32;
        self.lists.extend(items);
        Bound::List(start, self.lists.len() as u32)
    }

    pub(super) fn items(&self, list: Bound) -> Option<&[Bound]> {
        match list {
            Bound::List(start, end) => Some(&self.lists[start as usize..end as usize]),
            _ => None,
        }
    }

    /// Binds a slot, or checks it against what it holds.
    #[inline]
    pub(super) fn bind(&mut self, slot: Slot, bound: Bound) -> bool {
        match self.get(slot) {
            Bound::Nothing => self.set(slot, bound),
            old @ Bound::List(..) => return self.items(old) == self.items(bound),
            old => return old == bound,
        }
        true
    }

    /// Like `bind`, for the common case.
    #[inline(always)]
    fn bind_ref(&mut self, slot: Slot, subject: Ref) -> bool {
        if self.filled >> slot & 1 == 1 {
            return matches!(self.slots[usize::from(slot)], Bound::Ref(old) if old == subject);
        }
        self.set(slot, Bound::Ref(subject));
        true
    }

    #[inline(always)]
    fn bind_type(&mut self, slot: Slot, ty: Type) -> bool {
        if self.filled >> slot & 1 == 1 {
            return matches!(self.slots[usize::from(slot)], Bound::Type(old) if old == ty);
        }
        self.set(slot, Bound::Type(ty));
        true
    }

    #[inline]
    fn has_sort(&mut self, subject: Ref, sort: Sort) -> bool {
        match sort {
            Sort::Fixed(ty) => self.world.ty(subject) == ty,
            Sort::Value(slot, shape) => {
                let ty = self.world.ty(subject);
                shape.admits(ty) && self.bind_type(slot, ty)
            }
            _ => true,
        }
    }

    /// Matches a pattern and goes on with `then`.
    pub fn matches(&mut self, pattern: &Term, subject: Ref, then: Continuation<W>) -> bool {
        self.matches_at(pattern, subject, None, then)
    }

    /// Matches each pattern against its subject, in order.
    pub fn matches_all(&mut self, mut pairs: &[(&Term, Ref)], then: Continuation<W>) -> bool {
        self.attempt(|this| {
            while let [(pattern, subject), rest @ ..] = pairs {
                if !this.is_leaf(pattern) {
                    return match rest {
                        [] => this.matches(pattern, *subject, then),
                        _ => this.matches(pattern, *subject, &mut |this| this.matches_all(rest, then)),
                    };
                } else if !this.matches_leaf(pattern, *subject) {
                    return false;
                }
                pairs = rest;
            }
            then(this)
        })
    }

    /// Whether a pattern can match in only one way, and so needs no continuation.
    #[inline(always)]
    fn is_leaf(&self, pattern: &Term) -> bool {
        matches!(pattern.kind, Kind::Wild | Kind::Var(_) | Kind::Number(_)) && !self.is_traced
    }

    /// The caller has to take the bindings back if this fails.
    #[inline]
    fn matches_leaf(&mut self, pattern: &Term, subject: Ref) -> bool {
        self.steps += 1;
        let fits = match pattern.kind {
            Kind::Var(_) if pattern.constant => self.world.int(subject).is_some(),
            Kind::Number(number) => self
                .world
                .int(subject)
                .is_some_and(|found| self.world.ty(subject).bits().and_then(|bits| fit(number, bits)) == Some(found)),
            _ => true,
        };
        fits && self.has_sort(subject, pattern.sort)
            && if let Kind::Var(slot) = pattern.kind { self.bind_ref(slot, subject) } else { true }
    }

    fn matches_at(&mut self, pattern: &Term, subject: Ref, only: Option<Node>, then: Continuation<W>) -> bool {
        if self.is_traced {
            return self.matches_traced(pattern, subject, only, then);
        }
        self.matches_here(pattern, subject, only, then)
    }

    #[inline(always)]
    fn matches_here(&mut self, pattern: &Term, subject: Ref, only: Option<Node>, then: Continuation<W>) -> bool {
        self.steps += 1;
        self.steps < self.allowance
            && (pattern.opcodes == Opcodes::ALL || pattern.opcodes.meets(self.world.opcodes(subject, pattern.sort)))
            && self.attempt(|this| this.has_sort(subject, pattern.sort) && this.descend(pattern, subject, only, then))
    }

    #[inline(never)]
    fn descend(&mut self, pattern: &Term, subject: Ref, only: Option<Node>, then: Continuation<W>) -> bool {
        let args = &pattern.args;
        let is_leaf = |this: &Self, code| this.world.leaf(subject).is_some_and(|op| op.code == code);
        match pattern.kind {
            Kind::Wild | Kind::Var(_) | Kind::Number(_) => self.matches_leaf(pattern, subject) && then(self),
            Kind::Form(Form::Null, _) => is_leaf(self, Opcode::Null) && then(self),
            Kind::Form(Form::Undef, _) => is_leaf(self, Opcode::Undef) && then(self),
            Kind::Form(Form::Poison, _) => is_leaf(self, Opcode::Poison) && then(self),
            Kind::Form(Form::As, _) if self.is_leaf(&args[0]) => {
                self.matches_leaf(&args[0], subject) && self.matches_at(&args[1], subject, only, then)
            }
            Kind::Form(Form::As, _) => {
                self.matches_at(&args[0], subject, only, &mut |this| this.matches_at(&args[1], subject, only, then))
            }
            Kind::Form(Form::Either, _) => args.iter().any(|choice| self.matches_at(choice, subject, only, then)),
            Kind::Form(Form::From, _) => self.input.is_some_and(|(block, index)| {
                let edge = self.world.func()[block].preds[index].as_u32();
                self.matches_all(&[(&args[0], edge), (&args[1], subject)], then)
            }),
            Kind::Op(..) | Kind::OpVar { .. } | Kind::Form(Form::Offset | Form::Using | Form::Effect, _) => {
                if let Some(node) = only {
                    return self.take_apart(pattern, node, then);
                }
                let mut nth = 0;
                while let Some(node) = self.world.node(subject, nth, pattern.sort == Sort::State) {
                    if self.take_apart(pattern, node, then) {
                        return true;
                    }
                    nth += 1;
                }
                false
            }
            Kind::Form(..) => W::match_form(self, pattern, subject, then),
            Kind::List(_) | Kind::Repeat(_) => false,
        }
    }

    fn take_apart(&mut self, pattern: &Term, node: Node, then: Continuation<W>) -> bool {
        let args = &pattern.args[..];
        let operands = Operands { node, start: 0, mirrored: false };
        let (op, code) = (node.op, node.op.code);
        let fits = match pattern.kind {
            Kind::Op(named, flags) => named.code == code && node.flags.contains(flags),
            Kind::OpVar { .. } => self.world.func().is_pure(op),
            Kind::Form(Form::Offset, flags) => code == Opcode::Gep && node.flags.contains(flags),
            Kind::Form(Form::Effect, _) => {
                !code.is(Traits::TERMINATOR) && self.world.func().effects(op).intersects(Effects::ORDERED)
            }
            _ => true,
        };
        let mirror = |op: Op| op.mirrored().filter(|_| args.len() == 2 && !args.iter().any(Term::is_variadic));
        fits && self.attempt(|this| {
            this.nodes.push(node.id);
            match pattern.kind {
                Kind::Op(..) if has_detail(code) => match this.is_leaf(&args[0]) {
                    true => this.matches_leaf(&args[0], op.detail) && this.operands(&args[1..], operands, then),
                    false => this.matches(&args[0], op.detail, &mut |this| this.operands(&args[1..], operands, then)),
                },
                Kind::Op(named, _) => {
                    named.predicate() == op.predicate() && this.operands(args, operands, then)
                        || mirror(op) == Some(named)
                            && this.operands(args, Operands { mirrored: true, ..operands }, then)
                }
                Kind::OpVar { slot, .. } => {
                    [(Some(op), false), (mirror(op), true)].into_iter().any(|(op, mirrored)| {
                        this.attempt(|this| {
                            op.is_some_and(|op| this.bind(slot, Bound::Op(op)))
                                && this.operands(args, Operands { mirrored, ..operands }, then)
                        })
                    })
                }
                Kind::Form(Form::Offset, _) => this.world.offset(node.id).is_some_and(|distance| {
                    let base = this.world.operand(node.id, 0);
                    this.matches_all(&[(&args[1], distance), (&args[0], base)], then)
                }),
                Kind::Form(Form::Effect, _) => {
                    let is_same = match args[0].kind {
                        Kind::Var(slot) => this.bind(slot, Bound::Op(op)) || this.is_like_earlier(slot, node.id),
                        _ => args[0].kind == Kind::Wild,
                    };
                    is_same && this.operands(&args[1..], operands, then)
                }
                _ => (0..node.arity.min(MAX_CHOICES)).any(|index| {
                    let operand = this.world.operand(node.id, index);
                    this.matches(&args[0], operand, then)
                }),
            }
        })
    }

    /// Whether an effect differs only in attributes from the one that bound an operator variable.
    fn is_like_earlier(&self, slot: Slot, effect: Ref) -> bool {
        let func = self.world.func();
        let first = self
            .nodes
            .iter()
            .map(|&node| Value::from_u32(node))
            .find(|&node| Bound::Op(func[node].op) == self.get(slot));
        first.is_some_and(|first| func.is_similar(first, Value::from_u32(effect)))
    }

    fn operand(&mut self, Operands { node, start, mirrored }: Operands) -> Ref {
        if node.op.code == Opcode::Phi {
            self.input = Some((Block::new(node.op.detail as usize), start));
        }
        self.world.operand(node.id, start ^ usize::from(mirrored))
    }

    fn operands(&mut self, mut patterns: &[Term], mut operands: Operands, then: Continuation<W>) -> bool {
        self.attempt(|this| {
            while let [pattern, rest @ ..] = patterns
                && this.is_leaf(pattern)
            {
                let operand = (operands.start < operands.node.arity).then(|| this.operand(operands));
                if !operand.is_some_and(|operand| this.matches_leaf(pattern, operand)) {
                    return false;
                }
                (patterns, operands.start) = (rest, operands.start + 1);
            }
            this.other_operands(patterns, operands, then)
        })
    }

    /// Goes on from an operand whose pattern is no leaf.
    fn other_operands(&mut self, patterns: &[Term], operands: Operands, then: Continuation<W>) -> bool {
        let left = operands.node.arity - operands.start;
        let Some((pattern, rest)) = patterns.split_first() else { return left == 0 && then(self) };
        let Some(spare) = left.checked_sub(rest.iter().filter(|term| !term.is_variadic()).count()) else {
            return false;
        };
        let skip = |count| Operands { start: operands.start + count, ..operands };
        match &pattern.kind {
            Kind::List(slot) => {
                let items: SmallVec<[Bound; 8]> =
                    (0..spare).map(|index| Bound::Ref(self.operand(skip(index)))).collect();
                let list = self.list(items);
                self.attempt(|this| this.bind(*slot, list) && this.operands(rest, skip(spare), then))
            }
            Kind::Repeat(_) if pattern.args.iter().all(|arg| arg.kind == Kind::Wild) => {
                self.operands(rest, skip(spare), then)
            }
            Kind::Repeat(_) => self.repeat(pattern, spare, &mut |this, index| this.operand(skip(index)), &mut |this| {
                this.operands(rest, skip(spare), then)
            }),
            _ if spare == 0 => false,
            _ => {
                let operand = self.operand(operands);
                match rest {
                    [] => left == 1 && self.matches(pattern, operand, then),
                    _ => self.matches(pattern, operand, &mut |this| this.operands(rest, skip(1), then)),
                }
            }
        }
    }

    /// Matches a repetition against `count` items. Only the first turn backtracks, which is enough
    /// to settle the variables that all turns share.
    pub fn repeat(
        &mut self,
        pattern: &Term,
        count: usize,
        item: &mut dyn FnMut(&mut Match<W>, usize) -> Ref,
        then: Continuation<W>,
    ) -> bool {
        let Kind::Repeat(sequences) = &pattern.kind else { return false };
        let stride = pattern.args.len();
        self.allowance += count * STEPS_PER_TURN;
        let first = (count > 0).then(|| item(self, 0));
        let mut finish = |this: &mut Match<W>| {
            let mut rows: SmallVec<[Bound; 16]> = SmallVec::new();
            for index in 0..count {
                if index > 0 {
                    let subject = item(this, index);
                    if !this.matches_all(&[(&pattern.args[index % stride], subject)], &mut |_| true) {
                        return false;
                    }
                }
                if (index + 1).is_multiple_of(stride) {
                    for &slot in sequences {
                        rows.push(this.get(slot));
                        this.set(slot, Bound::Nothing);
                    }
                }
            }
            for (column, &slot) in sequences.iter().enumerate() {
                let start = this.lists.len() as u32;
                rows.chunks_exact(sequences.len()).for_each(|row| this.lists.push(row[column]));
                this.set(slot, Bound::List(start, this.lists.len() as u32));
            }
            then(this)
        };
        count.is_multiple_of(stride)
            && match first {
                Some(subject) => self.matches(&pattern.args[0], subject, &mut |this| {
                    let first: SmallVec<[Bound; 4]> = sequences.iter().map(|&slot| this.get(slot)).collect();
                    this.attempt(&mut finish) || {
                        sequences.iter().zip(first).for_each(|(&slot, bound)| this.set(slot, bound));
                        false
                    }
                }),
                None => self.attempt(finish),
            }
    }
}

/// The bits of a literal, if it is a signed or an unsigned number of this width.
pub fn fit(number: i128, bits: u32) -> Option<u128> {
    let truncated = number as u128 & mask(bits);
    (truncated == number as u128 || crate::ir::signed(truncated, bits) == number).then_some(truncated)
}
