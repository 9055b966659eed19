//! The intrinsics and the vector instructions whose meaning is modelled.

use smallvec::smallvec;

use super::memory::{Byte, Change};
use super::operations::{Operand, lane_at};
use super::{Lane, Lanes, Machine, Step, bits};
use crate::check::program::Site;
use crate::check::term::Term;
use crate::check::text::{self, Constant, Signature};
use crate::check::world::is_own;
use crate::check::world::objects::Storage;
use crate::ir::{Flags, Opcode, Value};

/// Intrinsics that do nothing that can be seen.
pub const IDLE: &str = "donothing experimental.noalias.scope.decl";
/// The longest copy of a known length that is treated as a load and a store.
const SHORT_COPY: u128 = 64;

impl Machine<'_> {
    /// The result of an intrinsic or of an instruction that is kept as text, if its meaning is known.
    pub(super) fn intrinsic(&mut self, inst: Value, site: &Site, args: &[Operand]) -> Step<Option<Lanes>> {
        let ty = self.program.func[inst].ty;
        let name: Vec<&str> = site.name.trim_start_matches("experimental.").split('.').collect();
        let scalar = |index: usize| args[index].1[0];
        let is_at = |index: Lane, position: usize| {
            if position as u128 > crate::ir::mask(index.bits.width()) {
                Term::FALSE
            } else {
                index.bits.is(position as u128)
            }
        };
        let strays = |index: Lane, count: usize| index.poison | !Term::any((0..count).map(|it| is_at(index, it)));
        let result = match (&*name, args) {
            (["assume"], [_, ..]) => self.assume(&site.signature, args)?,
            (["lifetime", phase, ..], [.., (_, pointer)]) => self.lifetime(inst, *phase == "start", pointer[0]),
            ([kind @ ("memcpy" | "memmove" | "memset"), next, ..], [_, _, _, _]) if *next != "element" => {
                if scalar(3).bits != Term::FALSE {
                    return Ok(None);
                }
                self.block(inst, kind, [scalar(0), scalar(1), scalar(2)])
            }
            (["is", "constant", ..], [_]) if self.program.func.asks_about_constant(inst) => {
                smallvec![Lane::number(Term::TRUE, Term::FALSE)]
            }
            (["is", "constant", ..], _) => {
                self.doubt(Term::TRUE, "whether `llvm.is.constant` finds a constant");
                return Ok(None);
            }
            (["ptrtoaddr"], [(_, pointers)]) => {
                pointers
                    .iter()
                    .for_each(|it| self.doubt(is_own(it.object), "the address of a local object as a number"));
                pointers.iter().map(|pointer| Lane::number(pointer.bits, pointer.poison)).collect()
            }
            (["extractelement"], [(_, lanes), _]) => {
                let pick = |found, (position, &lane)| Lane::select(is_at(scalar(1), position), lane, found);
                smallvec![lanes.iter().enumerate().fold(lanes[0], pick).spoiled(strays(scalar(1), lanes.len()))]
            }
            (["insertelement"], [(_, lanes), _, _]) => {
                let outside = strays(scalar(2), lanes.len());
                let put =
                    |(position, &lane)| Lane::select(is_at(scalar(2), position), scalar(1), lane).spoiled(outside);
                lanes.iter().enumerate().map(put).collect()
            }
            (["shufflevector"], [(_, first), (_, second), rest @ ..]) => {
                let both = [&first[..], &second[..]].concat();
                // Each lane that is picked is a use of its own.
                let apart = |lane| {
                    let mut lane = [lane];
                    self.reread(&mut lane);
                    lane
                };
                let pick = |index: &Lane| match index.bits.known().and_then(|index| both.get(index as usize)) {
                    Some(lane) => lane.spoiled(index.poison),
                    None => both[0].spoiled(Term::TRUE),
                };
                rest.first()
                    .map_or_else(|| self.shuffle_mask(inst), |mask| Ok(mask.1.clone()))?
                    .iter()
                    .map(pick)
                    .flat_map(apart)
                    .collect()
            }
            (["vector", "reduce", kind, ..], [(vector, lanes)]) if vector.lane().bits().is_some() => {
                let Some(&code) = Opcode::ALL.iter().find(|code| code.name() == *kind) else { return Ok(None) };
                let combine =
                    |sum, &lane| self.scalar(code.into(), Flags::empty(), [ty, ty], self.width(ty)?, &[sum, lane]);
                smallvec![lanes[1..].iter().try_fold(lanes[0], combine)?]
            }
            ([name, "with", "overflow", ..], [(_, a), (_, b)]) if let Some(operation) = bits::checked(name) => {
                let pair = |(a, b): (&Lane, &Lane)| {
                    let (value, overflows) = bits::overflowing(operation, a.bits, b.bits)?;
                    Some((Lane::number(value, a.poison | b.poison), Lane::number(overflows, a.poison | b.poison)))
                };
                let (values, flags): (Lanes, Lanes) = std::iter::zip(a, b).filter_map(pair).unzip();
                values.into_iter().chain(flags).collect()
            }
            (_, [(from, first), ..]) if args.iter().all(|arg| arg.1.len() == first.len() || arg.1.len() == 1) => {
                let Ok(width) = self.width(ty.lane()) else { return Ok(None) };
                let compute = |index| {
                    let lanes: Vec<Lane> = args.iter().map(|arg| lane_at(arg, index)).collect();
                    bits::lane(&name, from.lane(), width, &lanes)
                };
                return Ok((0..first.len()).map(compute).collect::<Option<Lanes>>().filter(|it| !it.is_empty()));
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    /// The mask of a `shufflevector` that is part of its text.
    fn shuffle_mask(&self, inst: Value) -> Step<Lanes> {
        let (func, context) = (self.program.func, self.program.context);
        let words: Vec<&str> = func.shape(func[inst].op).iter().flat_map(|it| text::items(&it.template.text)).collect();
        let parse = |words: &[&str]| -> Option<(_, Constant)> {
            let (ty, rest) = context.parse_type(words)?;
            Some((ty, context.parse_constant(ty, &rest.join(" "))?))
        };
        let (ty, mask) = words.split(|&word| word == ",").nth(2).and_then(parse).ok_or("this shuffle mask")?;
        self.constant(ty, &mask)
    }

    fn assume(&mut self, signature: &Signature, args: &[Operand]) -> Step<Lanes> {
        let why = "assumes what is false, poison or undef";
        self.undefined(!self.firm(args[0].1[0], Term::TRUE, why).bits, why);
        let mut rest = &args[1..];
        for (tag, count) in &signature.bundles {
            let operands = rest.split_off(..*count).ok_or("this operand bundle")?;
            if tag == "ignore" || tag == "cold" {
                continue;
            }
            let lanes: Vec<Lane> =
                operands.iter().flat_map(|it| &it.1).map(|&it| self.firm(it, Term::TRUE, why)).collect();
            let number = |lane: &Lane| lane.bits.resize(self.world.pointer_bits, false);
            match (tag.as_str(), &*lanes) {
                ("noundef", _) => {}
                ("nonnull", [pointer]) => self.undefined(pointer.bits.is(0), why),
                ("align", [pointer, align, offset @ ..]) => {
                    let (align, address) = (number(align), offset.iter().fold(pointer.bits, |it, by| it - number(by)));
                    let low = align - align.like(1u8);
                    let power_of_two = (align & low).is(0) & !align.is(0);
                    self.undefined(!power_of_two.ite(address & low, address).is(0), why);
                }
                ("dereferenceable", [pointer, size]) => {
                    let usable = self.spans(*pointer, number(size)) & self.is_alive(pointer.object, self.now());
                    self.undefined(!usable & !size.bits.is(0), why);
                }
                _ => return Err(format!("the operand bundle `{tag}`").into()),
            }
        }
        Ok(Lanes::new())
    }

    fn lifetime(&mut self, inst: Value, starts: bool, pointer: Lane) -> Lanes {
        if pointer.poison != Term::TRUE {
            let whole = pointer.bits.equals(self.extent(pointer.object).0) & !pointer.poison;
            self.unmodelled(
                !(whole & self.program.marked_alloca(inst).is_some().into()),
                "a lifetime marker on anything but an `alloca`",
            );
            self.write(Change::Life(pointer.object, starts.then_some(Byte::BLANK)));
        }
        Lanes::new()
    }

    /// `memcpy`, `memmove` and `memset`.
    fn block(&mut self, inst: Value, kind: &str, [to, from, len]: [Lane; 3]) -> Lanes {
        let len =
            self.firm(len, Term::TRUE, "has poison or undef as a length").bits.resize(self.world.pointer_bits, false);
        let (some, tail) = (!len.is(0), Term::from(self.program.func[inst].flags.contains(Flags::TAIL)));
        let check = |pointer, writes| {
            let pointer = self.firm(pointer, some, "uses poison or undef as an address");
            let stack = self.world.is(pointer.object, |it| it.storage == Storage::Stack);
            self.undefined(some & tail & stack, "reaches the stack in a `tail` call");
            self.touch(pointer, len, writes, some);
            pointer
        };
        let to = check(to, true);
        let change = if kind == "memset" {
            self.unmodelled(from.has_undef().into(), "a `memset` with undef");
            Change::Fill(to, len, Byte { bits: from.bits, poison: from.poison, ..Byte::ZERO })
        } else {
            let from = check(from, false);
            let overlap =
                to.object.equals(from.object) & ((to.bits - from.bits).below(len) | (from.bits - to.bits).below(len));
            self.undefined(
                overlap & !to.bits.equals(from.bits) & (kind == "memcpy").into(),
                "copies between overlapping ranges",
            );
            match len.known() {
                Some(0) => return Lanes::new(),
                Some(count @ ..=SHORT_COPY) => {
                    Change::Bytes(to, self.read(from, count as u64, false, self.now()).into_iter().collect(), false)
                }
                _ => Change::Copy(to, from, len),
            }
        };
        self.write(change);
        Lanes::new()
    }
}
