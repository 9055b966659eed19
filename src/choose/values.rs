//! The nodes for new values, and for offers to replace values.

use phisat_extract::{Cost, Node, Operation};

use super::{Formulation, INERTIA, Need};
use crate::ir::{Block, Effects, Opcode, Traits, Value};
use crate::place::{Change, Marks};

/// Hot loops run far more often than is guessed, so work that a path did not need counts this many times.
const DOUBT: f32 = 16.0;

impl Formulation<'_, '_, '_> {
    /// Gives a new value its nodes, and says whether it has any.
    pub(super) fn require(&mut self, value: Value) -> bool {
        let (scene, func) = (self.scene, self.func());
        if !scene.is(value, Marks::NEW) || func.code(value).is(Traits::TERMINATOR) {
            return true;
        }
        if let Some(is_viable) = self.is_viable[value] {
            return is_viable;
        }
        self.is_viable[value] = Some(scene.is(value, Marks::CARRIER));
        let data = &func[value];
        let mut is_viable = !scene.is(value, Marks::FORBIDDEN) && data.args.iter().all(|&arg| self.require(arg));
        if is_viable {
            // Of two equal results, the one that keeps its flags is worth more downstream.
            let is_bare = data.flags.is_empty() && !data.op.code.flags().is_empty();
            let args = if data.op.code == Opcode::Phi { &[] } else { &data.args[..] };
            let cost = if self.is_duplicate_phi(value) { 0 } else { self.prices.in_place(value) + i64::from(is_bare) };
            let node = self.problem.add_node(self.value_class(value), cost, self.classes(args));
            self.value_nodes[value] = node.into();
            self.note_uses(node, args, scene.home(value));
            if data.op.code == Opcode::Phi && !scene.is(value, Marks::PRIVATE) {
                self.claim(node, data.block, Need::Steady);
                for (&edge, &input) in func[data.block].preds.iter().zip(&data.args) {
                    self.add_input(node, self.edge_nodes[edge].expand(), edge, input);
                    self.note_uses(node, &[input], func[edge].from);
                }
            }
            let effects = func.effects(data.op);
            if effects.intersects(Effects::READS | Effects::TRAPS)
                && !effects.intersects(Effects::ORDERED)
                && !scene.is(value, Marks::PRIVATE)
            {
                self.claim(node, data.block, Need::Ordered);
            }
        }
        for offer in self.offers_for.remove(&value).unwrap_or_default() {
            if let Change::Value { old, new } = &scene.offers[offer].change {
                is_viable |= self.add_replacement(offer, old, *new);
            }
        }
        self.is_viable[value] = Some(is_viable);
        is_viable
    }

    /// A sunk effect stands too early to use the phis that there are; the next round shares them.
    fn is_duplicate_phi(&self, value: Value) -> bool {
        let (func, data) = (self.func(), &self.func()[value]);
        let is_twin = |&phi: &Value| func[phi].args == data.args;
        data.op.code == Opcode::Phi
            && self.scene.is_before_state(value)
            && func.phis(data.block).iter().take(16).any(is_twin)
    }

    /// Copies of a block stand in for its values only at the uses that they had before this round.
    pub(super) fn note_uses(&mut self, node: Node, values: &[Value], user: Block) {
        let (scene, func) = (self.scene, self.func());
        for &value in values {
            let (block, (least, greatest)) = (func[value].block, scene.sites[value].reach);
            let is_expected = scene.is(value, Marks::ESCAPES) && (least..=greatest).contains(&scene.cfg.preorder(user));
            if block != user && block != func.entry() && !is_expected && !scene.is(value, Marks::PRIVATE) {
                self.claim(node, block, Need::Steady);
            }
            // An effect that sinks into a join or a pool takes along only the uses that it had.
            let is_value = (self.problem.class(node).as_u32() as usize) < func.values.len();
            if scene.is(value, Marks::PRESENT) && block == user && scene.may_sink(value)
                || is_value && scene.may_be_pooled(value)
            {
                self.claim(node, block, Need::Ordered);
            }
        }
    }

    /// What it costs beyond its price to compute a value further up: it has to be kept until each
    /// use, and it may run on paths that did without it.
    fn surcharge(&self, old: &[Value], new: Value) -> Cost {
        let (func, runs) = (self.func(), &self.scene.draft.runs);
        if old.len() < 2 || !func.is_pure(func[new].op) {
            return 0;
        }
        let before = || old.iter().map(|&value| runs[func[value].block]);
        let wasted = (runs[func[new].block] - before().sum::<f32>()).max(0.0);
        let kept = self.prices.plain(Operation::PhiInput).per_run as f32 * before().sum::<f32>();
        (kept + self.prices.instruction(new).per_run as f32 * wasted * DOUBT) as Cost
    }

    pub(super) fn add_replacement(&mut self, offer: usize, old: &[Value], new: Value) -> bool {
        if !self.require(new) {
            return false;
        }
        let func = self.func();
        let moves_effect = func.effects(func[new].op).intersects(Effects::ORDERED) && self.scene.is(new, Marks::NEW);
        let (mut nodes, mut surcharge) = (Vec::new(), self.surcharge(old, new));
        if !self.scene.is(old[0], Marks::NEW) {
            surcharge += self.prices.doubt(old, new, self.scene.sites[old[0]].uses);
        }
        for &value in old {
            let node = self.add_stand_in(offer, value, new, std::mem::take(&mut surcharge));
            for block in [self.scene.home(value), func[new].block].into_iter().filter(|_| moves_effect) {
                self.claim(node, block, Need::Steady);
                self.claim(node, block, Need::Reordered(offer));
            }
            nodes.push(node);
        }
        self.problem.ties.extend((nodes.len() > 1).then_some(nodes));
        true
    }

    pub(super) fn add_replacements(&mut self, offer: usize, pairs: &[(Value, Value)]) {
        if pairs.iter().all(|&(_, new)| self.require(new)) {
            let nodes = pairs.iter().map(|&(old, new)| self.add_stand_in(offer, old, new, 0)).collect();
            self.problem.ties.push(nodes);
        }
    }

    /// The node by which `new` supplies the class of `old`.
    fn add_stand_in(&mut self, offer: usize, old: Value, new: Value, cost: Cost) -> Node {
        let node = self.problem.add_node(self.value_class(old), INERTIA + cost, self.classes(&[new]));
        self.offered.push((node, offer));
        self.note_uses(node, &[new], self.scene.home(old));
        node
    }
}
