//! Small random problems, and their optima by brute force.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use phisat_extract::{Claim, Class, Cost, Joint, Node, Problem};

/// A problem with joints, claims and ties. Unless `from_program`, it may have cycles and no solution.
pub fn random_problem(rng: &mut Rng, from_program: bool) -> Problem {
    let mut problem = Problem::default();
    problem.from_program = from_program;
    let classes: Vec<_> = (0..rng.usize(2..10)).map(|_| problem.add_class()).collect();
    let least = if from_program && rng.bool() { -3 } else { 0 };
    let mut alternatives = Vec::new();
    for (position, &class) in classes.iter().enumerate() {
        for number in 0..[usize::from(from_program), 1, 1, 1, 2, 2, 2, 2, 3, 3][rng.usize(..10)] {
            let pool = if from_program || rng.u8(..4) != 0 { &classes[position + 1..] } else { &classes };
            let children: Vec<_> = (0..rng.usize(..3)).filter_map(|_| rng.choice(pool).copied()).collect();
            let node = problem.add_node(class, rng.i64(least..10), children);
            alternatives.extend((number > 0 || !from_program).then_some(node));
        }
    }
    problem.roots =
        (0..rng.usize(1..4)).map(|position| classes[rng.usize(..=position).min(classes.len() - 1)]).collect();
    let nodes: Vec<_> = problem.nodes().collect();
    for _ in 0..rng.usize(..5).min(nodes.len()) {
        let nodes = [(); 2].map(|()| nodes[rng.usize(..nodes.len())]);
        let child = rng.choice(&classes).copied().filter(|_| rng.u8(..4) != 0);
        problem.joints.push(Joint { nodes, cost: rng.i64(-4..6), child });
    }
    for &node in &alternatives {
        if rng.u8(..4) == 0 {
            problem.claims.push(Claim { node, resource: rng.u32(..2), purpose: rng.u32(..3) });
        }
    }
    rng.shuffle(&mut alternatives);
    problem.ties = alternatives.chunks(rng.usize(2..4)).take(rng.usize(..3)).map(<[Node]>::to_vec).collect();
    problem
}

fn nodes_of(problem: &Problem, class: usize) -> impl Iterator<Item = Node> {
    problem.nodes().filter(move |&node| problem.class(node) == Class::new(class))
}

/// The first node of each class.
pub fn input(problem: &Problem) -> Vec<Option<Node>> {
    (0..problem.class_count()).map(|class| nodes_of(problem, class).next()).collect()
}

/// The cost of the best solution, if there is any.
pub fn optimum(problem: &Problem) -> Option<Cost> {
    let mut choices = vec![input(problem)];
    for class in 0..problem.class_count() {
        for (position, node) in
            (0..choices.len()).flat_map(|position| nodes_of(problem, class).skip(1).map(move |node| (position, node)))
        {
            choices.push(choices[position].clone());
            choices.last_mut().unwrap()[class] = Some(node);
        }
    }
    choices.iter().filter_map(|choice| problem.evaluate(choice).ok()).map(|solution| solution.cost).min()
}
