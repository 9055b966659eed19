//! The moves of local search, each on a problem that needs it.

mod common;

use fastrand::Rng;
use phisat_extract::{Claim, Class, Cost, Extractor, Fault, Joint, Local, Node, Problem, Solution};

#[derive(Default)]
struct Program(Problem);

impl Program {
    /// A new class with its original node.
    fn value(&mut self, cost: Cost, children: &[Class]) -> (Class, Node) {
        let class = self.0.add_class();
        (class, self.or(class, cost, children))
    }

    fn root(&mut self, cost: Cost, children: &[Class]) -> (Class, Node) {
        let root = self.value(cost, children);
        self.0.roots.push(root.0);
        root
    }

    fn or(&mut self, class: Class, cost: Cost, children: &[Class]) -> Node {
        self.0.add_node(class, cost, children.iter().copied())
    }

    fn join(&mut self, nodes: [Node; 2], cost: Cost, child: Option<Class>) {
        self.0.joints.push(Joint { nodes, cost, child });
    }

    fn claim(&mut self, node: Node, resource: u32, purpose: u32) {
        self.0.claims.push(Claim { node, resource, purpose });
    }

    fn cost(mut self) -> Cost {
        self.0.from_program = true;
        self.0.check(&Local.extract(&self.0).unwrap()).unwrap()
    }
}

#[test]
fn new_classes_take_their_best_nodes() {
    let mut program = Program::default();
    let (root, _) = program.root(10, &[]);
    let (inner, _) = program.value(20, &[]);
    program.or(inner, 2, &[]);
    let (outer, _) = program.value(20, &[]);
    program.or(outer, 3, &[inner]);
    program.or(root, 1, &[outer]);
    assert_eq!(program.cost(), 6);
}

#[test]
fn a_block_goes_with_its_last_edge() {
    for (block_cost, expected) in [(10_001, 10_000), (9_999, 9_999)] {
        let mut program = Program::default();
        let (block, _) = program.value(block_cost, &[]);
        for _ in 0..10_000 {
            let (edge, _) = program.root(0, &[block]);
            program.or(edge, 1, &[]);
        }
        assert_eq!(program.cost(), expected);
    }
}

#[test]
fn many_edges_share_one_copy() {
    for (copy_cost, expected) in [(9_000, 19_000), (11_000, 20_000)] {
        let mut program = Program::default();
        let (copy, _) = program.value(copy_cost, &[]);
        for _ in 0..10_000 {
            let (edge, _) = program.root(2, &[]);
            let (detour, _) = program.value(1, &[copy]);
            program.or(edge, 0, &[detour]);
        }
        // This gain is only found if the failed moves above leave some of the budget.
        let (last, _) = program.root(5, &[]);
        program.or(last, 0, &[]);
        assert_eq!(program.cost(), expected);
    }
}

#[test]
fn a_loop_phi_dies_with_its_increment() {
    for users in [1, 2] {
        let mut program = Program::default();
        let (_, back_edge) = program.root(0, &[]);
        let (phi, phi_node) = program.value(5, &[]);
        let (increment, _) = program.value(5, &[phi]);
        program.join([phi_node, back_edge], 1, Some(increment));
        for used in [phi, increment].into_iter().take(users) {
            let (user, _) = program.root(1, &[used]);
            program.or(user, 3, &[]);
        }
        assert_eq!(program.cost(), 3 * users as Cost);
    }
}

#[test]
fn a_long_dead_cycle_is_not_in_the_solution() {
    let mut program = Program::default();
    let (_, back_edge) = program.root(0, &[]);
    let (phi, phi_node) = program.value(1, &[]);
    let last = (0..100_000).fold(phi, |operand, _| program.value(1, &[operand]).0);
    program.join([phi_node, back_edge], 0, Some(last));
    let (user, _) = program.root(2, &[phi]);
    program.or(user, 1, &[]);
    assert_eq!(program.cost(), 1);
}

#[test]
fn the_greater_gain_wins_a_claim() {
    let mut program = Program::default();
    for (gain, resources) in [(3, &[0][..]), (3, &[1]), (10, &[0, 1]), (2, &[1])] {
        let (class, _) = program.root(10, &[]);
        let node = program.or(class, 10 - gain, &[]);
        resources.iter().for_each(|&resource| program.claim(node, resource, gain as u32));
    }
    assert_eq!(program.cost(), 30);
}

