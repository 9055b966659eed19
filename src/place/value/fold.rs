//! The constants that instructions give where known bits cannot tell.

use crate::ir::{Byte, Modes, Op, Opcode, TypeKind, Value};
use crate::place::Scene;

impl Scene<'_, '_> {
    /// Whether it is worth asking [`Scene::fold`].
    pub(in crate::place) fn may_fold(&self, inst: Value) -> bool {
        let func = self.func();
        let Some(&first) = func[inst].args.first() else { return false };
        let is_global = |value: Value| matches!(func.code(value), Opcode::Global | Opcode::Literal);
        match func.code(inst) {
            Opcode::Load => is_global(first) || func.code(first) == Opcode::Gep && is_global(func.arg(first, 0)),
            _ => matches!(func.code(first), Opcode::Int | Opcode::Float),
        }
    }

    pub(in crate::place) fn fold(&mut self, inst: Value) -> Option<Value> {
        if self.func().code(inst) == Opcode::Load { self.fold_load(inst) } else { self.fold_float(inst) }
    }

    /// What a load reads from a constant global.
    fn fold_load(&mut self, load: Value) -> Option<Value> {
        let (ty, bytes) = (self.func()[load].ty, self.constant_bytes(load)?);
        let is_null_zero = matches!(ty.kind(), TypeKind::Ptr { space: 0, .. });
        (is_null_zero || ty.bits() == Some(8 * bytes.len() as u32)).then_some(())?;
        if bytes.iter().all(|&byte| byte == Byte::Undefined) {
            return Some(self.draft.func.constant(Opcode::Undef, ty));
        }
        let append = |number: u128, byte: &Byte| match *byte {
            Byte::Number(low) => Some(number << 8 | u128::from(low)),
            _ => None,
        };
        let number = match self.func().target.big_endian {
            true => bytes.iter().try_fold(0, append)?,
            false => bytes.iter().rev().try_fold(0, append)?,
        };
        let func = &mut self.draft.func;
        if is_null_zero { (number == 0).then(|| func.constant(Opcode::Null, ty)) } else { Some(func.int(ty, number)) }
    }

    /// The constant that an operation on floating-point constants gives.
    fn fold_float(&mut self, inst: Value) -> Option<Value> {
        let (func, data) = (self.func(), &self.func()[inst]);
        let bits = |&arg: &Value| {
            matches!(func.code(arg), Opcode::Int | Opcode::Float)
                .then(|| func.pools.numbers[func[arg].op.detail as usize])
        };
        bits(data.args.first()?).filter(|_| !func.modes.contains(Modes::STRICT_FP))?;
        let args = data.args.iter().map(bits).collect::<Option<Vec<_>>>()?;
        let (result, ty) = (crate::check::fold_float(data.op, data.ty, func[data.args[0]].ty, &args)?, data.ty);
        let func = &mut self.draft.func;
        let code = if ty.bits().is_some() { Opcode::Int } else { Opcode::Float };
        let op = Op::new(code, func.pools.numbers.insert_full(result).0);
        Some(func.constant(op, ty))
    }
}
