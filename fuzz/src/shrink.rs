//! Making a failing case small.

use phisat::ir::{self, Block, Cfg, Flags, Function, Opcode, Type, Value};
use phisat::llvm::Module;

use crate::settings::written_with;

/// Drops ever shorter runs of items for as long as the rest still fails.
pub fn list<T: Clone>(mut items: Vec<T>, mut fails: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut length = items.len();
    while length > 0 {
        let mut start = 0;
        while start < items.len() {
            let rest = [&items[..start], &items[items.len().min(start + length)..]].concat();
            if fails(&rest) { items = rest } else { start += length }
        }
        length = if length == 1 { 0 } else { length.div_ceil(2) };
    }
    items
}

#[derive(Clone, Copy)]
enum Edit {
    /// The block returns this, if anything.
    Return(Block, Option<Value>),
    /// The block jumps along one of its exits.
    Jump(Block, usize),
    DropCase(Block, usize),
    /// The block takes in the one that it jumps to.
    Merge(Block),
    /// The instruction goes, and its users take the other value.
    Replace(Value, Value),
    Operand(Value, usize, Value),
    /// The instruction loses its flags and metadata.
    Strip(Value),
}

/// Simplifies the definition at `index` for as long as the module still fails.
pub fn function(mut text: String, index: usize, mut fails: impl FnMut(&str) -> bool) -> String {
    // The search goes on where the last edit succeeded, and ends after a whole lap without one.
    let mut position = 0;
    while let Some(smaller) = step(&text, index, position, &mut fails) {
        (text, position) = smaller;
    }
    text
}

/// The module after the first edit from `start` on that keeps it failing, and the position of that edit.
fn step(text: &str, index: usize, start: usize, mut fails: impl FnMut(&str) -> bool) -> Option<(String, usize)> {
    let module = Module::parse(text.as_bytes()).ok()?;
    let mut func = module.function(index).ok()?;
    let edits = edits(&mut func);
    (0..edits.len()).find_map(|offset| {
        let (mut func, position) = (func.clone(), (start + offset) % edits.len());
        apply(&mut func, edits[position]);
        ir::verify(&func).ok()?;
        let smaller = written_with(&module, index, module.print_function(index, &func));
        (smaller != text && fails(&smaller)).then_some((smaller, position))
    })
}

/// The edits to try, boldest first. Each makes the function simpler, so that shrinking ends.
fn edits(func: &mut Function) -> Vec<Edit> {
    let mut edits = Vec::new();
    for block in func.layout.clone() {
        let (exits, code) = (func[block].exits.clone(), func.code(func.terminator(block)));
        if code != Opcode::Ret {
            let result = func.result;
            let own = func[block].insts.iter().copied().rfind(|&inst| func[inst].ty == result);
            edits.extend(own.into_iter().chain(leaves(func, result)).take(2).map(|it| Edit::Return(block, Some(it))));
        }
        match code {
            Opcode::Jump if func[func[exits[0]].to].preds.len() == 1 => edits.push(Edit::Merge(block)),
            Opcode::Br | Opcode::Switch | Opcode::Invoke => {
                edits.extend((0..exits.len()).map(|it| Edit::Jump(block, it)))
            }
            _ => {}
        }
        edits.extend((1..exits.len()).filter(|_| code == Opcode::Switch).map(|case| Edit::DropCase(block, case)));
    }
    for inst in func.instructions().collect::<Vec<_>>().into_iter().rev() {
        let (ty, args) = (func[inst].ty, func[inst].args.clone());
        if inst != func.terminator(func[inst].block) {
            let mut others = leaves(func, ty);
            others.extend(args.iter().filter(|&&arg| func[arg].ty == ty));
            edits.extend([inst].into_iter().chain(others).map(|other| Edit::Replace(inst, other)));
        }
        for (position, &arg) in args.iter().enumerate() {
            let is_instruction = func[func[arg].block].insts.contains(&arg);
            if is_instruction || matches!(func.code(arg), Opcode::Undef | Opcode::Poison) {
                edits.extend(leaves(func, func[arg].ty).into_iter().map(|leaf| Edit::Operand(inst, position, leaf)));
            }
        }
        if !func[inst].flags.is_empty() || func[inst].attachments != 0 {
            edits.push(Edit::Strip(inst));
        }
    }
    edits
}

