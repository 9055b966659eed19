//! `(pin y x)`: one frozen x for all who ask, computed as soon as y is.

use crate::ir::{Args, Flags, Opcode, Traits, Value, ValueData};
use crate::place::{Marks, Place, Scene};
use crate::rewrite::{Match, Ref, Term};

/// A place is looked for past at most this many phis or allocas.
const MAX_OPENING: usize = 256;

pub(in crate::place) fn build(matched: &mut Match<Scene>, source: &Term, term: &Term) -> Option<Ref> {
    let source = Value::from_u32(matched.build(source)?);
    let place = matched.world.first_place_for(source)?;
    let outer = std::mem::replace(&mut matched.world.place, place);
    let pinned = matched.build(term).and_then(|value| matched.world.shared_freeze(Value::from_u32(value)));
    matched.world.place = outer;
    pinned.map(Value::as_u32)
}

impl Scene<'_, '_> {
    /// The first place at which a value of the function can be used.
    pub(super) fn first_place_for(&self, value: Value) -> Option<Place> {
        let func = self.func();
        let rest = match func.code(value) {
            _ if self.place.host.is_some() || self.is(value, Marks::NEW) => return None,
            code if code.is(Traits::LEAF) => &func[func.entry()].insts,
            _ => self.after(value)?,
        };
        let opens_block = |inst: Value| {
            matches!(func.code(inst), Opcode::Phi | Opcode::Alloca) || func.pad(func[inst].block) == Some(inst)
        };
        let anchor = rest.iter().take(MAX_OPENING).copied().find(|&inst| !opens_block(inst))?;
        (!self.is(anchor, Marks::SEALED)).then(|| Place::before(anchor))
    }

    /// Uses that share a freeze see one value, which each of them could have seen alone.
    fn shared_freeze(&mut self, value: Value) -> Option<Value> {
        let (ty, anchor) = (self.func()[value].ty, self.place.anchor);
        let key = (Opcode::Freeze.into(), ty, Args::from_slice(&[value]), Flags::empty(), self.home(anchor));
        if let Some(&frozen) = self.made.get(&key) {
            return Some(frozen);
        }
        self.is_available(value, self.place).then_some(())?;
        let frozen = self.append(ValueData::new(Opcode::Freeze, ty, &[value]))?;
        self.made.insert(key, frozen);
        Some(frozen)
    }
}
