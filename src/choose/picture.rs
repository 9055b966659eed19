//! A round's e-graph and the choice made in it, for people to look at.

use cranelift_entity::{EntityRef, SecondaryMap};
use phisat_extract::{Class, Node, Problem, Solution};
use smallvec::SmallVec;

use super::Formulation;
use crate::collections::{HashMap, IndexMap, IndexSet};
use crate::graph::Id;
use crate::ir::{Block, Edge, Opcode, Traits, Value};
use crate::llvm::{InputNames, Speller, abridged};
use crate::place::{Change, Marks, NewExit, Offer, Root};
use crate::rewrite::{RuleId, vocabulary};
use crate::study::{GraphClass, GraphNode, RoundGraph};

/// A function with at most this many instructions is drawn whole.
const MAX_WHOLE: usize = 32;
/// A term is spelled out this many levels below its root.
const TERM_DEPTH: u32 = 2;

/// The pictures of a function's rounds.
pub(crate) struct Album {
    pub names: InputNames,
    pub problem: Option<Problem>,
    pub rounds: Vec<RoundGraph>,
    count: u32,
}

impl Album {
    pub fn new(names: InputNames) -> Album {
        Album { names, problem: None, rounds: Vec::new(), count: 0 }
    }

    /// Counts a round, and says whether to add it even if it has no offers.
    pub fn begin_round(&mut self) -> bool {
        self.count += 1;
        self.count == 1
    }

    pub fn add(&mut self, formulation: &Formulation, solution: &Solution) {
        let draw = |speller: &mut Speller| Painter::new(formulation, solution, speller).draw(self.count);
        self.rounds.push(self.names.spell(formulation.func(), draw));
        self.problem.get_or_insert_with(|| formulation.problem.clone());
    }
}

/// What a class stands for.
#[derive(Clone, Copy)]
enum Subject {
    Value(Value),
    Edge(Edge),
    Block(Block),
}

struct Painter<'p, 'a, 'f> {
    formulation: &'p Formulation<'p, 'p, 'a>,
    solution: &'p Solution,
    speller: &'p mut Speller<'f>,
    subjects: HashMap<Class, Subject>,
    nodes: SecondaryMap<Class, SmallVec<[Node; 2]>>,
    /// How many nodes need each class.
    users: SecondaryMap<Class, u32>,
    /// What a phi needs while some edge is there, each with the node of that edge.
    inputs: HashMap<Node, Vec<(Class, Node)>>,
    offers: HashMap<Node, &'p Offer>,
    new_exits: HashMap<Block, &'p NewExit>,
    /// The classes in the picture. Each is drawn in its turn, and adds those that it needs.
    shown: IndexSet<Class>,
}

impl<'p, 'a, 'f> Painter<'p, 'a, 'f> {
    fn new(formulation: &'p Formulation<'p, 'p, 'a>, solution: &'p Solution, speller: &'p mut Speller<'f>) -> Self {
        let (problem, scene, func) = (&formulation.problem, formulation.scene, formulation.func());
        let (mut nodes, mut users) = (SecondaryMap::<_, SmallVec<_>>::new(), SecondaryMap::<_, u32>::new());
        for node in problem.nodes() {
            nodes[problem.class(node)].push(node);
            problem.children(node).iter().for_each(|&child| users[child] += 1);
        }
        let mut inputs = HashMap::<_, Vec<_>>::default();
        for ([phi, edge], child) in problem.joints.iter().filter_map(|joint| Some((joint.nodes, joint.child?))) {
            inputs.entry(phi).or_default().push((child, edge));
            users[child] += 1;
        }
        let values = func.values.keys().map(|value| (formulation.value_class(value), Subject::Value(value)));
        let edges = func.edges.keys().map(|edge| (formulation.edge_class(edge), Subject::Edge(edge)));
        let blocks = func.blocks.keys().map(|block| (formulation.block_class(block), Subject::Block(block)));
        let subjects = values.chain(edges).chain(blocks).filter(|entry| !nodes[entry.0].is_empty()).collect();
        let private = scene.offers.iter().flat_map(|offer| match &offer.change {
            Change::Control(reroute) => &reroute.blocks[..],
            Change::Value { .. } | Change::Values(_) | Change::Split(_) => &[],
        });
        let shared = scene.shared_blocks.iter().map(|(&block, exit)| (block, exit));
        let new_exits = private.map(|(block, exit)| (*block, exit)).chain(shared).collect();
        let offers = formulation.offered.iter().map(|&(node, offer)| (node, &scene.offers[offer])).collect();
        let shown = IndexSet::default();
        Painter { formulation, solution, speller, subjects, nodes, users, inputs, offers, new_exits, shown }
    }

