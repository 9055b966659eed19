//! The numbering of the allocations that two functions can name.
//!
//! A pointer is an address and the number of the object that it may reach. Globals come first, then the caller's
//! objects, of which nothing is known, and from [`OWN`] up those that only the function itself can reach at first.

use crate::check::program::{Kind, Program};
use crate::check::text::{Constant, Definition};
use crate::collections::{HashMap, HashSet};
use crate::ir::{Function, Global, Opcode, Role, Type, TypeKind, Value};

/// The width of an object's number. Number 0 marks data that is no pointer.
pub const OBJECT_BITS: u32 = 10;
/// The object of the null pointer.
pub const NULL: u32 = 1;
/// The first of the function's own objects.
pub const OWN: u32 = 1 << (OBJECT_BITS - 1);
const MAX_GLOBALS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Function,
    Variable,
    Constant,
    /// An alias or an ifunc, which may be any other object.
    Alias,
    Stack,
    Heap,
    /// What a `noalias` parameter points into.
    Exclusive,
    /// The copy behind a `byval` parameter.
    Copy,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub storage: Storage,
    /// Its size if `exact`, and otherwise the least that it can be.
    pub size: u64,
    pub exact: bool,
    /// 0 if it is not known.
    pub align: u64,
    pub contents: Option<(Type, Constant)>,
    pub may_be_null: bool,
    pub mergeable: bool,
    /// Whether only one of the two functions has it, so that nothing else may see it.
    pub private: bool,
    /// Whether the module may say more about it than is known here.
    pub vague: bool,
}

impl Object {
    fn new(name: String, storage: Storage, size: Option<u64>, align: u64) -> Object {
        let (exact, size) = (size.is_some(), size.unwrap_or(0));
        let (contents, may_be_null, mergeable, private, vague) = (None, false, false, false, false);
        Object { name, storage, size, exact, align, contents, may_be_null, mergeable, private, vague }
    }
}

#[derive(Default)]
pub struct Objects {
    globals: Vec<Object>,
    own: Vec<Object>,
    by_name: HashMap<String, u32>,
    /// For each of the two functions, the object of each global, table, allocation and parameter that has one.
    pub by_value: [HashMap<Value, u32>; 2],
}

impl Objects {
    pub fn new(programs: [&Program; 2]) -> Result<Objects, String> {
        let mut objects = Objects::default();
        for (side, program) in programs.into_iter().enumerate() {
            objects.add_globals(side, program, programs[1 - side])?;
        }
        for (position, promise) in programs[0].header.params.iter().enumerate() {
            let storage = if promise.by_value.is_some() { Storage::Copy } else { Storage::Exclusive };
            if promise.noalias || promise.by_value.is_some() {
                let name = name(programs[0].func, programs[0].func.params[position].0);
                let id = objects.add_own(Object::new(format!("*{name}"), storage, promise.by_value, promise.align));
                (0..2).for_each(|side| _ = objects.by_value[side].insert(programs[side].func.params[position].0, id));
            }
        }
        objects.add_allocations(programs);
        if objects.globals.len() > MAX_GLOBALS || objects.own.len() > OWN as usize {
            return Err("it names too many objects".into());
        }
        Ok(objects)
    }

    pub fn get(&self, id: u32) -> Option<&Object> {
        if id >= OWN { self.own.get((id - OWN) as usize) } else { self.globals.get(id.checked_sub(NULL + 1)? as usize) }
    }

    pub fn named(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Object)> {
        (NULL + 1..).zip(&self.globals).chain((OWN..).zip(&self.own))
    }

    /// The first of the caller's objects.
    pub fn first_foreign(&self) -> u32 {
        NULL + 1 + self.globals.len() as u32
    }

    fn add_own(&mut self, object: Object) -> u32 {
        self.own.push(object);
        OWN + self.own.len() as u32 - 1
    }

