//! Every extractor against brute force.

mod common;

use std::collections::BTreeSet;

use fastrand::Rng;
use phisat_extract::{Extractor, Greedy, Ilp, Local, Problem, Random, Tree};

/// Programs, general problems, and general problems without side conditions, in turn.
fn problems(seed: u64) -> impl Iterator<Item = Problem> {
    let mut rng = Rng::with_seed(seed);
    (0..4500).map(move |number| {
        let mut problem = common::random_problem(&mut rng, number % 3 == 0);
        if number % 3 == 2 {
            (problem.joints, problem.claims, problem.ties) = Default::default();
        }
        problem
    })
}

#[test]
fn ilp_finds_and_proves_the_optimum() {
    for problem in problems(1) {
        let optimum = common::optimum(&problem);
        let solution = Ilp::default().extract(&problem);
        assert_eq!(solution.as_ref().map(|solution| problem.check(solution)), optimum.map(Ok), "{problem:?}");
        assert_eq!(solution.and_then(|solution| solution.lower_bound), optimum, "{problem:?}");
    }
}

#[test]
fn ilp_without_effort_still_gives_a_true_bound() {
    let mut open = 0;
    for problem in problems(2) {
        let (Some(local), Some(solution)) = (Local.extract(&problem), Ilp { effort: 0 }.extract(&problem)) else {
            continue;
        };
        assert!(problem.check(&solution).unwrap() <= local.cost);
        assert!(solution.lower_bound.unwrap() <= common::optimum(&problem).unwrap());
        open += usize::from(solution.lower_bound != Some(solution.cost));
    }
    assert!(open > 0);
}

#[test]
fn heuristics_give_solutions() {
    for (problem, seed) in problems(3).zip(0..) {
        let is_plain = problem.joints.is_empty() && problem.claims.is_empty() && problem.ties.is_empty();
        let is_easy = problem.from_program || is_plain && common::optimum(&problem).is_some();
        let extractors: [&dyn Extractor; 4] = [&Local, &Greedy, &Tree, &Random { seed }];
        let costs = extractors.map(|extractor| Some(problem.check(&extractor.extract(&problem)?).unwrap()));
        assert!(!is_easy || costs.iter().all(Option::is_some), "{problem:?}");
        if let (false, Some(greedy)) = (problem.from_program, costs[1]) {
            assert!(costs[0].unwrap() <= greedy);
        }
    }
}

#[test]
fn only_tree_counts_a_shared_class_twice() {
    let mut problem = Problem::default();
    let [root, shared] = [(); 2].map(|()| problem.add_class());
    problem.add_node(shared, 3, []);
    problem.add_node(root, 5, []);
    problem.add_node(root, 1, [shared, shared]);
    problem.roots.push(root);
    assert_eq!(Tree.extract(&problem).unwrap().cost, 5);
    assert_eq!(Greedy.extract(&problem).unwrap().cost, 4);
}

#[test]
fn random_reaches_every_solution_of_a_tie() {
    let mut problem = Problem::default();
    problem.from_program = true;
    problem.roots = (0..3).map(|_| problem.add_class()).collect();
    let alternatives = [0, 1, 2].map(|position| {
        problem.add_node(problem.roots[position], 0, []);
        problem.add_node(problem.roots[position], 1 << position, [])
    });
    problem.ties.push(alternatives[..2].to_vec());
    let costs: BTreeSet<_> = (0..100).map(|seed| Random { seed }.extract(&problem).unwrap().cost).collect();
    assert_eq!(costs, BTreeSet::from([0, 3, 4, 7]));
}

#[test]
fn a_long_program_is_solved_in_parts() {
    // Each block is reached directly, or more cheaply through a detour.
    let mut problem = Problem::default();
    problem.from_program = true;
    let mut block = problem.add_class();
    problem.roots.push(block);
    for _ in 0..3000 {
        let [edge, direct, detour, next] = [(); 4].map(|()| problem.add_class());
        problem.add_node(block, 1, [edge]);
        problem.add_node(edge, 0, [direct]);
        problem.add_node(edge, 1, [detour]);
        problem.add_node(direct, 3, [next]);
        problem.add_node(detour, 1, [next]);
        block = next;
    }
    problem.add_node(block, 0, []);
    for extractor in [&Local as &dyn Extractor, &Greedy, &Tree] {
        assert_eq!(problem.check(&extractor.extract(&problem).unwrap()), Ok(9000));
    }
    assert_eq!(Ilp { effort: 100 }.extract(&problem).unwrap().lower_bound, Some(9000));
}
