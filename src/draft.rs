//! A function while it is being optimized.

use bitflags::bitflags;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Block, Cfg, Edge, Effects, Frequencies, Function, Opcode, Role, Traits, Type, Value};
use crate::rewrite::{Budget, RuleId, Rules};
use crate::trail::Trail;

/// The steps that rules may take on a function, and as many more for each instruction and edge.
const BASE_STEPS: usize = 100_000;
const STEPS_PER_ITEM: usize = 2_000;
/// Every round looks at all of a function with at most this many instructions.
const MAX_SHORT: usize = 48;
/// A change to a block with more edges than this concerns only the block.
const MAX_NEIGHBOURS: usize = 64;

bitflags! {
    /// What is to be done with a block because it or a neighbour has changed.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(crate) struct Stale: u8 {
        /// Tidy its terminator.
        const EXIT = 1;
        /// Tidy the edges that leave it.
        const EDGES = 1 << 1;
        /// Apply all rules to it in the next round.
        const ROUND = 1 << 2;
        const TIDY = Self::EXIT.bits() | Self::EDGES.bits();
    }
}

/// What lasts from one round to the next.
///
/// Unlike a finished function, a draft may have several edges between two blocks, each with its own
/// phi inputs. That stands for a block that only jumps, and is priced as one.
pub(crate) struct Draft<'a> {
    pub func: Function,
    pub rules: &'a Rules,
    pub budget: Budget,
    /// How often each block runs. It is estimated once and then follows the changes, so that the
    /// costs of different rounds compare.
    pub runs: SecondaryMap<Block, f32>,
    /// Likewise for each edge.
    pub flow: SecondaryMap<Edge, f32>,
    /// A new block is stale in every way.
    pub stale: SecondaryMap<Block, Stale>,
    /// Whether an instruction gets no offers again until it changes.
    pub is_thrifty: bool,
    /// If so, a hash of each instruction as it was when it last had offers.
    pub examined: SecondaryMap<Value, u32>,
    /// The blocks that are not in the layout yet, each after the block that it is to follow.
    pub unplaced: Vec<(Block, Block)>,
    /// How often each rule has changed the function, by its id.
    pub applied: Vec<u32>,
    /// How many changes there have been, by rules or by sharing equal instructions.
    pub changes: usize,
    pub trail: Option<&'a Trail>,
}