    fn add_global(&mut self, object: Object) -> u32 {
        let id = self.first_foreign();
        self.by_name.insert(object.name.clone(), id);
        self.globals.push(object);
        id
    }

    fn add_globals(&mut self, side: usize, program: &Program, other: &Program) -> Result<(), String> {
        let (func, start) = (program.func, self.globals.len());
        let define = |name: &str| match (program.context.definition(name), other.context.definition(name)) {
            (Some(mine), Some(theirs)) if mine != theirs => Err(format!("the modules define `{name}` differently")),
            (mine, _) => Ok(mine),
        };
        for global in &func.pools.globals {
            let name = global.name.as_str();
            if self.named(name).is_none() {
                self.add_global(describe(func, name, Some(global), define(name)?));
            }
        }
        for (value, data) in func.values.iter() {
            let id = match data.op.code {
                Opcode::Global => self.by_name[func.pools.globals[data.op.detail as usize].name.as_str()],
                Opcode::Table => self.add_global(table(program, side, data.op.detail as usize)),
                _ => continue,
            };
            self.by_value[side].insert(value, id);
        }
        let mut open: Vec<Constant> = program.literals.values().flatten().cloned().collect();
        open.extend(self.globals[start..].iter().filter_map(|object| Some(object.contents.clone()?.1)));
        while let Some(constant) = open.pop() {
            match constant {
                Constant::Members(members) => open.extend(members),
                Constant::Splat(member) => open.push(*member),
                Constant::Expression(_, _, operands) => open.extend(operands.into_iter().map(|operand| operand.1)),
                Constant::Global(name) if self.named(&name).is_none() && self.globals.len() < MAX_GLOBALS / 2 => {
                    let object = describe(func, &name, None, define(&name)?);
                    open.extend(object.contents.clone().map(|contents| contents.1));
                    self.add_global(object);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Pairs the allocations that others may see: by name, and the rest in order. Any pairing is sound.
    fn add_allocations(&mut self, programs: [&Program; 2]) {
        let [mut before, mut after] = programs.map(allocations);
        for by_name in [true, false] {
            before.retain(|(value, object)| {
                let fits = |(other, it): &(Value, Object)| {
                    let names = [programs[0].func[*value].name, programs[1].func[*other].name];
                    !object.private
                        && !it.private
                        && (it.storage, it.size, it.exact) == (object.storage, object.size, object.exact)
                        && it.align >= object.align
                        && (!by_name || names[0].is_some() && names[0] == names[1])
                };
                let Some(position) = after.iter().take(OWN as usize).position(fits) else { return true };
                let (other, partner) = after.remove(position);
                let id = self.add_own(Object { align: partner.align, ..object.clone() });
                self.by_value[0].insert(*value, id);
                self.by_value[1].insert(other, id);
                false
            });
        }
        for (side, rest) in [before, after].into_iter().enumerate() {
            for (value, object) in rest {
                let id = self.add_own(Object { private: true, ..object });
                self.by_value[side].insert(value, id);
            }
        }
    }
}

/// How a value is called in a message.
pub fn name(func: &Function, value: Value) -> String {
    match (func[value].name, func.params.iter().position(|param| param.0 == value)) {
        (Some(name), _) => format!("%{name}"),
        (None, Some(position)) => format!("argument {}", position + 1),
        (None, None) => format!("an unnamed {}", func.code(value).name()),
    }
}

fn describe(func: &Function, name: &str, global: Option<&Global>, definition: Option<Definition>) -> Object {
    let known = definition.clone().unwrap_or_default();
    let is_called = |inst: Value| {
        let callee = func[inst].args.first().map(|&callee| func[callee].op).filter(|op| op.code == Opcode::Global);
        matches!(func.code(inst), Opcode::Call | Opcode::Invoke)
            && callee.is_some_and(|op| func.pools.globals[op.detail as usize].name.as_str() == name)
    };
    let storage = match global {
        Some(Global { distinct: false, .. }) => Storage::Alias,
        _ if known.is_function || definition.is_none() && func.instructions().any(is_called) => Storage::Function,
        Some(Global { constant: false, .. }) => Storage::Variable,
        Some(_) => Storage::Constant,
        None if known.contents.is_some() => Storage::Constant,
        None => Storage::Alias,
    };
    let declared = known.ty.and_then(|ty| func.target.size_of(ty));
    let size = global.map_or(declared, |global| global.size.filter(|_| known.definitive || definition.is_none()));
    let align = match global.map_or(0, |global| global.align_log2) {
        0 if known.aligned => 1,
        0 => known.ty.and_then(|ty| func.target.align_of(ty)).unwrap_or(0),
        log2 => 1 << log2,
    };
    let mut object = Object::new(name.to_owned(), storage, size, align);
    object.size = if storage == Storage::Function { 1 } else { size.or(declared).unwrap_or(0) };
    object.contents = known.ty.zip(known.contents);
    object.may_be_null = global.is_some_and(|global| !global.non_null);
    object.mergeable = known.mergeable || definition.is_none();
    object.vague = match storage {
        Storage::Constant => object.contents.is_none() && (known.definitive || known.ty.is_none()),
        _ => storage == Storage::Variable && size.or(declared).is_none(),
    };
    object
}

fn table(program: &Program, side: usize, index: usize) -> Object {
    let (func, elements) = (program.func, &program.func.pools.tables[index]);
    let element = elements.first().map_or(Type::int(8), |&first| func[first].ty);
    let ty = Type::new(TypeKind::Array { element, len: elements.len() as u64 });
    let name = format!("table {index} of {}", ["BEFORE", "AFTER"][side]);
    let mut object =
        Object::new(name, Storage::Constant, func.target.size_of(ty), func.target.align_of(ty).unwrap_or(1));
    let members: Option<Vec<_>> = elements.iter().map(|&element| program.constant(element)).collect();
    object.contents = members.map(|members| (ty, Constant::Members(members)));
    (object.mergeable, object.vague) = (true, object.contents.is_none());
    object
}

/// The allocas and the calls of `malloc` and `calloc`; private if their address is only used to reach them.
fn allocations(program: &Program) -> Vec<(Value, Object)> {
    let func = program.func;
    let derives = |value| matches!(func.code(value), Opcode::Gep | Opcode::Phi | Opcode::Select | Opcode::BitCast);
    let role = |inst: Value| func.shape(func[inst].op).map(|shape| shape.role);
    let library =
        |inst: Value| program.sites.get(&inst).filter(|site| site.kind == Kind::Library).map(|site| site.name);
    let mut open = Vec::new();
    for inst in func.instructions().filter(|&inst| !derives(inst)) {
        match (func.code(inst), role(inst)) {
            (Opcode::Load | Opcode::ICmp, _) => {}
            (_, Some(Role::LifetimeStart | Role::LifetimeEnd | Role::MemoryBlock)) => {}
            (Opcode::Store, _) => open.push(func[inst].args[1]),
            _ => open.extend_from_slice(&func[inst].args),
        }
    }
    let mut shown = HashSet::default();
    while let Some(value) = open.pop() {
        if shown.insert(value) && derives(value) {
            open.extend_from_slice(&func[value].args);
        }
    }
    let allocation = |inst: Value| {
        let mut object = match (role(inst)?, library(inst)) {
            (Role::Alloca { element }, _) => {
                let count = func[inst].args.first().map_or(Some(1), |&count| func.as_int(count)?.try_into().ok());
                let size = count.and_then(|count| func.target.size_of(element)?.checked_mul(count));
                Object::new(name(func, inst), Storage::Stack, size, 1 << func[inst].align_log2)
            }
            (_, Some("malloc" | "calloc")) => Object::new(name(func, inst), Storage::Heap, None, 8),
            _ => return None,
        };
        object.private = !shown.contains(&inst);
        Some((inst, object))
    };
    func.instructions().filter_map(allocation).collect()
}
