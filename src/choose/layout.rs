//! The extras that depend on the edges around an instruction: how a switch is dispatched, and which
//! ends of blocks a code generator merges by itself.

use std::hash::{BuildHasher, Hash};

use cranelift_entity::SecondaryMap;
use phisat_extract::{Cost, Instruction, Operation};
use rustc_hash::FxBuildHasher;

use super::Formulation;
use super::extras::{Pay, is_call, scaling};
use super::price::{Prices, plain};
use crate::collections::{HashMap, HashSet};
use crate::ir::{Block, Edge, Function, Opcode, Value, ValueData, signed};

/// A switch gets a jump table if it has this many clusters, and its keys fill this share of their range.
const TABLE_CLUSTERS: usize = 4;
const TABLE_PERCENT: u128 = 40;

impl Prices<'_> {
    /// The extras of a terminator with these edges.
    pub(super) fn dispatch(&self, exit: Value, edges: &[Edge]) -> Cost {
        self.extras(|pay| self.find_dispatch(exit, edges, pay)).at(self.draft.runs[self.func()[exit].block])
    }

    fn find_dispatch(&self, exit: Value, edges: &[Edge], pay: Pay) {
        let (func, args) = (self.func(), &self.func()[exit].args);
        if func.code(exit) != Opcode::Switch || args.len() < 2 {
            return;
        }
        let key = |&key: &Value| Some(signed(func.as_int(key)?, func[key].ty.bits()?));
        let mut cases: Vec<(i128, Edge)> = args[1..].iter().filter_map(key).zip(edges[1..].iter().copied()).collect();
        cases.sort_unstable();
        let (Some(first), Some(last)) = (cases.first(), cases.last()) else { return };
        let span = last.0.abs_diff(first.0).saturating_add(1);
        let clusters = cases.chunk_by(|a, b| a.1 == b.1 && a.0 + 1 == b.0);
        let has_default = func[func[edges[0]].to].insts.first().is_none_or(|&it| func.code(it) != Opcode::Unreachable);
        if clusters.clone().count() >= TABLE_CLUSTERS && cases.len() as u128 * 100 / TABLE_PERCENT >= span {
            pay(Instruction { operands: span as u32, ..plain(Operation::JumpTable) });
            if has_default {
                pay(plain(Operation::Bound));
            }
        } else {
            let tests = clusters.skip(usize::from(!has_default));
            tests.for_each(|it| pay(Instruction { operands: u32::from(it.len() > 1), ..plain(Operation::Cluster) }));
        }
    }

    /// Reports each instruction whose edges add to its cost, or take from it, with the amount.
    pub(super) fn layout_extras(&self, mut found: impl FnMut(Value, Cost)) {
        let func = self.func();
        let (mut shapes, mut tails, mut calls) = (SecondaryMap::new(), HashSet::default(), HashMap::default());
        for &block in &func.layout {
            let exit = func.terminator(block);
            if func.code(exit) == Opcode::Switch {
                found(exit, self.dispatch(exit, &func[block].exits));
            }
            if func[block].exits.len() > 1 {
                continue;
            }
            let mut tail = describe_block(func, block, &mut shapes);
            for &inst in func.body(block).iter().rev().filter(|&&inst| makes_code(func, inst)) {
                let args = &func[inst].args;
                let twin = is_call(func, inst).then(|| *calls.entry((tail, args[0])).or_insert(inst));
                tail = hash((tail, shapes[inst]));
                let is_echo = !tails.insert(tail);
                let credit = match twin.filter(|&twin| twin != inst) {
                    Some(twin) => {
                        let is_equal = |&(&ours, &theirs): &(&Value, &Value)| {
                            shape(func, &shapes, block, ours) == shape(func, &shapes, func[twin].block, theirs)
                        };
                        let equal = args.iter().zip(&func[twin].args).skip(1).filter(|it| is_echo || is_equal(it));
                        Instruction { operands: equal.count() as u32, ..plain(Operation::Twin) }
                    }
                    None if is_echo => plain(Operation::Echo),
                    None => continue,
                };
                found(inst, -self.model.price(credit).fixed);
            }
        }
    }
}

impl Formulation<'_, '_, '_> {
    /// Adds those extras to the nodes of the program. Whatever replaces an instruction loses its credit.
    pub(super) fn add_layout_extras(&mut self) {
        let prices = self.prices;
        if !prices.model.has_extras() {
            return;
        }
        prices.layout_extras(|inst, extra| {
            if let Some(node) = self.value_nodes[inst].expand() {
                self.problem.set_cost(node, (self.problem.cost(node) + extra).max(0));
            }
        });
        // A counter that the code generator may reshape saves the scaling of the indices that it gives.
        let func = self.func();
        for gep in func.instructions().filter(|&inst| func.code(inst) == Opcode::Gep) {
            func.gep_offset(func[gep].op, &func[gep].args, |index, scale| {
                let is_counter = func.code(index) == Opcode::Phi
                    && func[index].args.iter().take(4).any(|&input| prices.is_step(input, func[index].block));
                if let (true, Some(node), Some(extra)) =
                    (is_counter, self.value_nodes[index].expand(), scaling(scale.unsigned_abs() as i128))
                {
                    self.problem.set_cost(node, self.problem.cost(node) - prices.model.price(extra).fixed);
                }
            });
        }
    }
}

type Shapes = SecondaryMap<Value, u64>;

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// A hash of how an operand is computed if that happens in `block` or in an address, or else of which it is.
fn shape(func: &Function, shapes: &Shapes, block: Block, value: Value) -> u64 {
    match func.code(value) {
        Opcode::Gep if func[value].block != block => fold(&func[value], hash),
        _ if func[value].block == block && shapes[value] != 0 => shapes[value],
        _ => hash(value),
    }
}

fn fold(data: &ValueData, operand: impl Fn(Value) -> u64) -> u64 {
    data.args.iter().fold(hash(data.op), |sum, &arg| hash((sum, operand(arg))))
}

/// Gives the instructions of a block their shapes, and returns that of its exit, with the inputs of phis.
fn describe_block(func: &Function, block: Block, shapes: &mut Shapes) -> u64 {
    for &inst in &func[block].insts[func.phis(block).len()..] {
        shapes[inst] = fold(&func[inst], |arg| shape(func, shapes, block, arg));
    }
    func[block].exits.iter().fold(shapes[func.terminator(block)], |sum, &edge| {
        let inputs = func.phis(func[edge].to).iter().map(|&phi| shape(func, shapes, block, func.input(phi, edge)));
        inputs.fold(hash((sum, func[edge].to)), |sum, input| hash((sum, input)))
    })
}

fn makes_code(func: &Function, inst: Value) -> bool {
    match func.code(inst) {
        Opcode::Gep | Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::BitCast | Opcode::Freeze => false,
        Opcode::ExtractValue | Opcode::InsertValue => false,
        Opcode::Call => is_call(func, inst),
        _ => true,
    }
}
