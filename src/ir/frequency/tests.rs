use fastrand::Rng;

use super::*;
use crate::ir::cfg::tests::{graph, nested_loops, random_graph};
use crate::ir::{Type, ValueData};

fn estimate(func: &Function) -> Vec<f32> {
    let frequencies = Frequencies::new(func, &Cfg::new(func));
    func.blocks.keys().map(|block| frequencies.block(block)).collect()
}

fn close(a: f32, b: f32) -> bool {
    (a - b).abs() <= 1e-3 * a.max(b)
}

#[track_caller]
fn assert_runs(func: &Function, expected: &[f32]) {
    let runs = estimate(func);
    assert!(runs.iter().zip(expected).all(|(&a, &b)| close(a, b)), "{runs:?}");
}

fn end_in_unreachable(func: &mut Function, block: usize) {
    let terminator = func.terminator(Block::new(block));
    func[terminator].op = Opcode::Unreachable.into();
}

#[test]
fn weights_decide() {
    let mut func = graph(&[vec![1, 2, 1], vec![3], vec![3], vec![]]);
    func[Block::new(0)].weights = vec![1, 2, 5];
    assert_runs(&func, &[1.0, 0.75, 0.25, 1.0]);
}

#[test]
fn loops_run_eight_times() {
    assert_runs(&graph(&[vec![1], vec![2, 3], vec![1], vec![]]), &[1.0, 8.0, 7.0, 1.0]);
    assert_runs(&graph(&nested_loops(2)), &[1.0, 8.0, 64.0, 64.0, 8.0, 1.0]);
    assert_runs(&graph(&[vec![1], vec![1]]), &[1.0, 8.0]);
    let mut never_returns = graph(&[vec![1], vec![1, 2], vec![]]);
    end_in_unreachable(&mut never_returns, 2);
    assert_runs(&never_returns, &[1.0, 8.0, 1.0]);
}

#[test]
fn failures_are_cold() {
    let shape = [vec![1, 2], vec![], vec![3], vec![]];
    let mut aborts = graph(&shape);
    end_in_unreachable(&mut aborts, 3);
    let mut unwinds = graph(&shape);
    let pad = unwinds.values.push(ValueData::new(Opcode::LandingPad, Type::ptr(), &[]));
    unwinds[Block::new(2)].insts.insert(0, pad);
    for func in [aborts, unwinds] {
        assert_runs(&func, &[1.0, 1.0, COLD as f32, COLD as f32]);
    }
}

#[test]
fn an_irreducible_loop_is_hot() {
    let runs = estimate(&graph(&[vec![1, 2], vec![2], vec![1, 3], vec![]]));
    assert!(runs[1] > 6.0 && runs[2] > 6.0 && close(runs[3], 1.0), "{runs:?}");
}

#[test]
fn deep_nests_are_capped() {
    let depth = 10_000;
    let mut successors = nested_loops(depth);
    let runs = estimate(&graph(&successors));
    assert_eq!(runs[depth], Frequencies::MAX);
    assert!(close(runs[2 * depth], 8.0) && close(runs[2 * depth + 1], 1.0));
    for exits in &mut successors[1..=depth] {
        exits.push(2 * depth + 1);
    }
    assert!(close(estimate(&graph(&successors))[2 * depth + 1], 1.0));
}

#[test]
fn flow_is_conserved() {
    let mut rng = Rng::with_seed(2);
    let mut checked = [0; 2];
    for _ in 0..5000 {
        let successors = random_graph(&mut rng);
        let func = graph(&successors);
        let cfg = Cfg::new(&func);
        let frequencies = Frequencies::new(&func, &cfg);
        let mut returns: Vec<_> = successors.iter().map(Vec::is_empty).collect();
        for (block, targets) in successors.iter().enumerate().cycle().take(successors.len().pow(2)) {
            returns[block] |= targets.iter().any(|&target| returns[target]);
        }
        assert!(cfg.rpo().iter().all(|&block| frequencies.block(block) > 0.0), "{successors:?}");
        if !cfg.rpo().iter().all(|block| returns[block.index()] && frequencies.block(*block) < Frequencies::MAX) {
            continue;
        }
        let ends = cfg.rpo().iter().filter(|&&block| func[block].exits.is_empty());
        assert!(close(ends.map(|&block| frequencies.block(block)).sum(), 1.0), "{successors:?}");
        let reducible =
            func.edges.iter().all(|(edge, data)| !cfg.is_retreating(&func, edge) || cfg.dominates(data.to, data.from));
        checked[usize::from(reducible)] += 1;
        for &block in cfg.rpo()[1..].iter().filter(|_| reducible) {
            let entering = func[block].preds.iter().map(|&edge| frequencies.edge(edge)).sum();
            assert!(close(entering, frequencies.block(block)), "{successors:?}");
        }
    }
    assert!(checked.iter().all(|&count| count > 300), "{checked:?}");
}
