//! The rules that every finished [`Function`] keeps.

mod types;

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg, Edge, Effects, Function, Opcode, Traits, Value};
use crate::collections::HashSet;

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
    let positions = check_blocks(func)?;
    check_edges(func)?;
    let cfg = Cfg::new(func);
    let mut cases = HashSet::default();
    for &block in &func.layout {
        for &inst in &func[block].insts {
            check_operands(func, &cfg, &positions, inst)?;
            types::check(func, inst, &mut cases)?;
            if func.shape(func[inst].op).is_some_and(|shape| shape.effects.contains(Effects::ENDS_BLOCK)) {
                check_tail(func, inst, &func[block].insts[positions[inst] as usize..])?;
            }
        }
    }
    for record in &func.debug_records {
        let in_function = |&value: &Value| {
            func.values.is_valid(value) && (positions[value] > 0 || func.code(value).is(Traits::CONSTANT))
        };
        if positions[record.before] > 0 {
            require!(record.args.iter().all(in_function), record.before, "a debug record names a value that is gone");
        }
    }
    Ok(())
}

fn is_pad(code: Opcode) -> bool {
    matches!(code, Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchPad | Opcode::CatchSwitch)
}

/// Checks the order inside each block. Returns the position of each instruction, from 1; a parameter has 1.
fn check_blocks(func: &Function) -> Result<SecondaryMap<Value, u32>, VerifyError> {
    require!(!func.layout.is_empty(), None, "a function needs a block");
    let mut positions = SecondaryMap::new();
    positions.resize(func.values.len());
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
            require!(only_phis || !is_pad(code), inst, "only phis may stand before a `{}`", code.name());
            only_phis &= code == Opcode::Phi;
        }
    }
    Ok(positions)
}

fn check_edges(func: &Function) -> Checked {
    let mut listed = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
    func.layout.iter().for_each(|&block| listed[block] = true);
    let mut used = SecondaryMap::<Edge, bool>::with_capacity(func.edges.len());
    let mut latest = SecondaryMap::<Block, Option<Edge>>::with_capacity(func.blocks.len());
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
            check_entry_to_pad(func, inst, position, to)?;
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
    require!(func.pad(entry).is_none(), func.pad(entry), "an exception pad cannot open the entry block");
    require!(!func[entry].address_taken, func[entry].insts[0], "the address of the entry block cannot be taken");
    Ok(())
}

/// Pads are entered by unwinding, and unwinding enters only pads.
fn check_entry_to_pad(func: &Function, terminator: Value, position: usize, to: Block) -> Checked {
    let pad = func.pad(to).map(|pad| func.code(pad));
    let is_last = position + 1 == func[func[terminator].block].exits.len();
    let (fits, rule) = match (func.code(terminator), pad) {
        (Opcode::Invoke, _) if position == 1 => {
            (pad.is_some_and(|pad| pad != Opcode::CatchPad), "an invoke must unwind to an exception pad")
        }
        (Opcode::CatchSwitch, Some(Opcode::CatchPad)) => {
            let owner = func.pad(to).and_then(|pad| func[pad].args.first().copied());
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

fn check_operands(func: &Function, cfg: &Cfg, positions: &SecondaryMap<Value, u32>, inst: Value) -> Checked {
    let data = &func[inst];
    let is_phi = data.op.code == Opcode::Phi;
    let preds = &func[data.block].preds;
    require!(!is_phi || data.args.len() == preds.len(), inst, "a phi needs one input for each edge into its block");
    for (index, &arg) in data.args.iter().enumerate() {
        require!(func.values.is_valid(arg), inst, "{arg} is not a value of the function");
        let code = func.code(arg);
        let cause = if code.is(Traits::CONSTANT) {
            types::check_constant(func, arg, inst)?;
            continue;
        } else if positions[arg] == 0 {
            "an operand is not part of the function"
        } else if func[arg].ty.is_void() {
            "an operand is an instruction without a result"
        } else if code == Opcode::Param || is_available(func, cfg, positions, arg, inst, is_phi.then(|| preds[index])) {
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
fn is_available(
    func: &Function,
    cfg: &Cfg,
    positions: &SecondaryMap<Value, u32>,
    value: Value,
    user: Value,
    edge: Option<Edge>,
) -> bool {
    let (home, block) = (func[value].block, edge.map_or(func[user].block, |edge| func[edge].from));
    if !cfg.is_reachable(block) {
        true
    } else if func.code(value) == Opcode::Invoke {
        let Some(&normal) = func[home].exits.first() else { return false };
        // The edge dominates its target if all the other ways into that come from below it.
        let to = func[normal].to;
        let from_below = |&other: &Edge| {
            other == normal || !cfg.is_reachable(func[other].from) || cfg.dominates(to, func[other].from)
        };
        edge == Some(normal)
            || cfg.dominates(to, block) && cfg.is_reachable(home) && func[to].preds.iter().all(from_below)
    } else if home == block {
        edge.is_some() || positions[value] < positions[user]
    } else {
        cfg.dominates(home, block)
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
