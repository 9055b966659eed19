//! Makes the instructions that a place rule asks for.

use cranelift_entity::EntityRef;

use crate::ir::{
    Args, Block, Effects, Flags, Meaning, Modes, Op, Opcode, Traits, Type, TypeKind, Value, ValueData, signed,
};
use crate::place::{Marks, Place, Scene};

/// A new instruction is simplified unless it is this deep in the simplification of others.
const MAX_NESTING: u32 = 3;
/// The architectures whose linkers and loaders are known to handle tables of addresses.
const RELOCATING: [&str; 8] = ["x86_64", "i386", "i686", "aarch64", "arm64", "riscv32", "riscv64", "wasm32"];

impl Scene<'_, '_> {
    /// An instruction at the current place, or an existing value that does the same.
    pub(in crate::place) fn make(&mut self, data: ValueData) -> Option<Value> {
        let is_phi = data.op.code == Opcode::Phi;
        let traps = || data.args.iter().any(|&arg| self.is_trapping_constant(arg));
        if data.op.code == Opcode::Select && (!data.ty.is_choosable() || traps()) {
            return None;
        }
        // Only a block of its own puts an instruction on an edge, where the result of an invoke exists.
        let has_block = self.place.host.is_some_and(|host| host != self.home(self.place.anchor));
        let place = Place { edge: self.place.edge.filter(|_| has_block), ..self.place };
        if self.tidying || !is_phi && !data.args.iter().all(|&arg| self.is_available(arg, place)) {
            return None;
        }
        let is_total = self.func().is_pure(data.op) && !self.may_trap(data.op, data.args.get(1).copied());
        let is_shared = self.place.host.is_none() && (is_phi || is_total);
        let key = is_shared.then(|| (data.op, data.ty, data.args.clone(), data.flags, self.home(self.place.anchor)));
        if let Some(&made) =
            key.as_ref().and_then(|key| self.made.get(key)).filter(|&&made| self.is_available(made, self.place))
        {
            return Some(made);
        }
        let state = self.state_here();
        let value = self.append(data)?;
        self.sites[value].state = state.into();
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            let simpler = self.at(Place { anchor: value, ..self.place }, |this| {
                this.refine_operands(value);
                this.settle(value)
            });
            self.nesting -= 1;
            if let Some((simpler, _)) = simpler {
                return Some(simpler);
            }
        }
        self.made.extend(key.map(|key| (key, value)));
        self.unexplored.push(value);
        Some(value)
    }

    /// The state in which an instruction at the current place runs.
    pub(in crate::place) fn state_here(&self) -> Option<Value> {
        let anchor = self.place.anchor;
        let own = match self.func().code(anchor) {
            Opcode::State => Some(anchor),
            code if code.is(Traits::TERMINATOR) && self.place.edge.is_some() => self.end_state(self.home(anchor)),
            _ => self.state_of(anchor),
        };
        self.builder.state.or(own)
    }

    /// A phi in a block that dominates the current place, with inputs that stand on its edges.
    pub(in crate::place) fn make_phi(&mut self, block: Block, inputs: Args, flags: Flags) -> Option<Value> {
        let here = self.home(self.place.anchor);
        let edges = &self.func()[block].preds;
        let is_supplied =
            edges.iter().zip(&inputs).all(|(&edge, &input)| self.is_available(input, self.place_on(edge)));
        if self.place.host.is_some() || !self.cfg.dominates(block, here) || !is_supplied {
            return None;
        }
        let anchor = if block == here { self.place.anchor } else { self.func().terminator(block) };
        let data =
            ValueData { flags, args: inputs.clone(), ..ValueData::new(Opcode::Phi, self.func()[inputs[0]].ty, &[]) };
        self.at(Place::before(anchor), |this| this.make(data))
    }

    /// What a rule's result `(op args…)` stands for. It takes its metadata from the matched
    /// instructions with the same operation, whose work it does.
    pub(in crate::place) fn make_for_rule(&mut self, mut data: ValueData, matched: &[Value]) -> Option<Value> {
        let (op, func) = (data.op, &self.draft.func);
        if op.code == Opcode::Phi {
            return self.make_phi(Block::new(op.detail as usize), data.args, data.flags);
        }
        let root = self.place.anchor;
        data.location = func[root].location;
        if !op.code.is(Traits::PURE) && !matches!(op.code, Opcode::Freeze | Opcode::Lookup) {
            let models: Vec<Value> = matched.iter().copied().filter(|&model| func[model].op == op).collect();
            let models = models.first().map(|&first| {
                matched.iter().copied().filter(|&model| func.is_similar(first, model)).collect::<Vec<_>>()
            })?;
            let first = &func[*models.first()?];
            let is_original =
                |index: usize| models.iter().all(|&model| func[model].args.get(index) == data.args.get(index));
            if func.effects(op).intersects(Effects::IMMOVABLE)
                || func.modes.contains(Modes::SANITIZED) && matches!(op.code, Opcode::Load | Opcode::Store)
                || !func.fixed_operands_all(op, data.args.len(), |_| None, is_original)
                || data.args.len() != first.args.len()
            {
                return None;
            }
            data = ValueData { args: data.args, name: None, ..first.clone() };
            // A store that a load has made safe may promise no more of the address than that load.
            let is_witness = |&load: &Value| {
                op.code == Opcode::Store && func.code(load) == Opcode::Load && func.arg(load, 0) == data.args[0]
            };
            let witnesses: Vec<Value> = matched.iter().copied().filter(is_witness).collect();
            // Storing back what it read would spoil any padding.
            let is_dense = |ty: Type| func.target.scalar_bits(ty).is_some_and(|bits| bits % 8 == 0);
            witnesses.iter().all(|&load| is_dense(func[load].ty)).then_some(())?;
            for &model in models[1..].iter().chain(&witnesses) {
                self.draft.func.keep_common(&mut data, model);
            }
        } else if !func.fixed_operands_all(op, data.args.len(), |index| func.as_int(data.args[index]), |_| true) {
            return None;
        }
        if op.code == Opcode::Lookup {
            self.sort_cases(&mut data.args)?;
        }
        let value = self.make(data)?;
        if self.func().code(value) == Opcode::Lookup {
            self.mark(value, Marks::FORBIDDEN);
        }
        Some(value)
    }

    fn sort_cases(&self, args: &mut Args) -> Option<()> {
        let func = self.func();
        let bits = func[args[0]].ty.bits()?;
        let cases = args[1..].as_chunks_mut::<2>().0;
        cases.sort_by_key(|case| func.as_int(case[0]).map(|key| signed(key, bits)));
        Some(())
    }

    /// The element at `index` of a new constant array.
    pub(in crate::place) fn make_table(&mut self, index: Value, elements: Vec<Value>) -> Option<Value> {
        let func = &mut self.draft.func;
        let (ty, target) = (func[*elements.first()?].ty, func.target.clone());
        let is_storable = |&element: &Value| {
            let op = func[element].op;
            let is_static = |global: u32| !func.pools.globals[global as usize].dynamic_address;
            let may_relocate = || RELOCATING.iter().any(|arch| target.triple.starts_with(arch));
            match op.code {
                Opcode::Int | Opcode::Float | Opcode::Null | Opcode::Undef | Opcode::Poison => true,
                Opcode::Global => is_static(op.detail) && may_relocate(),
                Opcode::Literal => {
                    func.pools.literals[op.detail as usize].address.is_some_and(|at| is_static(at.0)) && may_relocate()
                }
                _ => false,
            }
        };
        let is_scalar = ty.bits().is_some() || ty.is_ptr() || matches!(ty.kind(), TypeKind::Float(_));
        // Graphics and kernel targets have their own rules for where constants may lie.
        let is_hosted = target.globals_space == 0
            && !["nvptx", "spir", "dxil", "bpf", "avr"].iter().any(|arch| target.triple.starts_with(arch));
        if func.modes.contains(Modes::NO_TABLES) || !is_scalar || !is_hosted || !elements.iter().all(is_storable) {
            return None;
        }
        let pointee = target.typed_pointers.then(|| ty.to_string().into());
        let pointer = Type::new(TypeKind::Ptr { space: 0, pointee });
        let (width, narrow) = (target.pointer(pointer).index_bits, func[index].ty.bits()?);
        let table = Op::new(Opcode::Table, func.pools.tables.insert_full(elements).0);
        let table = func.constant(table, pointer);
        let gep = Op::new(Opcode::Gep, func.pools.types.insert_full(ty).0);
        let location = func[self.place.anchor].location;
        let new = |op: Op, ty, args: &[Value]| ValueData { location, ..ValueData::new(op, ty, args) };
        // An index is read as signed, so a narrow one may have to be widened first.
        let is_signed_too = self.known_here(index).is_some_and(|known| known.smin() >= 0);
        let index = match narrow < width && !is_signed_too {
            true => self.make(new(Opcode::ZExt.into(), Type::int(width), &[index]))?,
            false => index,
        };
        let address =
            self.make(ValueData { flags: Flags::INBOUNDS | Flags::NUSW, ..new(gep, pointer, &[table, index]) })?;
        let align_log2 = target.align_of(ty)?.ilog2() as u8;
        self.make(ValueData { align_log2, ..new(Opcode::Load.into(), ty, &[address]) })
    }
}

impl crate::ir::Function {
    /// Leaves on an instruction only what `other` has too, so that it can do the work of both.
    pub(crate) fn keep_common(&mut self, data: &mut ValueData, other: Value) {
        data.op = self.common_call(data.op, self[other].op);
        data.flags &= self[other].flags;
        data.align_log2 = data.align_log2.min(self[other].align_log2);
        data.location = data.location.merge(self[other].location);
        if data.attachments != self[other].attachments {
            let mut common = self.pools.attachments[data.attachments as usize].clone();
            common.retain(|attachment| {
                attachment.meaning != Meaning::Debug && self.attachments(other).contains(attachment)
            });
            data.attachments = self.pools.attachments.insert_full(common).0 as u32;
        }
    }
}