    fn draw(mut self, round: u32) -> RoundGraph {
        let (formulation, problem) = (self.formulation, &self.formulation.problem);
        let is_whole = formulation.func().instruction_count() <= MAX_WHOLE;
        self.shown = problem.roots.iter().filter(|_| is_whole).filter_map(|&root| self.stand_in(root)).collect();
        for &(node, _) in &formulation.offered {
            if !self.is_new(problem.class(node)) {
                self.shown.insert(problem.class(node));
            }
        }
        let mut classes = Vec::new();
        while let Some(&class) = self.shown.get_index(classes.len()) {
            classes.push(self.class(class, !is_whole && self.nodes[class].len() == 1 && !self.is_new(class)));
        }
        let offered = formulation.offered.iter().map(|offered| offered.1).collect::<IndexSet<_>>().len();
        RoundGraph { round, is_whole, offered, taken: formulation.choice(self.solution).offers.len(), classes }
    }

    /// Whether a class exists only for the sake of an offer.
    fn is_new(&self, class: Class) -> bool {
        let scene = self.formulation.scene;
        match self.subjects[&class] {
            Subject::Value(value) => scene.is(value, Marks::NEW),
            Subject::Edge(edge) => scene.new_edges.contains_key(&edge),
            Subject::Block(block) => self.new_exits.contains_key(&block),
        }
    }

    fn class(&mut self, class: Class, is_context: bool) -> GraphClass {
        let (func, subject) = (self.formulation.func(), self.subjects[&class]);
        let (title, is_control) = match subject {
            Subject::Value(value) if func.code(value).is(Traits::TERMINATOR) => {
                (format!("end of {}", self.speller.block(func[value].block)), true)
            }
            Subject::Value(value) if func[value].ty.is_void() => {
                (format!("effect in {}", self.speller.block(func[value].block)), false)
            }
            Subject::Value(value) => (self.speller.value(value), false),
            Subject::Edge(edge) => {
                (format!("{} → {}", self.speller.block(func[edge].from), self.speller.block(func[edge].to)), true)
            }
            Subject::Block(block) => (format!("block {}", self.speller.block(block)), true),
        };
        let mut nodes: Vec<_> = self.nodes[class].clone().into_iter().map(|it| self.node(it, is_context)).collect();
        if let Subject::Value(value) = subject
            && !is_context
            && !self.is_new(class)
        {
            nodes.extend(self.unoffered(value, &nodes));
        }
        GraphClass { title, is_control, is_context, nodes }
    }

    fn node(&mut self, node: Node, is_context: bool) -> GraphNode {
        let (formulation, problem) = (self.formulation, &self.formulation.problem);
        let (class, offer) = (problem.class(node), self.offers.get(&node).copied());
        let (mut cost, mut needy) = (problem.cost(node), node);
        let text = match offer.map(|offer| &offer.change) {
            Some(change @ (Change::Value { .. } | Change::Values(_))) => {
                let own = change.replacements().into_iter().find(|pair| formulation.value_class(pair.0) == class);
                let (_, new) = own.expect("an offer has nodes only for what it replaces");
                let new_class = formulation.value_class(new);
                match self.nodes[new_class][..] {
                    // An instruction that is made for this place alone is shown in it.
                    [only]
                        if self.is_new(new_class) && self.users[new_class] == 1 && !self.offers.contains_key(&only) =>
                    {
                        (cost, needy) = (cost + problem.cost(only), only);
                        self.speller.brief(new)
                    }
                    [_, ..] if formulation.func()[new].ty.is_void() => "moved".to_owned(),
                    _ => self.speller.value(new),
                }
            }
            Some(Change::Control(reroute)) => match &reroute.root {
                Root::Exit(_, exit) => self.exit(&exit.effects, exit.terminator, &exit.edges),
                Root::Edge(_, edge) | Root::Splice(edge) => self.destination(*edge),
            },
            Some(Change::Split(split)) => format!("{} copies for the header", split.copies.len()),
            None => self.plain(class, node),
        };
        let is_active = |node: Node| self.solution.active[problem.class(node).index()] == Some(node);
        let inputs = self.inputs.get(&needy).into_iter().flatten().copied();
        let mut needs = IndexMap::<Class, bool>::default();
        for (child, other) in problem.children(needy).iter().map(|&child| (child, node)).chain(inputs) {
            if let Some(child) = self.stand_in(child).filter(|_| !is_context) {
                *needs.entry(child).or_default() |= is_active(node) && is_active(other);
            }
        }
        GraphNode {
            text,
            rule: offer.map(|offer| self.rule(offer.rule)),
            cost: Some(cost as f64 / 1000.0),
            is_extracted: is_active(node),
            children: needs
                .into_iter()
                .map(|(class, is_needed)| (self.shown.insert_full(class).0, is_needed))
                .collect(),
        }
    }

