//! Reading and writing serialized e-graphs.
#![cfg(feature = "json")]

mod common;

use fastrand::Rng;
use phisat_extract::{Extractor, Joint, Local, Problem};

fn cheapest(text: &str) -> f64 {
    let graph = Problem::from_json(text).unwrap();
    common::optimum(&graph.problem).unwrap() as f64 / graph.unit
}

#[test]
fn costs_keep_their_digits() {
    for cost in [0.0, 2.0, 0.000_012_5, 1e20, 1e308] {
        let text = format!(
            "\u{feff}{{\"root_eclasses\": [\"c\"],\r\n\"nodes\": {{\"n\": {{\"eclass\": \"c\", \"cost\": {cost:e}}}}}}}"
        );
        assert!((cheapest(&text) - cost).abs() <= 1e-12 * cost, "{cost}");
    }
    assert_eq!(cheapest(r#"{"root_eclasses": ["c"], "nodes": {"n": {"eclass": "c"}}, "class_data": {}}"#), 1.0);
}

#[test]
fn bad_files_name_their_fault() {
    for (text, message) in [
        ("", "EOF while parsing a value at line 1 column 0"),
        (r#"{"nodes": {"n": {}}}"#, "missing field `eclass` at line 1 column 18"),
        (
            r#"{"nodes": {"n": {"eclass": "c", "children": ["m"]}}}"#,
            r#"node "n" has the child "m", which is not a node"#,
        ),
        (r#"{"nodes": {"n": {"eclass": "c", "cost": -1}}}"#, r#"node "n" has a negative cost"#),
        (r#"{"nodes": {}, "root_eclasses": ["c"]}"#, r#"the root "c" is not the class of any node"#),
        (r#"{"nodes": {}}"#, "`root_eclasses` is missing or empty"),
    ] {
        assert_eq!(Problem::from_json(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_plain_problem_keeps_its_optimum() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let mut problem = common::random_problem(&mut rng, false);
        (problem.joints, problem.claims, problem.ties) = Default::default();
        if let Some(optimum) = common::optimum(&problem) {
            assert_eq!(cheapest(&problem.to_json(|node| format!("\"{node}\n"))), optimum as f64 / 1000.0);
        }
    }
}

#[test]
fn a_back_edge_becomes_a_root() {
    let mut problem = Problem::default();
    problem.from_program = true;
    let [entry, latch, start, phi, next] = [(); 5].map(|()| problem.add_class());
    problem.roots = vec![entry, latch, phi];
    let [entry, latch, _, phi_node] = [entry, latch, start, phi].map(|class| problem.add_node(class, 1000, []));
    problem.add_node(next, 1000, [phi]);
    for (edge, input) in [(entry, start), (latch, next)] {
        problem.joints.push(Joint { nodes: [phi_node, edge], cost: 500, child: Some(input) });
    }
    let exported = Problem::from_json(&problem.to_json(|_| String::new())).unwrap().problem;
    assert_eq!(exported.children(phi_node), [start]);
    assert_eq!(exported.roots.last(), Some(&next));
    assert_eq!(Local.extract(&exported).unwrap().cost, 6000);
}
