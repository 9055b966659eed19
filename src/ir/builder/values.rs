//! Constants, and the instructions in the middle of a block.

use std::sync::Arc;

use phisat_extract::Operation;

use super::Builder;
use crate::ir::{
    Attributes, BinaryOp, CastOp, Effects, FloatKind, FloatPredicate, Global, Hole, Op, Opcode, Predicate, Role, Shape,
    Template, Type, TypeKind, UnaryOp, Value, mask, signed,
};
use crate::llvm::spell_name;

/// An operation of your own, of which phisat knows only what it may do.
///
/// phisat shares, moves, copies and drops it as far as its effects allow, and never looks inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpaqueOp<'a> {
    /// Any number, which [`View::Opaque`](crate::ir::View::Opaque) gives back.
    pub tag: u64,
    /// In text, it is a call of a function with this name.
    pub name: &'a str,
    /// What it may do, and what may not be done to it.
    pub effects: Effects,
    /// What a cost model is asked for its price.
    pub priced_as: Operation,
}

impl<'a> OpaqueOp<'a> {
    /// An operation that is a function of its operands, and may run anywhere or not at all.
    pub const fn pure(tag: u64, name: &'a str) -> OpaqueOp<'a> {
        OpaqueOp { tag, name, effects: Effects::empty(), priced_as: Operation::Other }
    }

    /// An operation that may do whatever a call of an unknown function may.
    pub const fn effectful(tag: u64, name: &'a str) -> OpaqueOp<'a> {
        let memory = Effects::READS.union(Effects::WRITES).union(Effects::HIDDEN);
        OpaqueOp { tag, name, effects: memory.union(Effects::LEAVES).union(Effects::TRAPS), priced_as: Operation::Call }
    }
}

impl Builder {
    /// An integer constant. The number has to fit the type, as signed or as unsigned.
    #[track_caller]
    pub fn int(&mut self, ty: Type, number: impl Into<i128>) -> Value {
        let number: i128 = number.into();
        match ty.bits().filter(|&bits| bits > 0) {
            None => self.fail(format!("an integer constant has 1 to 128 bits, and cannot be `{ty}`")),
            Some(bits) if number as u128 > mask(bits) && signed(number as u128, bits) != number => {
                self.fail(format!("{number} does not fit `{ty}`"))
            }
            Some(_) => {}
        }
        self.func.int(ty, number as u128)
    }

    /// `true` or `false`, as an `i1`.
    pub fn bool(&mut self, truth: bool) -> Value {
        self.func.int(Type::bool(), truth.into())
    }

    /// A `float` constant.
    pub fn f32(&mut self, number: f32) -> Value {
        self.float(FloatKind::Float, number.to_bits().into())
    }

    /// A `double` constant.
    pub fn f64(&mut self, number: f64) -> Value {
        self.float(FloatKind::Double, number.to_bits().into())
    }

    fn float(&mut self, kind: FloatKind, bits: u128) -> Value {
        let (index, _) = self.func.pools.numbers.insert_full(bits);
        self.func.constant(Op::new(Opcode::Float, index), Type::new(TypeKind::Float(kind)))
    }

    /// The null pointer.
    pub fn null(&mut self) -> Value {
        self.func.constant(Opcode::Null, Type::ptr())
    }

    /// A value that must never matter, such as a variable that has not been assigned yet.
    #[track_caller]
    pub fn poison(&mut self, ty: Type) -> Value {
        self.check_type(ty);
        self.func.constant(Opcode::Poison, ty)
    }

    /// The address of a global object, which is not null and overlaps none with another name.
    /// The same name gives the same value, in the optimized function too.
    #[track_caller]
    pub fn global(&mut self, name: &str) -> Value {
        if name.is_empty() {
            self.fail("a global needs a name");
        }
        let (index, _) = self.func.pools.globals.insert_full(Global {
            name: format!("@{}", spell_name(name)).into(),
            distinct: true,
            non_null: true,
            dynamic_address: false,
            constant: false,
            size: None,
            align_log2: 0,
            contents: None,
        });
        self.func.constant(Op::new(Opcode::Global, index), Type::ptr())
    }

    /// An operation on one value.
    #[track_caller]
    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        self.append(op.code(), self.type_of(value), &[value])
    }

    /// An operation on two values of one type.
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.append(op.code(), self.type_of(left), &[left, right])
    }

