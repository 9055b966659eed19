//! Parameters, and attributes that speak of one value.

use super::lanes::ORIGIN_BITS;
use super::{Lane, Machine, Step};
use crate::check::semantics::{self, float_bits};
use crate::check::term::{Symbolic, Term};
use crate::check::text::Promise;
use crate::check::world::objects::{NULL, OWN};
use crate::check::world::{Ask, object};
use crate::ir::Type;

/// Whether a `float` or `double` is in one of the classes of a mask, as `llvm.is.fpclass` numbers them.
pub fn in_classes(value: Term, classes: u32) -> Term {
    let (size, negative) = (semantics::magnitude(&mut Symbolic, value), value.sign());
    let infinity = semantics::infinity(value.width());
    let normal = 1 << infinity.trailing_zeros();
    let between = |low: u128, high: u128| (size - size.like(low)).below(size.like(high - low));
    let sizes = [between(infinity, infinity + 1), between(normal, infinity), between(1, normal), size.is(0)];
    let test = |class: usize| match class {
        0 => between(infinity + 1, infinity + normal / 2),
        1 => between(infinity + normal / 2, infinity + normal),
        2..6 => negative & sizes[class - 2],
        _ => !negative & sizes[9 - class],
    };
    Term::any((0..10).filter(|class| classes >> class & 1 == 1).map(test))
}

impl Machine<'_> {
    pub(super) fn enter(&mut self) -> Step<()> {
        let (world, program) = (self.world, self.program);
        if let (Some(word), None) = (program.header.unknown(), self.before) {
            self.doubt(Term::TRUE, &format!("the attribute `{word}`"));
        }
        self.doubt(program.header.result.noalias.into(), "`noalias` on a result");
        let promises = &self.before.unwrap_or(self).program.header.params;
        for (position, &(param, _)) in program.func.params.iter().enumerate() {
            let (ty, promised) = (program.func[param].ty, &promises[position]);
            let mut lanes = self.input(("argument", position), ty, &[], None)?;
            let scalars = self.scalars(ty)?;
            for (index, lane) in lanes.iter_mut().enumerate() {
                if let Some(&id) = world.objects.by_value[self.side()].get(&param) {
                    let null = lane.object.is(NULL.into()) & promised.by_value.is_none().into();
                    let offset = match promised.by_value {
                        None => lane.bits - self.extent(lane.object).0,
                        Some(_) => world.address(0),
                    };
                    let moved = Lane::pointer(self.extent(object(id)).0 + offset, object(id));
                    let moved = if world.mode.real || promised.by_value.is_some() {
                        moved
                    } else {
                        Lane { bits: lane.bits, ..moved }
                    };
                    *lane = Lane::select(null, *lane, moved.spoiled(lane.poison));
                }
                // BEFORE would have undefined behaviour at once.
                if promised.noundef || promised.dereferenceable > 0 || promised.by_value.is_some() {
                    lane.poison = Term::FALSE;
                } else if world.mode.undef {
                    let undef = world.ask(Ask::Rare, ("undef", position, index), 1, &[]);
                    if undef != Term::FALSE {
                        let mut any = self.undef_lane((position, index), scalars[index].0, scalars[index].1);
                        any.object = any.object & object(OWN - 1);
                        *lane = Lane::select(undef, any, *lane);
                    }
                }
                if lane.is_pointer() {
                    lane.origin = Term::new(position as u128 + 1, ORIGIN_BITS);
                }
            }
            self.params.push(lanes.clone());
            self.constrain(&mut lanes, ty, &program.header.params[position])?;
            if promised.dereferenceable > 0 || promised.dereferenceable_or_null > 0 {
                self.memory.lasting.extend(lanes.iter().map(|lane| lane.object));
            }
            self.define(param, lanes);
        }
        Ok(())
    }

    /// Whether a pointer was computed from a parameter whose attributes pass `test`.
    pub(super) fn comes_from(&self, pointer: Lane, test: impl Fn(&Promise) -> bool) -> Term {
        let params = (1..).zip(&self.program.header.params).filter(|(_, promise)| test(promise));
        Term::any(params.map(|(origin, _)| pointer.origin.is(origin)))
    }

    /// Turns a value that breaks a promise into poison or undefined behaviour.
    pub(super) fn constrain(&self, lanes: &mut [Lane], ty: Type, promise: &Promise) -> Step<()> {
        for (index, lane) in lanes.iter_mut().enumerate() {
            let bits = lane.bits;
            if promise.nonnull {
                lane.poison |= bits.is(0);
            }
            if promise.align > 1 && promise.by_value.is_none() {
                lane.poison |= !(bits & bits.like(promise.align - 1)).is(0);
            }
            for ranges in &promise.ranges {
                let inside =
                    |&(low, high): &(u128, u128)| (bits - bits.like(low)).below(bits.like(high.wrapping_sub(low)));
                lane.poison |= !Term::any(ranges.iter().map(inside));
            }
            if promise.excluded_classes != 0 {
                float_bits(self.scalars(ty)?[index].0).ok_or("`nofpclass` on other types than `float` and `double`")?;
                lane.poison |= in_classes(bits, promise.excluded_classes);
            }
            let sizes = [promise.dereferenceable.max(promise.by_value.unwrap_or(0)), promise.dereferenceable_or_null];
            if promise.noundef || sizes != [0, 0] {
                *lane = self.firm(*lane, Term::TRUE, "has poison or undef where an attribute or metadata rules it out");
            }
            for (size, exempt) in std::iter::zip(sizes, [Term::FALSE, lane.bits.is(0)]).filter(|it| it.0 > 0) {
                let inside = self.spans(*lane, self.world.address(size));
                let stack = self.world.is(lane.object, |it| it.storage == crate::check::world::objects::Storage::Stack);
                let usable = inside & (stack | self.is_alive(lane.object, self.now()));
                self.undefined(!exempt & !usable, "has a pointer that is not `dereferenceable`");
            }
        }
        Ok(())
    }
}
