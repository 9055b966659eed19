//! Applies equalities to each node as it is added, and again where classes have merged.

use cranelift_entity::EntityRef;

use super::{Graph, Id, Ids, Saturator};
use crate::collections::IndexMap;
use crate::ir::{Block, Op, Opcode, Type};
use crate::rewrite::{Form, Hints, Kind, Match, Opcodes, Ref, RuleId, Screen, Stage, repeats};

/// Rules apply to the results of rules this many times over before the rest is left to `saturate`.
const MAX_DEPTH: u32 = 4;
/// Rules may make this many nodes of one node of the program, and more for each input of its phis.
/// Beyond that, only those that add nothing apply.
const FUEL: usize = 12;
const FUEL_PER_OPERAND: usize = 4;
/// The most times that `saturate` goes over what has changed.
const MAX_SWEEPS: usize = 3;
/// One rule is applied to one node in at most this many ways.
const MAX_MATCHES: usize = 4;

impl Graph {
    /// Unites two classes whose users have met both in an earlier round.
    pub fn reunite(&mut self, a: Id, b: Id) {
        let grown = self.grown.len();
        self.unite(a, b, None);
        self.grown.truncate(grown);
    }

    /// Unites two classes for a rule, or for the lowering itself.
    pub fn unite(&mut self, a: Id, b: Id, rule: Option<RuleId>) {
        let (a, b) = (self.find(a), self.find(b));
        if a == b {
            return;
        }
        // The users of a constant gain nothing from its other nodes.
        let has_users = |class: Id| self.egraph[class].parents().len() > 0 && self.data(class).constant.is_none();
        let has_news = |class: Id| !self.data(class).forms.is_empty();
        let news = |class: Id| match self.data(class) {
            data if data.known.is_none() && !has_users(class) => data.opcodes,
            _ => Opcodes::ALL,
        };
        let gains = [(a, b), (b, a)].into_iter().filter(|&(old, new)| has_users(old) && has_news(new));
        self.grown.extend(gains.map(|(_, new)| news(new)).reduce(Opcodes::or).map(|news| (a, news)));
        self.egraph.analysis.uniting = rule.or(self.egraph.analysis.uniting);
        self.egraph.union(a, b);
    }
}

impl Saturator<'_> {
    /// The class of an operation, with all that the rules make of it; `None` if it is ill-formed.
    pub fn add(&mut self, op: Op, ty: Type, operands: Ids) -> Option<Id> {
        let constant = |index: usize| self.graph.data(operands[index]).constant;
        let int = |index| self.func.as_int(constant(index)?);
        if self.func.is_pure(op)
            && !self.func.fixed_operands_all(op, operands.len(), int, |index| constant(index).is_some())
        {
            return None;
        }
        let scope = if op.code == Opcode::Phi { self.cfg.rank(Block::new(op.detail as usize)) + 1 } else { 0 };
        let node = self.graph.spell(op, ty, operands);
        let (class, is_new) = self.graph.insert(node, None, scope, self.cause);
        if is_new && self.depth < MAX_DEPTH {
            self.fuel = self.fuel.saturating_sub(1);
            self.rewrite(class, Opcodes::ALL);
        }
        Some(self.graph.find(class))
    }

    /// Applies every equality that matches at a node, of those that look for one of `news` among its operands.
    fn rewrite(&mut self, id: Id, news: Opcodes) {
        let (rules, node) = (self.rules, self.view(id));
        let is_known = self.graph.data(id).known.as_ref().is_some_and(|known| known.as_constant().is_some());
        let mut hints = if is_known { Hints::KNOWN } else { Hints::empty() };
        if !rules.has_any(Stage::Equality, node.op, hints | Hints::REPEATS) {
            return;
        }
        hints.set(Hints::REPEATS, repeats(self.graph.operands(id)));
        let operands = self.graph.operands(id).map(|operand| (self.graph.data(operand).opcodes, Hints::empty()));
        let screen = Screen::of(hints, operands);
        if self.depth == 0 {
            let widest =
                self.graph.operands(id).take(4).map(|operand| self.graph.node(self.graph.data(operand).earliest).arity);
            self.fuel = FUEL + FUEL_PER_OPERAND * widest.fold(node.arity, |widest, arity| widest.max(arity as usize));
        }
        self.depth += 1;
        for rule in rules.candidates(Stage::Equality, node.op, &screen) {
            if news != Opcodes::ALL && !rule.looks_for.meets(news) {
                continue;
            }
            let collapses = rule.rhs.constant || matches!(rule.rhs.kind, Kind::Var(_) | Kind::Form(Form::Known, _));
            // Translating the result of a translation would unroll loops.
            if self.translating && rule.translates || !collapses && (self.fuel == 0 || self.one_step && self.depth > 1)
            {
                self.witness_skip(rule, id);
                continue;
            }
            let outer = self.cause.replace(rule.id);
            let mut matches = 0;
            let root = usize::from(self.graph.find(id)) as Ref;
            Match::search(self, rule, root, Some(node), &mut |matched| {
                let Some(result) = matched.build(&rule.rhs).map(|result| Id::from(result as usize)) else {
                    return false;
                };
                let graph = &mut *matched.world.graph;
                if graph.data(result).ty != graph.node(id).ty || collapses && graph.find(result) == graph.find(id) {
                    return false;
                }
                if collapses {
                    graph.data_mut(id).forms.retain(|form| *form != id);
                }
                graph.unite(result, id, Some(rule.id));
                matches += 1;
                collapses || matches == MAX_MATCHES || matched.world.fuel == 0
            });
            self.cause = outer;
            if collapses && matches > 0 {
                break;
            }
        }
        self.depth -= 1;
    }

    /// Restores congruence and matches again around merged classes, until nothing changes. Returns
    /// whether it got that far.
    pub fn saturate(&mut self) -> bool {
        for _ in 0..MAX_SWEEPS {
            if self.graph.grown.is_empty() {
                return true;
            }
            // egg times this for its log, and a real clock would first spin for milliseconds to calibrate itself.
            quanta::with_clock(&quanta::Clock::mock().0, || self.graph.egraph.rebuild());
            let graph = &mut *self.graph;
            let mut grown = IndexMap::<Id, Opcodes>::default();
            for (class, news) in std::mem::take(&mut graph.grown) {
                *grown.entry(graph.find(class)).or_default() |= news;
            }
            let mut users = IndexMap::<Id, Opcodes>::default();
            for (class, news) in grown {
                for user in graph.egraph[class].parents() {
                    // A node that has become its own operand may match by that alone.
                    *users.entry(user).or_default() |= if graph.find(user) == class { Opcodes::ALL } else { news };
                }
            }
            for (user, news) in users {
                let data = self.graph.data(user);
                if !data.suppliers.is_empty() && data.forms.contains(&user) {
                    self.rewrite(user, news);
                }
            }
        }
        self.graph.grown.is_empty()
    }
}
