//! The rules that every finished [`Function`] keeps.

mod types;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Block, Cfg, Edge, Effects, Function, Opcode, Traits, Value};

/// The first broken rule that [`verify`] found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}{}", instruction.map(|inst| format!(" (at {inst})")).unwrap_or_default())]
pub struct VerifyError {
    /// The rule, in words.
    pub cause: String,
    /// The instruction that breaks it, if one does.
    pub instruction: Option<Value>,
    /// The operand that is at fault, if one is.
    pub operand: Option<Value>,
}

type Checked = Result<(), VerifyError>;

/// Fails at `$inst` with a formatted cause unless the condition holds.
macro_rules! require {
    ($condition:expr, $inst:expr, $($cause:tt)*) => {
        if !$condition {
            return Err($crate::ir::verify::fault($inst.into(), format_args!($($cause)*)));
        }
    };
}
use require;

#[cold]
fn fault(instruction: Option<Value>, cause: std::fmt::Arguments) -> VerifyError {
    VerifyError { cause: cause.to_string(), instruction, operand: None }
}

/// Checks blocks, edges, types, flags, exception pads and dominance, in time linear in the function.
///
/// As in LLVM, uses in blocks that the entry does not reach are exempt from dominance.
pub fn verify(func: &Function) -> Result<(), VerifyError> {
    let (positions, pads) = check_blocks(func)?;
    check_edges(func, &pads)?;
    let mut uses = Uses::new(func, positions);
    let mut seen = types::Seen::default();
    for &block in &func.layout {
        let insts = &func[block].insts;
        for (position, &inst) in insts.iter().enumerate() {
            uses.check(inst, &mut seen)?;
            types::check(func, inst, &mut seen)?;
            if func.shape(func[inst].op).is_some_and(|shape| shape.effects.contains(Effects::ENDS_BLOCK)) {
                check_tail(func, inst, &insts[position + 1..])?;
            }
        }
    }
    for record in func.debug_records.iter().filter(|record| uses.positions[record.before] > 0) {
        let is_constant = |value| func.values.get(value).is_some_and(|data| data.op.code.is(Traits::CONSTANT));
        let intact = record.args.iter().all(|&value| uses.positions[value] > 0 || is_constant(value));
        require!(intact, record.before, "a debug record names a value that is gone");
    }
    Ok(())
}

/// A map that need not grow.
fn filled<K: EntityRef, V: Clone + Default>(len: usize) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::new();
    map.resize(len);
    map
}

fn is_pad(code: Opcode) -> bool {
    matches!(code, Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchPad | Opcode::CatchSwitch)
}

/// The position of each instruction in its block, from 1. A parameter has 1, and any other value 0.
type Positions = SecondaryMap<Value, u32>;

/// The exception pad that opens each block.
type Pads = SecondaryMap<Block, Option<Value>>;

/// Checks the order inside each block.
fn check_blocks(func: &Function) -> Result<(Positions, Pads), VerifyError> {
    require!(!func.layout.is_empty(), None, "a function needs a block");
    let (mut positions, mut pads) = (filled(func.values.len()), Pads::new());
    for (position, &(param, _)) in func.params.iter().enumerate() {
        let listed = func.values.get(param).is_some_and(|data| data.op == super::Op::new(Opcode::Param, position));
        require!(listed && !func[param].ty.is_void(), None, "{param} is not parameter {position}");
        positions[param] = 1;
    }
    for &block in &func.layout {
        require!(func.blocks.get(block).is_some_and(|data| !data.insts.is_empty()), None, "the block {block} is empty");
        let insts = &func[block].insts;
        let mut only_phis = true;
        for (position, &inst) in insts.iter().enumerate() {
            require!(func.values.is_valid(inst), None, "{inst} is not a value of the function");
            let code = func.code(inst);
            require!(positions[inst] == 0, inst, "an instruction stands in two places");
            positions[inst] = position as u32 + 1;
            require!(func[inst].block == block, inst, "an instruction stands in another block than it names");
            let internal = code.is(Traits::LEAF) || matches!(code, Opcode::Copy | Opcode::State | Opcode::Lookup);
            require!(!internal, inst, "`{}` is not an instruction", code.name());
            require!(
                code.is(Traits::TERMINATOR) == (position + 1 == insts.len()),
                inst,
                "a block ends with its one terminator"
            );
            require!(only_phis || code != Opcode::Phi, inst, "phis must come first in their block");
            if is_pad(code) {
                require!(only_phis, inst, "only phis may stand before a `{}`", code.name());
                pads[block] = Some(inst);
            }
            only_phis &= code == Opcode::Phi;
        }
    }
    Ok((positions, pads))
}

