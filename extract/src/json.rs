//! The JSON e-graphs of the `egraph-serialize` crate, read as extraction-gym reads them.

use cranelift_entity::EntityRef;
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::bottom_up::BottomUp;
use crate::components::Components;
use crate::index::Index;
use crate::state::State;
use crate::{Class, Cost, Node, Problem};

/// The greatest sum of all costs: up to here the solver's floats are exact.
const MAX_TOTAL: f64 = (1u64 << 53) as f64;

#[derive(Deserialize, Serialize)]
struct Graph {
    nodes: IndexMap<String, GraphNode>,
    #[serde(default)]
    root_eclasses: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct GraphNode {
    #[serde(default)]
    op: String,
    /// Nodes, which stand for their classes.
    #[serde(default)]
    children: Vec<String>,
    eclass: String,
    #[serde(default = "default_cost")]
    cost: f64,
}

fn default_cost() -> f64 {
    1.0
}

/// An e-graph that was read from JSON. Its nodes are numbered in the order of the file.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The problem of finding its cheapest DAG.
    pub problem: Problem,
    /// The [`Cost`] of 1 in the file: 1000, unless the file's costs need more digits or are huge.
    pub unit: f64,
}

/// Why a text is not an e-graph.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    /// It is not JSON of the right shape.
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
    /// A node, the first name, has a child that is not a node of the file.
    #[error("node {0:?} has the child {1:?}, which is not a node")]
    UnknownChild(String, String),
    /// A root has no nodes.
    #[error("the root {0:?} is not the class of any node")]
    UnknownRoot(String),
    /// This node costs less than nothing.
    #[error("node {0:?} has a negative cost")]
    NegativeCost(String),
    /// There is nothing to extract.
    #[error("`root_eclasses` is missing or empty")]
    NoRoots,
}

impl Problem {
    /// Reads a serialized e-graph.
    ///
    /// ```
    /// use phisat_extract::{Extractor, Local, Problem};
    ///
    /// let text = r#"{"root_eclasses": ["double"], "nodes": {
    ///     "x":   {"eclass": "x", "cost": 2},
    ///     "add": {"eclass": "double", "cost": 1, "children": ["x", "x"]},
    ///     "mul": {"eclass": "double", "cost": 1.5, "children": ["x"]}}}"#;
    /// let graph = Problem::from_json(text)?;
    /// assert_eq!(Local.extract(&graph.problem).unwrap().cost as f64 / graph.unit, 3.0);
    /// # Ok::<(), phisat_extract::JsonError>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Imported, JsonError> {
        let Graph { nodes, root_eclasses } = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let mut problem = Problem::default();
        let names: IndexSet<_> = nodes.values().map(|node| &node.eclass).collect();
        let classes: Vec<_> = names.iter().map(|_| problem.add_class()).collect();
        let class = |name: &String| names.get_index_of(name).map(|position| classes[position]);
        let owners: Vec<_> = nodes.values().filter_map(|node| class(&node.eclass)).collect();
        let unit = unit_for(nodes.values().map(|node| node.cost));
        for ((name, node), &owner) in nodes.iter().zip(&owners) {
            if node.cost < 0.0 {
                return Err(JsonError::NegativeCost(name.clone()));
            }
            let child = |child: &String| {
                let class = nodes.get_index_of(child).map(|position| owners[position]);
                class.ok_or_else(|| JsonError::UnknownChild(name.clone(), child.clone()))
            };
            let children = node.children.iter().map(child).collect::<Result<Vec<_>, _>>()?;
            problem.add_node(owner, (node.cost * unit).round() as Cost, children);
        }
        let root = |name: String| class(&name).ok_or(JsonError::UnknownRoot(name));
        problem.roots = root_eclasses.into_iter().map(root).collect::<Result<_, _>>()?;
        if problem.roots.is_empty() { Err(JsonError::NoRoots) } else { Ok(Imported { problem, unit }) }
    }

    /// Writes a serialized e-graph, with `label` as each node's `op` and costs in whole units.
    ///
    /// The format has only nodes, children and roots. A joint becomes part of its first node if its
    /// second node is the first of its class. If its child would then close a cycle, the child
    /// becomes a root where the first nodes of all classes need it. Other joints, claims, ties and
    /// infeasible nodes are left out, and negative costs become 0.
    pub fn to_json(&self, mut label: impl FnMut(Node) -> String) -> String {
        let index = Index::new(self);
        let (feasible, input) = (BottomUp::any(&index), State::new(&index, index.input()));
        let mut positions = vec![0; self.class_count()];
        feasible.order.iter().zip(0..).for_each(|(class, position)| positions[class.index()] = position);
        let mut components = Components::new(self.class_count());
        let mut component = |class| components.of(class, |class, found| index.successors(class, found));
        let name = |class: &Class| Some(feasible.choices[class.index()]?.to_string());

        let mut roots: IndexSet<_> = self.roots.iter().copied().collect();
        let mut nodes = IndexMap::new();
        for node in self.nodes() {
            let (class, mut cost, mut children) = (self.class(node), self.cost(node), self.children(node).to_vec());
            for (other, joint) in index.joints(node) {
                if joint.nodes[0] != node || other != node && index.nodes(self.class(other))[0] != other {
                    continue;
                }
                cost += joint.cost;
                let Some(child) = joint.child else { continue };
                let apart = component(child).is_none() || component(child) != component(class);
                if apart || positions[child.index()] < positions[class.index()] {
                    children.push(child);
                } else if input.uses(joint.nodes) {
                    roots.insert(child);
                }
            }
            if self.children(node).iter().all(|child| feasible.choices[child.index()].is_some()) {
                let (children, cost) = (children.iter().filter_map(name).collect(), cost.max(0) as f64 / 1000.0);
                nodes
                    .insert(node.to_string(), GraphNode { op: label(node), children, eclass: class.to_string(), cost });
            }
        }
        let graph = Graph { nodes, root_eclasses: roots.iter().map(Class::to_string).collect() };
        serde_json::to_string(&graph).expect("strings and finite numbers are valid JSON")
    }
}

/// The least power of ten from 1000 up that makes all costs whole, as far as their sum allows.
fn unit_for(costs: impl Iterator<Item = f64> + Clone) -> f64 {
    let total = costs.clone().sum::<f64>().min(f64::MAX);
    let is_whole = |scaled: f64| (scaled - scaled.round()).abs() <= 1e-9 * scaled;
    let mut unit = 1000.0;
    while unit < 1e30 && total * unit * 10.0 <= MAX_TOTAL && !costs.clone().all(|cost| is_whole(cost * unit)) {
        unit *= 10.0;
    }
    while total * unit > MAX_TOTAL {
        unit /= 10.0;
    }
    unit
}
