//! Restores SSA form for values that have been given copies in other blocks.

use cranelift_entity::SecondaryMap;

use crate::collections::{HashMap, HashSet};
use crate::ir::{Block, Cfg, Frontiers, Function, Opcode, Value, ValueData};

/// A block at whose end a value has a definition of its own.
struct Definition {
    block: Block,
    /// `None` for a phi that no use has needed yet.
    value: Option<Value>,
    /// The nearest definition that dominates this one.
    parent: Option<usize>,
}

/// The definitions of one value, in the dominator tree's preorder.
fn definitions(func: &Function, cfg: &Cfg, frontiers: &Frontiers, values: &[Value]) -> Vec<Definition> {
    let mut seen = HashSet::default();
    let reachable =
        values.iter().filter(|&&value| cfg.is_reachable(func[value].block) && seen.insert(func[value].block));
    let mut found: Vec<Definition> =
        reachable.map(|&value| Definition { block: func[value].block, value: Some(value), parent: None }).collect();
    let Some(top) = found.iter().map(|definition| definition.block).reduce(|a, b| cfg.common_dominator(a, b)) else {
        return found;
    };
    let mut next = 0;
    while let Some(block) = found.get(next).map(|definition| definition.block) {
        next += 1;
        // No use can be reached from beyond the region that holds all the definitions.
        for &join in
            frontiers.of(block).iter().filter(|&&join| join != top && cfg.dominates(top, join) && seen.insert(join))
        {
            found.push(Definition { block: join, value: None, parent: None });
        }
    }
    found.sort_by_key(|definition| cfg.preorder(definition.block));
    for index in 1..found.len() {
        found[index].parent = nearest(&found, cfg, index - 1, found[index].block);
    }
    found
}

fn nearest(definitions: &[Definition], cfg: &Cfg, start: usize, block: Block) -> Option<usize> {
    std::iter::successors(Some(start), |&index| definitions[index].parent)
        .find(|&index| cfg.dominates(definitions[index].block, block))
}

/// Gives every use of a redefined value the definition that reaches it, through new phis where
/// several do. Returns the instructions that it has changed or made.
pub(super) fn repair(func: &mut Function, cfg: &Cfg, redefinitions: &[(Value, Value)]) -> Vec<Value> {
    let mut changed = Vec::new();
    if redefinitions.is_empty() {
        return changed;
    }
    let mut copies = SecondaryMap::<Value, Vec<Value>>::new();
    for &(old, copy) in redefinitions {
        if copies[old].is_empty() {
            copies[old].push(old);
        }
        copies[old].push(copy);
    }
    // Each use is an instruction, the index of its operand, and the block where it needs the value.
    let mut uses: Vec<(Value, usize, Block)> = Vec::new();
    for &block in cfg.rpo() {
        for &inst in &func[block].insts {
            for (index, &arg) in func[inst].args.iter().enumerate().filter(|(_, arg)| !copies[**arg].is_empty()) {
                let user = if func.code(inst) == Opcode::Phi { func[func[block].preds[index]].from } else { block };
                uses.extend((user != func[arg].block).then_some((inst, index, user)));
            }
        }
    }
    let frontiers = cfg.frontiers(func);
    let mut all: HashMap<Value, Vec<Definition>> = HashMap::default();
    while let Some((inst, index, block)) = uses.pop() {
        let old = func[inst].args[index];
        let known = all.entry(old).or_insert_with(|| definitions(func, cfg, &frontiers, &copies[old]));
        let last =
            known.partition_point(|definition| cfg.preorder(definition.block) <= cfg.preorder(block)).checked_sub(1);
        func[inst].args[index] = match last
            .and_then(|last| nearest(known, cfg, last, block))
            .map(|found| &mut known[found])
        {
            Some(Definition { value: Some(value), .. }) => *value,
            Some(Definition { block, value, .. }) => {
                let inputs = vec![old; func[*block].preds.len()];
                let phi = func.values.push(ValueData {
                    block: *block,
                    name: func[old].name,
                    ..ValueData::new(Opcode::Phi, func[old].ty, &inputs)
                });
                func[*block].insts.insert(0, phi);
                uses.extend(func[*block].preds.iter().enumerate().map(|(index, &edge)| (phi, index, func[edge].from)));
                *value.insert(phi)
            }
            None => func.constant(Opcode::Poison, func[old].ty),
        };
        changed.extend((func[inst].args[index] != old).then_some(inst));
    }
    changed
}
