//! Extractors that give each class a node in one pass and never reconsider.

use cranelift_entity::EntityRef;

use crate::bottom_up::BottomUp;
use crate::index::Index;
use crate::local::Search;
use crate::required::Required;
use crate::state::State;
use crate::{Class, Cost, Extractor, Node, Problem, Solution};

/// The most children that [`Greedy`] follows to price one node.
const DAG_STEPS: usize = 1024;

/// Gives each class the node with the cheapest tree, so a class that is needed twice counts twice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tree;

/// Gives each class the node that is cheapest together with the distinct classes below it.
///
/// In a problem `from_program`, a class that every solution needs counts as paid for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Greedy;

/// Picks legal nodes whatever they cost, which exposes wrong alternatives that a cheap choice hides.
#[derive(Clone, Copy, Debug, Default)]
pub struct Random {
    /// The same seed gives the same solution of the same problem.
    pub seed: u64,
}

impl Extractor for Tree {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        let index = Index::new(problem);
        let choices = with_joints(
            &index,
            |_| false,
            |costs| {
                BottomUp::new(&index, |node, done| {
                    let subtrees = problem.children(node).iter().map(|child| done.keys[child.index()]);
                    subtrees.fold(costs[node.index()], Cost::saturating_add)
                })
            },
        );
        legalize(&index, choices).into_solution()
    }
}

impl Extractor for Greedy {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        Greedy::start(&Index::new(problem)).into_solution()
    }
}

impl Extractor for Random {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        let (index, mut rng) = (Index::new(problem), fastrand::Rng::with_seed(self.seed));
        legalize(&index, BottomUp::new(&index, |_, _| rng.i64(..)).choices).into_solution()
    }
}

impl Greedy {
    pub(crate) fn start<'a>(index: &'a Index<'a>) -> State<'a> {
        let problem = index.problem;
        let required = problem.from_program.then(|| {
            let feasible = BottomUp::any(index);
            let mut required = Required::new(index, &feasible);
            required.deduce(&feasible);
            required
        });
        let is_paid = |class| required.as_ref().is_some_and(|required| required.is_required(class));
        let choices = with_joints(index, is_paid, |costs| {
            let mut seen_by = vec![None; problem.class_count()];
            let mut below = Vec::new();
            BottomUp::new(index, |node, done| {
                below.clear();
                below.extend(problem.children(node).iter().filter(|&&child| !is_paid(child)));
                let dearest_child = below.iter().map(|child: &Class| done.keys[child.index()]).max().unwrap_or(0);
                let (mut sum, mut next): (Cost, _) = (0, 0);
                while below.len() > 1
                    && let Some(&class) = below.get(next)
                {
                    next += 1;
                    if seen_by[class.index()].replace(node) != Some(node)
                        && let Some(chosen) = done.choices[class.index()]
                    {
                        sum = sum.saturating_add(costs[chosen.index()]);
                        let room = DAG_STEPS.saturating_sub(below.len());
                        below.extend(problem.children(chosen).iter().take(room).filter(|&&child| !is_paid(child)));
                    }
                }
                costs[node.index()].saturating_add(match below.len() {
                    0 | 1 => dearest_child,
                    DAG_STEPS.. => sum.max(dearest_child),
                    _ => sum,
                })
            })
        });
        legalize(index, choices)
    }
}

/// Runs `choose` on node costs that include each joint with the first node of another class.
/// The children of joints may close cycles, so they are priced by an earlier run without them.
fn with_joints(
    index: &Index,
    is_paid: impl Fn(Class) -> bool,
    choose: impl Fn(&[Cost]) -> BottomUp,
) -> Vec<Option<Node>> {
    let problem = index.problem;
    let costs = |child_cost: &dyn Fn(Class) -> Cost| -> Vec<Cost> {
        let with_own_joints = |node| {
            let likely =
                index.joints(node).filter(|&(other, _)| other == node || index.nodes(problem.class(other))[0] == other);
            let costs = likely.map(|(_, joint)| joint.cost.saturating_add(joint.child.map_or(0, child_cost)));
            costs.fold(problem.cost(node), Cost::saturating_add)
        };
        problem.nodes().map(with_own_joints).collect()
    };
    let first = choose(&costs(&|_| 0));
    if problem.joints.iter().filter_map(|joint| joint.child).all(&is_paid) {
        return first.choices;
    }
    choose(&costs(&|child| if is_paid(child) { 0 } else { first.keys[child.index()] })).choices
}

/// Keeps as many of the wished-for nodes as claims and ties allow.
fn legalize<'a>(index: &'a Index<'a>, wishes: Vec<Option<Node>>) -> State<'a> {
    let wished = State::new(index, wishes.clone());
    if wished.faults == 0 {
        return wished;
    } else if !index.problem.from_program {
        // There is no solution to fall back on, so one has to be searched for.
        let mut search = Search::new(wished);
        search.descend();
        return search.state;
    }
    let mut state = State::new(index, index.input());
    let (live, dead): (Vec<_>, Vec<_>) =
        wishes.into_iter().flatten().partition(|&node| state.is_live(index.problem.class(node)));
    // A tie is only ever entered as a whole, by a switch.
    let (tied, untied): (Vec<_>, Vec<_>) = dead.into_iter().partition(|&node| index.tie(node).is_some());
    untied.into_iter().for_each(|node| _ = state.choose(node));
    let budget = index.budget();
    for node in live.into_iter().chain(tied) {
        state.log.clear();
        if state.work < budget && !state.is_active(node) && state.switch(node) && state.faults != 0 {
            state.undo(0);
        }
    }
    state.log.clear();
    state
}
