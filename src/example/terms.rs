//! Examples that are two terms. Each stands for a function of its variables.

use std::sync::Arc;

use super::{ExampleError, TARGET, Trial, interpret};
use crate::collections::HashMap;
use crate::ir::{self, Args, Attributes, BlockData, Flags, Function, Op, Opcode, Traits, Type, Value, ValueData};
use crate::llvm::Module;
use crate::rewrite::rule::Shape;
use crate::rewrite::sexp::{Complaint, Sexp};
use crate::rewrite::vocabulary::has_detail;
use crate::rewrite::{Form, Kind, Rule, RuleId, Sort, Term, compile, fit};

impl Trial<'_> {
    pub(super) fn run_terms(&self, input: &Sexp, result: &Sexp) -> Result<(), ExampleError> {
        let target =
            Arc::new(ir::Target { typed_pointers: false, ..(**Module::parse(TARGET.as_bytes())?.target()).clone() });
        let functions = compile(RuleId(0), false, input, result, &[])
            .and_then(|rule| Ok([function(&rule, &rule.lhs, &target)?, function(&rule, &rule.rhs, &target)?]));
        let [before, expected] = functions.map_err(|complaint| self.example.locate(complaint))?;
        let after = self.optimize(&before)?;
        interpret(&before, &after, None)?;
        let returned = |func: &Function| func[func.terminator(func.entry())].args.first().copied();
        match returned(&after).zip(returned(&expected)) {
            Some((found, stated)) if is_like((&after, found), (&expected, stated)) => Ok(()),
            Some((found, _)) => Err(ExampleError::Differs(crate::explain::as_term(&after, found))),
            None => Err(ExampleError::Differs(after.to_string())),
        }
    }
}

/// An integer is an `i32` unless the example says otherwise.
fn type_of(term: &Term) -> Type {
    match term.sort {
        Sort::Fixed(ty) => ty,
        Sort::Value(_, Shape::Pointer) => Type::ptr(),
        _ => Type::int(32),
    }
}

fn variable(term: &Term, slot: usize) -> Option<&Term> {
    let is_it = matches!(term.kind, Kind::Var(it) if usize::from(it) == slot);
    if is_it { Some(term) } else { term.args.iter().find_map(|arg| variable(arg, slot)) }
}

/// The function that returns one side of a rule.
fn function(rule: &Rule, side: &Term, target: &Arc<ir::Target>) -> Result<Function, Complaint> {
    let mut func = Function::new("example", type_of(side), target.clone());
    let block = func.blocks.push(BlockData { name: Some("entry".into()), ..BlockData::default() });
    func.layout.push(block);
    for (slot, name) in rule.variables.iter().enumerate() {
        let ty = variable(&rule.lhs, slot).map_or(Type::int(32), type_of);
        let data = ValueData { name: Some(name[1..].into()), ..ValueData::new(Op::new(Opcode::Param, slot), ty, &[]) };
        func.params.push((func.values.push(data), Attributes::default()));
    }
    let result = compute(&mut func, side, &mut HashMap::default())?;
    let exit = func.values.push(ValueData::new(Opcode::Ret, Type::void(), &[result]));
    func[block].insts.push(exit);
    let help = "an integer is an i32 unless you say otherwise, as in `(zext (i8 ?x))`";
    ir::verify(&func).map_err(|error| Complaint::new(&side.span, format!("type mismatch: {error}"), help))?;
    Ok(func)
}

/// Appends the instructions of a term, less those that have been `made` already.
fn compute(
    func: &mut Function,
    term: &Term,
    made: &mut HashMap<(Op, Type, Flags, Args), Value>,
) -> Result<Value, Complaint> {
    let ty = type_of(term);
    let (op, flags) = match term.kind {
        Kind::Var(slot) if !term.constant => return Ok(func.params[usize::from(slot)].0),
        Kind::Number(number) => {
            let too_wide = || Complaint::new(&term.span, format!("this is no {ty}"), format!("write `(i64 {number})`"));
            return Ok(func.int(ty, ty.bits().and_then(|bits| fit(number, bits)).ok_or_else(too_wide)?));
        }
        Kind::Form(Form::Null, _) => return Ok(func.constant(Opcode::Null, ty)),
        Kind::Form(Form::Undef, _) => return Ok(func.constant(Opcode::Undef, ty)),
        Kind::Form(Form::Poison, _) => return Ok(func.constant(Opcode::Poison, ty)),
        Kind::Form(Form::Offset, flags) => (Op::new(Opcode::Gep, func.pools.types.insert_full(Type::int(8)).0), flags),
        Kind::Op(op, flags) if op.code.is(Traits::PURE) && !has_detail(op.code) || op.code == Opcode::Freeze => {
            (op, flags)
        }
        _ => {
            let help = "such a term has operations on ?variables and numbers; for more, write a diff of LLVM IR";
            return Err(Complaint::new(&term.span, "this cannot stand in the term of an example", help));
        }
    };
    let args = term.args.iter().map(|arg| compute(func, arg, made)).collect::<Result<Args, _>>()?;
    Ok(*made.entry((op, ty, flags, args.clone())).or_insert_with(|| {
        let name = Some(format!("t{}", func.instruction_count() + 1).into());
        let (inst, block) =
            (func.values.push(ValueData { flags, name, ..ValueData::new(op, ty, &args) }), func.entry());
        func[block].insts.push(inst);
        inst
    }))
}

/// Whether a value is the stated one, as a pattern would see it: with at least its flags, and either way round.
fn is_like((func, value): (&Function, Value), (model, stated): (&Function, Value)) -> bool {
    let (found, wanted) = (&func[value], &model[stated]);
    let same_operands = |mirror: usize| {
        (0..wanted.args.len()).all(|index| is_like((func, found.args[index ^ mirror]), (model, wanted.args[index])))
    };
    let number = |func: &Function, int: Value| Some(ir::signed(func.as_int(int)?, func[int].ty.bits()?));
    let is_same = match (found.op.code, wanted.op.code) {
        // The distance of an `offset` may have any width.
        (Opcode::Int, Opcode::Int) => return number(func, value) == number(model, stated),
        (Opcode::Gep, Opcode::Gep) => true,
        _ => found.op == wanted.op,
    };
    (found.ty, found.args.len()) == (wanted.ty, wanted.args.len())
        && found.flags.contains(wanted.flags)
        && (is_same && same_operands(0) || found.op.mirrored() == Some(wanted.op) && same_operands(1))
}