impl<'a> Draft<'a> {
    pub fn new(mut func: Function, cfg: &Cfg, rules: &'a Rules) -> Draft<'a> {
        let frequencies = Frequencies::new(&func, cfg);
        let (mut runs, mut flow) = (SecondaryMap::new(), SecondaryMap::new());
        for block in func.blocks.keys().rev() {
            runs[block] = frequencies.block(block);
        }
        for edge in func.edges.keys().rev() {
            flow[edge] = frequencies.edge(edge);
            if func[edge].loop_id.is_some() && !cfg.is_retreating(&func, edge) {
                func[edge].loop_id = None;
            }
        }
        // Rules spell every constant offset in bytes.
        func.pools.types.insert(Type::int(8));
        let steps = BASE_STEPS + STEPS_PER_ITEM * (func.instruction_count() + func.edges.len());
        let is_thrifty = func.instruction_count() > MAX_SHORT;
        let mut examined = SecondaryMap::new();
        examined.resize(func.values.len());
        let budget = Budget::new(steps, rules.list().len());
        Draft {
            func,
            rules,
            budget,
            runs,
            flow,
            stale: SecondaryMap::with_default(Stale::all()),
            is_thrifty,
            examined,
            unplaced: Vec::new(),
            applied: vec![0; rules.list().len()],
            changes: 0,
            trail: None,
        }
    }

    /// The share of a block's runs that leave it by an edge.
    pub fn chance(&self, edge: Edge) -> f32 {
        (self.flow[edge] / self.runs[self.func[edge].from].max(f32::MIN_POSITIVE)).min(1.0)
    }

    /// Counts a change, and the rule behind it if there is one.
    pub fn record(&mut self, rule: Option<RuleId>) {
        self.changes += 1;
        if let Some(rule) = rule {
            log::trace!("@{}: {}", self.func.name, self.rules.info(rule).name);
            self.applied[rule.0 as usize] += 1;
        }
    }

    /// Notes that a block has changed, which concerns the blocks next to it as well.
    pub fn touch(&mut self, block: Block, how: Stale) {
        let (func, stale) = (&self.func, &mut self.stale);
        stale[block] |= how;
        if func[block].preds.len() <= MAX_NEIGHBOURS {
            for from in func[block].preds.iter().map(|&edge| func[edge].from) {
                stale[from] |= how;
                // Rules about an invoke look past its pad, which cannot be skipped as an empty block is.
                if func[from].insts.len() <= 3 && func[from].preds.len() <= MAX_NEIGHBOURS && func.pad(from).is_some() {
                    func[from].preds.iter().for_each(|&edge| stale[func[edge].from] |= how);
                }
            }
        }
        if how.contains(Stale::ROUND) && func[block].exits.len() <= MAX_NEIGHBOURS {
            func[block].exits.iter().for_each(|&edge| stale[func[edge].to] |= Stale::ROUND);
        }
    }

    pub fn is_stale(&self, cfg: &Cfg, how: Stale) -> bool {
        cfg.rpo().iter().any(|&block| self.stale[block].intersects(how))
    }

    /// Notes that some instructions have changed or are gone.
    pub fn touch_all(&mut self, insts: Vec<Value>, how: Stale) {
        let mut last = None;
        for inst in insts {
            let block = self.func[inst].block;
            if last.replace(block) != Some(block) {
                self.touch(block, how);
            }
        }
    }

    /// The name of each rule that has changed the function, with how often it has.
    pub fn rules_used(&self) -> Vec<(String, u32)> {
        let used = self.rules.list().iter().zip(&self.applied).filter(|(_, count)| **count > 0);
        used.map(|(rule, &count)| (rule.name.clone(), count)).collect()
    }

    /// Makes `old` stand for `new`.
    pub fn alias(&mut self, old: Value, new: Value) {
        let data = &mut self.func[old];
        data.op = Opcode::Copy.into();
        data.args.clear();
        data.args.push(new);
    }
}

impl Function {
    /// The value that a chain of copies stands for.
    #[inline]
    pub(crate) fn resolve(&self, mut value: Value) -> Value {
        while self.code(value) == Opcode::Copy {
            value = self[value].args[0];
        }
        value
    }

    /// An operand, past any copies.
    #[inline]
    pub(crate) fn arg(&self, value: Value, index: usize) -> Value {
        self.resolve(self[value].args[index])
    }

    /// Drops copies, and the instructions that no effect or terminator needs. `changed` hears of each
    /// instruction that has another operand now, and with `true` of each that is gone.
    pub(crate) fn drop_unneeded(&mut self, cfg: &Cfg, mut changed: impl FnMut(Value, bool)) {
        let mut is_needed = vec![false; self.values.len()];
        let mut pending: Vec<Value> = Vec::new();
        for &block in cfg.rpo() {
            let is_root = |&&inst: &&Value| {
                self.code(inst).is(Traits::TERMINATOR) || self.effects(self[inst].op).intersects(Effects::ORDERED)
            };
            pending.extend(self[block].insts.iter().filter(is_root));
        }
        pending.iter().for_each(|root| is_needed[root.index()] = true);
        while let Some(inst) = pending.pop() {
            for index in 0..self[inst].args.len() {
                let arg = self.arg(inst, index);
                if std::mem::replace(&mut self[inst].args[index], arg) != arg {
                    changed(inst, false);
                }
                if !std::mem::replace(&mut is_needed[arg.index()], true) {
                    pending.push(arg);
                }
            }
        }
        for &block in cfg.rpo() {
            self[block].insts.extract_if(.., |inst| !is_needed[inst.index()]).for_each(|gone| changed(gone, true));
        }
    }

    /// Whether an instruction is an `llvm.is.constant` of a plain number, and so true.
    pub(crate) fn asks_about_constant(&self, inst: Value) -> bool {
        self.shape(self[inst].op).is_some_and(|shape| shape.role == Role::IsConstant)
            && matches!(self[inst].args[..], [_, it] if matches!(self.code(self.resolve(it)), Opcode::Int | Opcode::Float))
    }

    /// The edges that leave a block, each once.
    pub(crate) fn out_edges(&self, block: Block) -> smallvec::SmallVec<[Edge; 4]> {
        let mut edges = self[block].exits.clone();
        if edges.len() > 2 {
            edges.sort_unstable();
        }
        edges.dedup();
        edges
    }
}