fn check_edges(func: &Function, pads: &Pads) -> Checked {
    let mut listed = filled::<Block, bool>(func.blocks.len());
    func.layout.iter().for_each(|&block| listed[block] = true);
    let mut used = filled::<Edge, bool>(func.edges.len());
    let mut latest = filled::<Block, Option<Edge>>(func.blocks.len());
    for &block in &func.layout {
        let (data, inst) = (&func[block], func.terminator(block));
        require!(data.weights.is_empty() || data.weights.len() == data.exits.len(), inst, "each exit needs one weight");
        for (position, &edge) in data.exits.iter().enumerate() {
            require!(
                func.edges.get(edge).is_some_and(|data| data.from == block),
                inst,
                "{edge} does not leave this block"
            );
            let to = func[edge].to;
            require!(listed[to], inst, "{edge} leads to {to}, which is not in the function");
            require!(
                func[to].preds.get(func[edge].index as usize) == Some(&edge),
                inst,
                "{to} does not list {edge} at its index"
            );
            require!(to != func.entry(), inst, "nothing may branch to the entry block");
            let parallel = latest[to].replace(edge).is_some_and(|other| other != edge && func[other].from == block);
            require!(!parallel, inst, "two edges join {block} and {to}");
            used[edge] = true;
            check_entry_to_pad(func, inst, position, pads[to])?;
        }
    }
    for &block in &func.layout {
        let (data, first) = (&func[block], func[block].insts[0]);
        for (index, &edge) in data.preds.iter().enumerate() {
            let arrives = used[edge] && func[edge].to == block && func[edge].index as usize == index;
            require!(arrives, first, "{block} lists {edge}, by which no block enters it");
        }
    }
    let entry = func.entry();
    require!(pads[entry].is_none(), pads[entry], "an exception pad cannot open the entry block");
    require!(!func[entry].address_taken, func[entry].insts[0], "the address of the entry block cannot be taken");
    Ok(())
}

/// Pads are entered by unwinding, and unwinding enters only pads.
fn check_entry_to_pad(func: &Function, terminator: Value, position: usize, entered: Option<Value>) -> Checked {
    let pad = entered.map(|pad| func.code(pad));
    let is_last = position + 1 == func[func[terminator].block].exits.len();
    let (fits, rule) = match (func.code(terminator), pad) {
        (Opcode::Invoke, _) if position == 1 => {
            (pad.is_some_and(|pad| pad != Opcode::CatchPad), "an invoke must unwind to an exception pad")
        }
        (Opcode::CatchSwitch, Some(Opcode::CatchPad)) => {
            let owner = entered.and_then(|pad| func[pad].args.first().copied());
            (owner == Some(terminator), "a `catchpad` is entered only from its own `catchswitch`")
        }
        (Opcode::CatchSwitch, _) if position == 0 || !is_last => (false, "a handler must begin with a `catchpad`"),
        (Opcode::CatchSwitch | Opcode::CleanupRet, _) => (
            matches!(pad, Some(Opcode::CleanupPad | Opcode::CatchSwitch)),
            "this must unwind to a `cleanuppad` or a `catchswitch`",
        ),
        _ => (pad.is_none(), "only unwinding may enter a block that begins with an exception pad"),
    };
    require!(fits, terminator, "{rule}");
    Ok(())
}

