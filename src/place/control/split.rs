//! Threading through the header of a loop.
//!
//! One edge that skips a header gives its loop a second entry. So the edges that rules lead through one
//! header are offered all together, and only if the header then goes and every loop keeps one entry.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::collections::{IndexMap, IndexSet};
use crate::ir::{Block, Cfg, Edge, Effects, Function, Opcode, Type};
use crate::place::{Change, Offer, Scene};
use crate::rewrite::RuleId;

/// A round looks at this many headers, for each takes a look at the whole CFG.
const MAX_HEADERS: usize = 8;
/// One header is replaced by at most this many copies of blocks.
const MAX_COPIES: usize = 256;

/// Edges that follow each other. Control that takes all but the last is known to take that too.
pub(super) type Path = SmallVec<[Edge; 4]>;

/// The paths through one header, by their first edges.
pub(super) type Paths = IndexMap<Edge, Path>;

/// Copies of the blocks around a header, one for each way that is known to lie ahead.
#[derive(Debug)]
pub(crate) struct Split {
    pub header: Block,
    /// Each edge of the CFG that is to enter a copy, with the position of that.
    pub entries: Vec<(Edge, usize)>,
    pub copies: Vec<BlockCopy>,
    /// The blocks that can then no longer be reached.
    pub vacated: Vec<Block>,
}

#[derive(Debug)]
pub(crate) struct BlockCopy {
    pub of: Block,
    pub runs: f32,
    /// Whether it ends in a jump along its only exit, whatever the original ends in.
    pub is_decided: bool,
    /// The edges of the original that it keeps, each with the copy that it enters instead, if any.
    pub exits: Vec<(Edge, Option<usize>)>,
}

impl Scene<'_, '_> {
    /// Notes that a path may run through copies of its blocks.
    pub(super) fn enlist_path(&mut self, rule: RuleId, path: Path) -> Option<()> {
        let func = self.func();
        let passed: IndexSet<Block> = path[..path.len() - 1].iter().map(|&edge| func[edge].to).collect();
        // What were two turns of the loop become one, which the declaration of a `noalias` scope cannot bear.
        let may_repeat = |inst| self.may_copy(inst) && !func.effects(func[inst].op).intersects(Effects::IMMOVABLE);
        let may_copy = |&block: &Block| {
            matches!(func.code(func.terminator(block)), Opcode::Jump | Opcode::Br | Opcode::Switch)
                && !func[block].address_taken
                && func.pad(block).is_none()
                && self.short_body(block).is_some_and(|mut body| body.all(may_repeat))
        };
        let is_simple = passed.len() + 1 == path.len() && path.windows(2).all(|it| func[it[0]].to == func[it[1]].from);
        let mut headers = passed.iter().copied().filter(|&block| self.cfg.is_header(block));
        let header = headers.next().filter(|_| headers.next().is_none() && is_simple && passed.iter().all(may_copy))?;
        self.builder.splits.entry(header).or_insert((rule, Paths::default())).1.entry(path[0]).or_insert(path);
        Some(())
    }

    pub(in crate::place) fn offer_splits(&mut self) {
        let mut candidates = std::mem::take(&mut self.builder.splits);
        candidates.retain(|&header, (_, paths)| {
            let is_passed = |edge| paths.values().take(MAX_COPIES).any(|path| path.contains(edge));
            self.func()[header].preds.iter().all(|edge| paths.contains_key(edge) || is_passed(edge))
        });
        for (header, (rule, paths)) in candidates.into_iter().take(MAX_HEADERS) {
            let split = self.plan_split(header, &paths).map(|split| Change::Split(Box::new(split)));
            self.offers.extend(split.map(|change| Offer { rule: Some(rule), change }));
        }
    }

    fn plan_split(&self, header: Block, paths: &Paths) -> Option<Split> {
        let func = self.func();
        // A copy is known by the edges that lie ahead of it.
        let mut ahead = IndexSet::<&[Edge]>::default();
        let mut entries: Vec<_> = paths.iter().map(|(&edge, path)| (edge, ahead.insert_full(&path[1..]).0)).collect();
        let mut copies = Vec::new();
        while let Some(&path) = ahead.get_index(copies.len()) {
            let (of, is_decided) = (func[path[0]].from, path.len() == 1);
            let exits = func.out_edges(of).into_iter().filter(|&edge| !is_decided || edge == path[0]).map(|edge| {
                let onward =
                    if edge == path[0] && !is_decided { Some(path) } else { paths.get(&edge).map(|it| &it[..]) };
                (edge, onward.map(|onward| ahead.insert_full(&onward[1..]).0))
            });
            copies.push(BlockCopy { of, runs: 0.0, is_decided, exits: exits.collect() });
            (copies.len() <= MAX_COPIES).then_some(())?;
        }
        let (skeleton, cfg) = self.skeleton(&entries, &copies);
        if cfg.is_reachable(header) || !cfg.is_reducible(&skeleton) {
            return None;
        }
        entries.retain(|entry| cfg.is_reachable(func[entry.0].from));
        for path in entries.iter().map(|entry| &paths[&entry.0]) {
            let mut flow = self.draft.flow[path[0]];
            for start in 1..path.len() {
                copies[ahead.get_index_of(&path[start..])?].runs += flow;
                flow *= self.draft.chance(path[start]);
            }
        }
        let vacated = self.cfg.rpo().iter().copied().filter(|&block| !cfg.is_reachable(block)).collect();
        Some(Split { header, entries, copies, vacated })
    }

    /// The blocks and edges that the function would have. Copies follow the blocks that there are.
    fn skeleton(&self, entries: &[(Edge, usize)], copies: &[BlockCopy]) -> (Function, Cfg) {
        let func = self.func();
        let mut skeleton = Function::new("", Type::void(), func.target.clone());
        skeleton.blocks = (0..func.blocks.len() + copies.len()).map(|_| Default::default()).collect();
        skeleton.layout.push(func.entry());
        let entries: IndexMap<Edge, usize> = entries.iter().copied().collect();
        let copy = |index: usize| Block::new(func.blocks.len() + index);
        let mut connect = |from: Block, edge: Edge, into: Option<usize>| {
            let edge = skeleton.connect(from, into.map_or(func[edge].to, copy));
            skeleton[from].exits.push(edge);
        };
        for &block in self.cfg.rpo() {
            func[block].exits.iter().for_each(|&edge| connect(block, edge, entries.get(&edge).copied()));
        }
        for (index, data) in copies.iter().enumerate() {
            data.exits.iter().for_each(|&(edge, into)| connect(copy(index), edge, into));
        }
        let cfg = Cfg::new(&skeleton);
        (skeleton, cfg)
    }
}