    /// The class to draw for one that is needed. An edge without a choice, a copy and a block that only ends
    /// are not worth a box, and what they lead to stands for them.
    fn stand_in(&self, mut class: Class) -> Option<Class> {
        let (func, problem) = (self.formulation.func(), &self.formulation.problem);
        while let [only] = self.nodes[class][..] {
            let is_empty = match self.subjects[&class] {
                Subject::Edge(_) => true,
                Subject::Value(value) => func.code(value) == Opcode::Copy,
                Subject::Block(_) => !self.is_new(class) && problem.children(only).len() == 1,
            };
            if !is_empty {
                break;
            }
            class = *problem.children(only).first()?;
        }
        Some(class).filter(|&class| !self.nodes[class].is_empty())
    }

    /// A node that no rule has offered.
    fn plain(&mut self, class: Class, node: Node) -> String {
        let (formulation, func) = (self.formulation, self.formulation.func());
        match self.subjects[&class] {
            Subject::Value(value) if func.code(value) == Opcode::Table => "constant array".to_owned(),
            Subject::Value(value) if formulation.value_nodes[value] != node.into() => "moved".to_owned(),
            Subject::Value(value) if func.code(value).is(Traits::TERMINATOR) => {
                self.exit(&[], value, &func[func[value].block].exits)
            }
            Subject::Value(value) => self.speller.brief(value),
            Subject::Edge(edge) => self.destination(edge),
            Subject::Block(block) => match self.new_exits.get(&block) {
                Some(exit) => self.exit(&exit.effects, exit.terminator, &exit.edges),
                None => {
                    let needs = formulation.problem.children(node).iter();
                    abridged(needs, |need| match self.subjects.get(need) {
                        Some(&Subject::Value(it)) if it != func.terminator(block) => func.code(it).name().to_owned(),
                        _ => "end".to_owned(),
                    })
                }
            },
        }
    }

    fn destination(&mut self, edge: Edge) -> String {
        format!("to {}", self.speller.block(self.formulation.func()[edge].to))
    }

    fn exit(&mut self, effects: &[Value], terminator: Value, edges: &[Edge]) -> String {
        let func = self.formulation.func();
        let effects = abridged(effects.iter(), |&effect| func.code(effect).name().to_owned());
        let targets = abridged(edges.iter(), |&edge| self.speller.block(func[edge].to));
        let (before, after) = (if effects.is_empty() { "" } else { "; " }, if edges.is_empty() { "" } else { " → " });
        format!("{effects}{before}{}{after}{targets}", self.speller.brief(terminator))
    }

    fn rule(&self, rule: Option<RuleId>) -> String {
        rule.map_or("congruence", |rule| &self.formulation.scene.draft.rules.info(rule).name).to_owned()
    }

    /// The terms that rules have found equal to a value, but that are not among the nodes of its place.
    fn unoffered(&mut self, value: Value, nodes: &[GraphNode]) -> Vec<GraphNode> {
        let graph = &self.formulation.scene.graph;
        let forms = self.formulation.scene.sites[value].class.map_or(&[][..], |class| &graph.data(class).forms);
        let mut found = Vec::new();
        for &form in forms.iter().filter(|&&form| graph.cause(form).is_some()) {
            let (rule, text) = (Some(self.rule(graph.cause(form))), self.term(form, TERM_DEPTH));
            if !nodes.iter().chain(&found).any(|node| node.rule == rule && node.cost.is_some() || node.text == text) {
                found.push(GraphNode { text, rule, cost: None, is_extracted: false, children: Vec::new() });
            }
        }
        found
    }

    fn term(&mut self, form: Id, depth: u32) -> String {
        let graph = &self.formulation.scene.graph;
        let node = graph.node(form);
        let operands = abridged(0..node.arity as usize, |index| {
            let data = graph.data(graph.operand(form, index));
            let leaf = graph.node(data.earliest).op;
            let leaf = (leaf.code == Opcode::Param).then(|| Value::from_u32(leaf.detail));
            match data.constant.or(data.suppliers.first().copied()).or(leaf) {
                Some(value) => self.speller.value(value),
                None if depth == 0 => "…".to_owned(),
                None => format!("({})", self.term(data.earliest, depth - 1)),
            }
        });
        let family = if matches!(node.op.code, Opcode::ICmp | Opcode::FCmp) { node.op.code.name() } else { "" };
        format!("{family} {} {operands}", vocabulary::spelling(node.op)).trim().to_owned()
    }
}
