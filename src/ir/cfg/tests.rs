use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::ir::{BlockData, Opcode, Type, ValueData};

/// A function whose block `i` leads to the blocks `successors[i]`, by one edge for each target.
pub(in crate::ir) fn graph(successors: &[Vec<usize>]) -> Function {
    let mut func = Function::new("f", Type::void(), Default::default());
    func.layout = successors.iter().map(|_| func.blocks.push(BlockData::default())).collect();
    for (index, targets) in successors.iter().enumerate() {
        let block = Block::new(index);
        let code = [Opcode::Ret, Opcode::Jump, Opcode::Br, Opcode::Switch][targets.len().min(3)];
        let terminator = func.values.push(ValueData::new(code, Type::void(), &[]));
        func[block].insts.push(terminator);
        for target in targets.iter().map(|&target| Block::new(target)) {
            let known = func[target].preds.last().copied().filter(|&edge| func[edge].from == block);
            let edge = known.unwrap_or_else(|| func.connect(block, target));
            func[block].exits.push(edge);
        }
    }
    func
}

/// Any graph of a few blocks in which no edge enters the entry.
pub(in crate::ir) fn random_graph(rng: &mut Rng) -> Vec<Vec<usize>> {
    let blocks = rng.usize(2..14);
    (0..blocks).map(|_| (0..[0, 1, 1, 2, 2, 2, 3][rng.usize(..7)]).map(|_| rng.usize(1..blocks)).collect()).collect()
}

/// Headers `1..=depth`, then their latches from the innermost out, then the exit.
pub(in crate::ir) fn nested_loops(depth: usize) -> Vec<Vec<usize>> {
    let headers = (0..=depth).map(|block| vec![block + 1]);
    let latches = (0..depth).map(|level| vec![depth - level, depth + level + 2]);
    headers.chain(latches).chain([vec![]]).collect()
}

fn reached_without(successors: &[Vec<usize>], removed: usize) -> Vec<bool> {
    let mut reached = vec![false; successors.len()];
    let mut work = vec![0];
    while let Some(block) = work.pop() {
        if block != removed && !std::mem::replace(&mut reached[block], true) {
            work.extend(&successors[block]);
        }
    }
    reached
}

#[test]
fn agrees_with_the_definitions() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let successors = random_graph(&mut rng);
        let func = graph(&successors);
        let cfg = Cfg::new(&func);
        let frontiers = cfg.frontiers(&func);
        let reached = reached_without(&successors, usize::MAX);
        let blocks = || func.blocks.keys().filter(|block| reached[block.index()]);
        let edges = || func.edges.iter().filter(|(_, edge)| reached[edge.from.index()]);
        for a in func.blocks.keys() {
            assert_eq!(cfg.is_reachable(a), reached[a.index()]);
            let without = reached_without(&successors, a.index());
            for b in func.blocks.keys() {
                assert_eq!(cfg.dominates(a, b), reached[b.index()] && !without[b.index()], "{successors:?}");
            }
        }
        for a in blocks() {
            assert_eq!(cfg.rpo()[cfg.rank(a) as usize], a);
            assert_eq!(cfg.dominator_order()[cfg.preorder(a) as usize], a);
            let above = || blocks().filter(|&other| cfg.dominates(other, a));
            assert_eq!(cfg.depth(a) as usize, above().count() - 1);
            assert_eq!(cfg.idom(a), above().filter(|&other| other != a).max_by_key(|&other| cfg.depth(other)));
            for b in blocks() {
                let deepest = above().filter(|&other| cfg.dominates(other, b)).max_by_key(|&other| cfg.depth(other));
                assert_eq!(Some(cfg.common_dominator(a, b)), deepest);
            }
            assert_eq!(cfg.is_header(a), edges().any(|(edge, data)| data.to == a && cfg.is_retreating(&func, edge)));

            let targets = edges().filter(|(_, edge)| cfg.dominates(a, edge.from)).map(|(_, edge)| edge.to);
            let mut expected: BTreeSet<_> = targets.filter(|&to| to == a || !cfg.dominates(a, to)).collect();
            assert_eq!(frontiers.of(a).len(), expected.len());
            assert!(frontiers.of(a).iter().all(|block| expected.contains(block)));
            for _ in blocks() {
                expected.extend(expected.clone().into_iter().flat_map(|block| frontiers.of(block)));
            }
            let mut iterated = Vec::new();
            frontiers.iterated([a], |block| iterated.push(block));
            iterated.sort();
            assert_eq!(iterated, Vec::from_iter(expected));
        }
        for (edge, data) in edges() {
            assert!(cfg.is_retreating(&func, edge) || cfg.preorder(data.from) < cfg.preorder(data.to));
        }
    }
}

#[test]
fn newer_blocks_are_unreachable() {
    let mut func = graph(&[vec![1], vec![]]);
    let cfg = Cfg::new(&func);
    let (old, new) = (Block::new(1), func.blocks.push(BlockData::default()));
    let edges = [func.connect(new, old), func.connect(old, new)];
    assert!(!cfg.is_reachable(new) && !cfg.is_header(new) && cfg.idom(new).is_none());
    assert!(!cfg.dominates(new, new) && !cfg.dominates(old, new) && !cfg.dominates(new, old));
    assert!(!edges.iter().any(|&edge| cfg.is_retreating(&func, edge)));
    assert_eq!([cfg.common_dominator(old, new), cfg.common_dominator(new, old)], [old, old]);
    assert!(cfg.frontiers(&func).of(new).is_empty());
}

#[test]
fn the_first_exit_comes_first() {
    let cfg = Cfg::new(&graph(&[vec![1, 2], vec![3], vec![3], vec![]]));
    assert_eq!(cfg.rpo(), [0, 1, 2, 3].map(Block::new));
}

#[test]
fn a_deep_nest_has_frontiers_of_linear_size() {
    let depth = 10_000;
    let func = graph(&nested_loops(depth));
    let cfg = Cfg::new(&func);
    let frontiers = cfg.frontiers(&func);
    assert_eq!(frontiers.of(Block::new(depth)).len(), depth);
    assert_eq!(frontiers.storage(), depth);
    let mut phis = 0;
    frontiers.iterated(func.blocks.keys(), |_| phis += 1);
    assert_eq!(phis, depth);
}

#[test]
fn a_long_chain_of_early_exits() {
    let length = 10_000;
    let successors: Vec<_> = (0..length).map(|block| vec![block + 1, length]).chain([vec![]]).collect();
    let func = graph(&successors);
    let cfg = Cfg::new(&func);
    assert_eq!(cfg.idom(Block::new(length)), Some(func.entry()));
    assert!(
        func.blocks
            .keys()
            .all(|block| { cfg.common_dominator(Block::new(length - 1), block) == Block::new(block.index() % length) })
    );
    assert_eq!(cfg.frontiers(&func).storage(), 1);
}