/// The simplest values of a type.
fn leaves(func: &mut Function, ty: Type) -> Vec<Value> {
    let numbers = [0, 1].into_iter().filter(|_| ty.bits().is_some());
    let mut leaves: Vec<Value> = numbers.map(|number| func.int(ty, number)).collect();
    leaves.extend(func.params.iter().map(|param| param.0).filter(|&param| func[param].ty == ty));
    leaves
}

fn apply(func: &mut Function, edit: Edit) {
    match edit {
        Edit::Return(block, value) => end(func, block, Opcode::Ret, value.as_slice(), &[]),
        Edit::Jump(block, exit) => end(func, block, Opcode::Jump, &[], &[exit]),
        Edit::DropCase(block, case) => {
            let mut args = func[func.terminator(block)].args.clone();
            let kept: Vec<usize> = (0..args.len()).filter(|&exit| exit != case).collect();
            args.remove(case);
            end(func, block, Opcode::Switch, &args, &kept);
        }
        Edit::Merge(block) => {
            let next = func[func[block].exits[0]].to;
            func.phis(next).to_vec().into_iter().for_each(|phi| apply(func, Edit::Replace(phi, func[phi].args[0])));
            let taken = std::mem::take(&mut func[next]);
            taken.insts.iter().for_each(|&inst| func[inst].block = block);
            taken.exits.iter().for_each(|&edge| func[edge].from = block);
            func[block].insts.pop();
            func[block].insts.extend(taken.insts);
            func[block].exits = taken.exits;
            func.layout.retain(|&other| other != next);
        }
        Edit::Replace(old, new) => {
            let block = func[old].block;
            func[block].insts.retain(|&inst| inst != old);
            let uses = func.values.values_mut().flat_map(|data| &mut data.args);
            uses.filter(|arg| **arg == old).for_each(|arg| *arg = new);
        }
        Edit::Operand(inst, position, new) => func[inst].args[position] = new,
        Edit::Strip(inst) => (func[inst].flags, func[inst].attachments) = (Flags::empty(), 0),
    }
}

/// Gives a block a new terminator with some of its exits, and drops the blocks that this cuts off.
fn end(func: &mut Function, block: Block, code: Opcode, args: &[Value], kept: &[usize]) {
    let terminator = func.terminator(block);
    func[terminator] = ir::ValueData { block, ..ir::ValueData::new(code, Type::void(), args) };
    keep_exits(func, block, kept);
    let reachable = Cfg::new(func).rpo().to_vec();
    for dead in func.layout.extract_if(.., |block| !reachable.contains(block)).collect::<Vec<_>>() {
        keep_exits(func, dead, &[]);
    }
}

fn keep_exits(func: &mut Function, block: Block, kept: &[usize]) {
    let mut old = std::mem::take(&mut func[block].exits);
    func[block].exits = kept.iter().map(|&exit| old[exit]).collect();
    (func[block].weights, func[block].weights_node) = (Vec::new(), None);
    old.sort_unstable();
    old.dedup();
    old.retain(|edge| !func[block].exits.contains(edge));
    old.into_iter().for_each(|edge| func.disconnect(edge));
}

/// Drops the parameters and the lines above the one definition of a module that it does not name.
pub fn trim(text: &str) -> String {
    let split = || {
        let (prelude, rest) = text.split_at(text.find("define ")?);
        let (header, body) = rest.split_once('\n').filter(|(_, body)| !body.contains("define "))?;
        let (start, end) = (header.find('(')? + 1, header.rfind('%')?);
        let end = end + header[end..].find(')')?;
        let is_named = |name: &str| body.split([' ', ',', ')', '\n']).any(|word| word.strip_prefix('%') == Some(name));
        let mut params = String::new();
        // A comma ends a parameter only once it has had its name.
        let mut param = String::new();
        for piece in header[start..end].split_inclusive(',') {
            param += piece;
            if let Some((_, name)) = piece.split_once('%') {
                params += if is_named(name.trim_end_matches(',')) { &param } else { "" };
                param.clear();
            }
        }
        let definition = format!("{}{}{}\n{body}", &header[..start], params.trim_matches([',', ' ']), &header[end..]);
        Some(crate::generate::needed(prelude, &definition) + &definition)
    };
    split().unwrap_or_else(|| text.into())
}