/// What is needed to check that each operand is there when it is used.
struct Uses<'f> {
    func: &'f Function,
    cfg: Cfg,
    positions: Positions,
    /// For a block that invokes return to: how many edges enter it from blocks that it does not dominate.
    entries: SecondaryMap<Block, Option<usize>>,
}

impl<'f> Uses<'f> {
    fn new(func: &'f Function, positions: Positions) -> Uses<'f> {
        Uses { func, cfg: Cfg::new(func), positions, entries: SecondaryMap::new() }
    }

    #[inline]
    fn check(&mut self, inst: Value, seen: &mut types::Seen) -> Checked {
        let (func, data) = (self.func, &self.func[inst]);
        let preds = (data.op.code == Opcode::Phi).then(|| &func[data.block].preds);
        let complete = preds.is_none_or(|preds| preds.len() == data.args.len());
        require!(complete, inst, "a phi needs one input for each edge into its block");
        for (index, &arg) in data.args.iter().enumerate() {
            require!(func.values.is_valid(arg), inst, "{arg} is not a value of the function");
            let code = func.code(arg);
            let cause = if code.is(Traits::CONSTANT) {
                types::check_constant(func, arg, inst, seen)?;
                continue;
            } else if self.positions[arg] == 0 {
                "an operand is not part of the function"
            } else if func[arg].ty.is_void() {
                "an operand is an instruction without a result"
            } else if code == Opcode::Param || self.is_available(arg, inst, preds.map(|preds| preds[index])) {
                continue;
            } else if arg == inst {
                "only a phi may use its own result"
            } else {
                "an operand is not defined on every path to this use"
            };
            return Err(VerifyError { cause: cause.into(), instruction: Some(inst), operand: Some(arg) });
        }
        Ok(())
    }

    /// Whether the instruction `value` has run before `user`, or before a phi's `edge` is taken.
    #[inline]
    fn is_available(&mut self, value: Value, user: Value, edge: Option<Edge>) -> bool {
        let (func, cfg) = (self.func, &self.cfg);
        let (home, block) = (func[value].block, edge.map_or(func[user].block, |edge| func[edge].from));
        if func.code(value) == Opcode::Invoke {
            let Some(&normal) = func[home].exits.first() else { return false };
            // The normal edge dominates its target if it is the only way in from above.
            let to = func[normal].to;
            let from_above = |from: Block| cfg.is_reachable(from) && !cfg.dominates(to, from);
            let count = || func[to].preds.iter().filter(|&&edge| from_above(func[edge].from)).count();
            let is_only_entry = from_above(home) && *self.entries[to].get_or_insert_with(count) == 1;
            edge == Some(normal) || is_only_entry && cfg.dominates(to, block) || !cfg.is_reachable(block)
        } else if home == block {
            edge.is_some() || self.positions[value] < self.positions[user] || !cfg.is_reachable(block)
        } else {
            cfg.dominates(home, block) || !cfg.is_reachable(block)
        }
    }
}

/// What follows a `musttail` or deoptimizing call may only return its result.
fn check_tail(func: &Function, call: Value, mut rest: &[Value]) -> Checked {
    let mut result = call;
    if let [cast, after @ ..] = rest
        && func.code(*cast) == Opcode::BitCast
        && func[*cast].args[..] == [call]
    {
        (result, rest) = (*cast, after);
    }
    let is_result = |&value: &Value| value == result || matches!(func.code(value), Opcode::Undef | Opcode::Poison);
    let returns = matches!(*rest, [exit] if func.code(exit) == Opcode::Ret && func[exit].args.iter().all(is_result));
    require!(returns, call, "a `musttail` or deoptimizing call must be followed by the return of its result");
    Ok(())
}