#[test]
fn ties_switch_together() {
    for (second_cost, expected) in [(7, 8), (12, 10)] {
        let mut program = Program::default();
        let [(a, _), (b, _)] = [program.root(5, &[]), program.root(5, &[])];
        let (dead, _) = program.value(0, &[]);
        let tie = vec![program.or(a, 1, &[]), program.or(b, second_cost, &[]), program.or(dead, 100, &[])];
        program.0.ties.push(tie);
        assert_eq!(program.cost(), expected);
    }
}

#[test]
fn a_wide_tie_that_loses_leaves_some_budget() {
    let mut program = Program::default();
    let members: Vec<_> = (0..10_000).map(|_| program.root(0, &[]).0).collect();
    let tie = members.into_iter().map(|class| program.or(class, 1, &[])).collect();
    program.0.ties.push(tie);
    let (last, _) = program.root(5, &[]);
    program.or(last, 0, &[]);
    assert_eq!(program.cost(), 0);
}

#[test]
fn a_gain_is_taken_though_weighing_claims_used_up_the_budget() {
    let mut program = Program::default();
    let blocks: Vec<_> = (0..10_000).map(|_| program.0.add_class()).collect();
    program.0.roots.push(blocks[0]);
    for (position, &block) in blocks.iter().enumerate() {
        program.or(block, 1, blocks.get(position + 1..position + 2).unwrap_or(&[]));
        let shortcut = program.or(block, 2, &[]);
        program.claim(shortcut, 0, position as u32);
    }
    assert_eq!(program.cost(), 2);
}

#[test]
fn a_pair_earns_its_saving() {
    let mut program = Program::default();
    let [(a, _), (b, _)] = [program.root(5, &[]), program.root(5, &[])];
    let pair = [program.or(a, 6, &[]), program.or(b, 6, &[])];
    program.join(pair, -3, None);
    assert_eq!(program.cost(), 9);
}

#[test]
fn random_programs_come_close_to_their_optima() {
    let mut rng = Rng::with_seed(1);
    let (mut saved, mut possible) = (0, 0);
    for _ in 0..3000 {
        let problem = common::random_problem(&mut rng, true);
        let before = problem.evaluate(&common::input(&problem)).unwrap().cost;
        let after = problem.check(&Local.extract(&problem).unwrap()).unwrap();
        assert!(after <= before);
        saved += before - after;
        possible += before - common::optimum(&problem).unwrap();
    }
    assert!(saved * 100 >= possible * 98, "{saved} of {possible}");
}

#[test]
fn the_checker_names_each_fault() {
    let mut program = Program::default();
    let [(a, a0), (b, b0), (c, c0)] = [program.root(1, &[]), program.root(2, &[]), program.value(4, &[])];
    let [a1, a2, a3] = [&[a][..], &[c], &[]].map(|children| program.or(a, 0, children));
    let b1 = program.or(b, 0, &[]);
    program.claim(a0, 0, 0);
    program.claim(b1, 0, 1);
    program.0.ties.push(vec![a3, b1]);
    program.join([a2, b0], 8, None);
    let check =
        |a, b, c, cost| program.0.check(&Solution { active: vec![Some(a), Some(b), c], cost, lower_bound: None });
    assert_eq!(check(a2, b0, Some(c0), 14), Ok(14));
    assert_eq!(check(a2, b0, Some(c0), 6), Err(Fault::Cost(14)));
    assert_eq!(check(a2, b0, None, 10), Err(Fault::Missing(c)));
    assert_eq!(check(a0, a0, None, 2), Err(Fault::Missing(b)));
    assert_eq!(check(a0, b0, Some(c0), 7), Err(Fault::Unneeded(c)));
    assert_eq!(check(a1, b0, None, 2), Err(Fault::Cycle(a)));
    assert_eq!(check(a0, b1, None, 1), Err(Fault::Claim(0)));
    assert_eq!(check(a3, b0, None, 2), Err(Fault::Tie(b1)));
}