    /// A conversion to another type.
    #[track_caller]
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.check_type(to);
        self.append(op.code(), to, &[value])
    }

    /// A comparison of integers or pointers, which yields an `i1`.
    #[track_caller]
    pub fn icmp(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.append(Op::icmp(predicate), self.truth_type(left), &[left, right])
    }

    /// A comparison of floats, which yields an `i1`.
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.append(Op::new(Opcode::FCmp, predicate.bits().into()), self.truth_type(left), &[left, right])
    }

    /// An `i1` for each lane of a value.
    fn truth_type(&self, value: Value) -> Type {
        match *self.type_of(value).kind() {
            TypeKind::Vector { len, scalable, .. } => {
                Type::new(TypeKind::Vector { element: Type::bool(), len, scalable })
            }
            _ => Type::bool(),
        }
    }

    /// One of two values, by an `i1`.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.append(Opcode::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// The address of room for one value, which lasts until the function returns. It goes into the entry block.
    #[track_caller]
    pub fn stack_slot(&mut self, element: Type, align: u64) -> Value {
        let (is_valid, align_log2) = (self.check_type(element), self.check_align(align));
        let text = if is_valid { format!("alloca {element}, align {align}") } else { String::new() };
        let shape = Shape {
            template: Template { text, holes: Vec::new() },
            effects: Effects::NO_COPY | Effects::NO_MERGE,
            role: Role::Alloca { element },
            ..Shape::default()
        };
        let op = self.shaped(Opcode::Alloca, shape);
        let slot = self.prepend(self.entry(), op, Type::ptr());
        self.func[slot].align_log2 = align_log2;
        slot
    }

    /// Reads memory at an address that is a multiple of `align`.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value, align: u64) -> Value {
        self.check_type(ty);
        let load = self.append(Opcode::Load, ty, &[address]);
        self.func[load].align_log2 = self.check_align(align);
        load
    }

    /// Writes memory at an address that is a multiple of `align`.
    #[track_caller]
    pub fn store(&mut self, address: Value, value: Value, align: u64) {
        let store = self.append(Opcode::Store, Type::void(), &[address, value]);
        self.func[store].align_log2 = self.check_align(align);
    }

    /// LLVM's `getelementptr`: the first index counts `element`s from `base`, and the others lead into one.
    /// With `i8` and one index, it adds bytes.
    #[track_caller]
    pub fn gep(&mut self, element: Type, base: Value, indices: &[Value]) -> Value {
        self.check_type(element);
        let (index, _) = self.func.pools.types.insert_full(element);
        self.append(Op::new(Opcode::Gep, index), self.type_of(base), &[&[base], indices].concat())
    }

    /// A part of a structure or an array, by its index at each level.
    #[track_caller]
    pub fn extract_value(&mut self, whole: Value, path: &[u32]) -> Value {
        let (op, part) = self.path(Opcode::ExtractValue, whole, path);
        self.append(op, part, &[whole])
    }

    /// A structure or an array with one part replaced.
    #[track_caller]
    pub fn insert_value(&mut self, whole: Value, path: &[u32], part: Value) -> Value {
        let (op, _) = self.path(Opcode::InsertValue, whole, path);
        self.append(op, self.type_of(whole), &[whole, part])
    }

    /// The operation on a part of a value, and the type of that part.
    #[track_caller]
    fn path(&mut self, code: Opcode, whole: Value, path: &[u32]) -> (Op, Type) {
        self.check_value(whole);
        let ty = self.type_of(whole);
        let part = path.iter().try_fold(ty, |ty, &index| ty.field(index)).filter(|_| !path.is_empty());
        if part.is_none() {
            self.fail(format!("`{ty}` has no part {path:?}"));
        }
        (Op::new(code, self.func.pools.paths.insert_full(path.into()).0), part.unwrap_or(ty))
    }

    /// An operation of your own. `result` may be `void`.
    #[track_caller]
    pub fn opaque(&mut self, op: OpaqueOp, result: Type, args: &[Value]) -> Value {
        if op.name.is_empty() {
            self.fail("an opaque operation needs a name");
        }
        if !result.is_void() {
            self.check_type(result);
        }
        let operand_types: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let mut template = Template::default();
        // A type that nests too deeply cannot be spelled.
        if self.error.is_none() {
            template.text = format!("call {result} @{}(", spell_name(op.name));
            for (index, ty) in operand_types.iter().enumerate() {
                template.text.extend([if index == 0 { "" } else { ", " }, ty.as_str(), " "]);
                template.holes.push((template.text.len() as u32, Hole::Operand(index as u32)));
            }
            template.text.push(')');
        }
        let shape = Shape {
            template,
            effects: op.effects,
            result: Attributes::default(),
            operands: vec![Attributes::default(); args.len()],
            operand_types,
            role: Role::Foreign { tag: op.tag, priced_as: op.priced_as },
        };
        let op = self.shaped(Opcode::Opaque, shape);
        self.append(op, result, args)
    }

    fn shaped(&mut self, code: Opcode, shape: Shape) -> Op {
        Op::new(code, self.func.pools.shapes.insert_full(Arc::new(shape)).0)
    }
}
