//! Memory as the list of all writes, each under its guard. A read looks back through that list.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::lanes::member_count;
use super::{Lane, Machine, Step};
use crate::check::term::{self, Term};
use crate::check::text::Constant;
use crate::check::world::objects::{OBJECT_BITS, OWN, Storage};
use crate::check::world::{Ask, TIME_BITS, is_own, object};
use crate::ir::{Type, TypeKind};

/// The largest constant that can be read at an unknown offset.
const MAX_TABLE: u64 = 4096;
/// How many copies of copies a read follows.
const MAX_COPIES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Byte {
    pub bits: Term,
    pub poison: Term,
    /// Whether nothing has been written here, so that it reads as `undef`.
    pub blank: Term,
    /// The object of the pointer that it is part of, or 0.
    pub object: Term,
}

impl Byte {
    pub const ZERO: Byte = Byte { bits: Term::small(0, 8), poison: Term::FALSE, blank: Term::FALSE, object: object(0) };
    pub const BLANK: Byte = Byte { blank: Term::TRUE, ..Byte::ZERO };
    pub const POISON: Byte = Byte { poison: Term::TRUE, ..Byte::ZERO };

    pub fn select(condition: Term, then: Byte, otherwise: Byte) -> Byte {
        let pick = |part: fn(Byte) -> Term| condition.ite(part(then), part(otherwise));
        let (bits, poison) = (pick(|it| it.bits), pick(|it| it.poison));
        Byte { bits, poison, blank: pick(|it| it.blank), object: pick(|it| it.object) }
    }

    pub fn lane(self) -> Lane {
        Lane::pointer(self.bits, self.object).spoiled(self.poison)
    }
}

/// A point in a run.
#[derive(Clone, Copy)]
pub struct Moment {
    pub(super) writes: usize,
    visit: u32,
    pub time: Term,
    frees: Term,
}

/// The objects that a callee can read, or can write.
#[derive(Clone, Default)]
pub struct Reach {
    /// Whether it reaches all that has escaped.
    pub escaped: bool,
    /// What its arguments point to.
    pub args: SmallVec<[Lane; 2]>,
    /// Whether it is marked `tail`, and so keeps off the stack.
    pub tail: bool,
}

pub enum Change {
    /// The flag says that the address is a multiple of their number.
    Bytes(Lane, SmallVec<[Byte; 4]>, bool),
    Fill(Lane, Term, Byte),
    /// To, from, length.
    Copy(Lane, Lane, Term),
    /// An object begins with these contents, or with none it ends.
    Life(Term, Option<Byte>),
    /// A call writes. The flag says that it cannot read what it replaces, so may leave it.
    Call(Reach, bool),
}

struct Write {
    guard: Term,
    at: Moment,
    change: Change,
}

#[derive(Default)]
pub struct Memory {
    writes: Vec<Write>,
    /// The positions of the `Life` changes.
    lives: Vec<usize>,
    /// When, which object, and from what time on others can reach it.
    escapes: RefCell<Vec<[Term; 3]>>,
    /// The objects whose size the function computes.
    pub sizes: Vec<(u32, Term)>,
    /// The objects of `dereferenceable` parameters, which no callee frees.
    pub lasting: Vec<Term>,
    pub accesses: Vec<super::access::Tagged>,
    /// When each object has been allocated.
    pub allocated: crate::collections::HashMap<u32, Term>,
}

impl Machine<'_> {
    pub(super) fn now(&self) -> Moment {
        Moment { writes: self.memory.writes.len(), visit: self.visit(), time: self.time, frees: self.frees }
    }

    /// The end of the run, on whichever path.
    pub fn finally(&self) -> Moment {
        Moment { visit: 0, ..self.now() }
    }

    pub(super) fn write(&mut self, change: Change) {
        self.stir();
        if matches!(change, Change::Life(..)) {
            self.memory.lives.push(self.memory.writes.len());
        }
        self.memory.writes.push(Write { guard: self.guard, at: self.now(), change });
    }

    /// The address and the size of an object.
    pub fn extent(&self, id: Term) -> (Term, Term) {
        let computed = self.memory.sizes.iter();
        let size = computed.fold(self.world.size(id), |size, &(other, it)| id.is(other.into()).ite(it, size));
        (self.world.base(id, size), size)
    }

    /// Whether `len` bytes from a pointer on lie in its object.
    pub fn spans(&self, pointer: Lane, len: Term) -> Term {
        let (base, size) = self.extent(pointer.object);
        !size.below(len) & !(size - len).below(pointer.bits - base)
    }

    /// The sizes that this run computes for objects that the other has too.
    pub fn computed_sizes(&self) -> impl Iterator<Item = (u32, Term)> {
        self.memory.sizes.iter().copied().filter(|it| self.world.objects.get(it.0).is_some_and(|it| !it.private))
    }

    pub fn is_alive(&self, id: Term, at: Moment) -> Term {
        let (world, mut visit, mut changes) = (self.world, at.visit, SmallVec::<[(Term, bool); 4]>::new());
        let mut alive = !world.is(id, |it| matches!(it.storage, Storage::Stack | Storage::Heap));
        for write in self.memory.lives.iter().rev().filter(|&&it| it < at.writes).map(|&it| &self.memory.writes[it]) {
            let Change::Life(other, contents) = write.change else { continue };
            let guard = if self.surely_follows(&mut visit, write.at.visit) { Term::TRUE } else { write.guard };
            changes.push((id.equals(other) & guard, contents.is_some()));
            if changes.last().is_some_and(|change| change.0 == Term::TRUE) {
                break;
            }
        }
        changes.iter().rev().for_each(|&(hit, lives)| alive = hit.ite(lives.into(), alive));
        if world.mode.real || at.frees.known() == Some(0) {
            return alive;
        }
        let passed =
            world.is(id, |it| matches!(it.storage, Storage::Heap | Storage::Exclusive)) & self.is_visible(id, at.time);
        let lasting = Term::any(self.before.unwrap_or(self).memory.lasting.iter().map(|&other| id.equals(other)));
        let freed = world.ask(Ask::Integer, "lifespan", TIME_BITS, &[id]).below(at.frees);
        alive & !((world.is_foreign(id) | passed) & !lasting & freed)
    }

    /// Notes that others can reach what a pointer points to from `time` on.
    pub(super) fn capture(&self, pointer: Lane, time: Term) {
        if !pointer.is_pointer() {
            return;
        }
        if self.before.is_none() {
            self.doubt_poison(pointer);
        }
        let promised = self.comes_from(pointer, |promise| promise.no_capture);
        self.suspect(promised, pointer.bits, "a copy of a pointer that is promised not to be captured");
        let mut pointer = [pointer];
        self.settle(&mut pointer);
        let when = is_own(pointer[0].object) & !self.world.is(pointer[0].object, |it| it.private) & self.guard;
        if when != Term::FALSE {
            self.memory.escapes.borrow_mut().push([when, pointer[0].object, time]);
        }
    }

    /// Others cannot use a poison pointer, but here they reach whatever object it or its replacement carries.
    pub(super) fn doubt_poison(&self, pointer: Lane) {
        let has_own = self.world.objects.iter().any(|(id, _)| is_own(object(id)) == Term::TRUE);
        self.doubt(pointer.poison & has_own.into(), "which object a poison pointer gives away");
    }

    /// Whether others can reach an object. AFTER shows them only what BEFORE does, or fails for that.
    pub fn is_visible(&self, id: Term, time: Term) -> Term {
        if is_own(id) == Term::FALSE {
            return Term::TRUE;
        }
        let escapes = self.before.unwrap_or(self).memory.escapes.borrow();
        !is_own(id)
            | Term::any(escapes.iter().map(|&[when, other, since]| id.equals(other) & !time.below(since) & when))
    }

    /// Turns a number from the world into an object that others can name at `time`.
    pub(super) fn confine(&self, id: Term, time: Option<Term>) -> Term {
        self.world.avoid_constants(id);
        let escaped = time.map_or(Term::FALSE, |time| self.is_visible(id | object(OWN), time));
        is_own(id).ite(escaped.ite(id, object(OWN - 1)), id & object(OWN - 1))
    }

    pub fn reaches(&self, reach: &Reach, id: Term, time: Term) -> Term {
        let escaped = if reach.escaped { self.is_visible(id, time) } else { Term::FALSE };
        let barred = if reach.tail {
            self.world.is(id, |it| matches!(it.storage, Storage::Stack | Storage::Copy))
        } else {
            Term::FALSE
        };
        (escaped | Term::any(reach.args.iter().map(|arg| id.equals(arg.object)))) & !barred
    }

    /// The bytes at a pointer. `aligned` says that its address is a multiple of `count`, a power of two.
    pub fn read(&self, pointer: Lane, count: u64, aligned: bool, at: Moment) -> SmallVec<[Byte; 8]> {
        (0..count).map(|index| self.read_byte(pointer, index, if aligned { count } else { 0 }, at, 0)).collect()
    }

    fn read_byte(&self, start: Lane, index: u64, unit: u64, at: Moment, depth: u32) -> Byte {
        let (world, id, address) = (self.world, start.object, start.advanced(index).bits);
        let (mut visit, mut layers) = (at.visit, SmallVec::<[(Term, Byte); 4]>::new());
        for write in self.memory.writes[..at.writes].iter().rev() {
            let (hit, offset) = match &write.change {
                Change::Bytes(to, ..) | Change::Fill(to, ..) | Change::Copy(to, ..)
                    if id.equals(to.object) == Term::FALSE =>
                {
                    continue;
                }
                Change::Bytes(to, bytes, true) if bytes.len() as u64 == unit => {
                    (id.equals(to.object) & start.bits.equals(to.bits), world.address(index))
                }
                Change::Bytes(to, bytes, _) => (
                    id.equals(to.object) & (address - to.bits).below(world.address(bytes.len() as u64)),
                    address - to.bits,
                ),
                Change::Fill(to, len, _) | Change::Copy(to, _, len) => {
                    (id.equals(to.object) & (address - to.bits).below(*len), address - to.bits)
                }
                Change::Life(other, _) => (id.equals(*other), address),
                Change::Call(reach, sparse) => {
                    let spared = if *sparse {
                        world.ask(Ask::Integer, "spared", 1, &[write.at.time, id, address])
                    } else {
                        Term::FALSE
                    };
                    (self.reaches(reach, id, write.at.time) & world.is_writable(id) & !spared, address)
                }
            };
            if hit == Term::FALSE || hit.known().is_none() && term::count() > super::MAX_TERMS {
                continue;
            }
            let hit = if self.surely_follows(&mut visit, write.at.visit) { hit } else { hit & write.guard };
            let byte = match &write.change {
                Change::Bytes(_, bytes, _) => pick(offset, bytes.len() as u64, |index| bytes[index as usize]),
                &Change::Fill(.., byte) | &Change::Life(_, Some(byte)) => byte,
                Change::Life(_, None) => Byte::POISON,
                Change::Copy(..) if depth == MAX_COPIES => {
                    self.unmodelled(hit, "a long chain of copies");
                    Byte::POISON
                }
                Change::Copy(_, from, _) => {
                    self.read_byte(Lane { bits: from.bits + offset, ..*from }, 0, 0, write.at, depth + 1)
                }
                Change::Call(..) => self.supplied(id, address, write.at.time + write.at.time.like(1u8)),
            };
            layers.push((hit, byte));
            if hit == Term::TRUE {
                break;
            }
        }
        let oldest = layers
            .last()
            .filter(|layer| layer.0 == Term::TRUE)
            .map_or_else(|| self.initial(id, address), |layer| layer.1);
        layers.iter().rev().fold(oldest, |older, &(hit, byte)| Byte::select(hit, byte, older))
    }

    /// What the caller, at time 0, or the callee just before `time` left in memory.
    fn supplied(&self, id: Term, address: Term, time: Term) -> Byte {
        let raw = self.world.ask(Ask::Byte, (), 9 + OBJECT_BITS, &[time, id, address]);
        let reached = raw.bits(9, OBJECT_BITS);
        let object = self.confine(reached, Some(time).filter(|time| time.known() != Some(0)));
        Byte { bits: raw.bits(0, 8), poison: raw.bits(8, 1), blank: Term::FALSE, object }
    }

    fn initial(&self, id: Term, address: Term) -> Byte {
        let world = self.world;
        let fresh = world.is(id, |it| matches!(it.storage, Storage::Stack | Storage::Heap));
        let mut byte = Byte::select(fresh, Byte::POISON, self.supplied(id, address, Term::small(0, TIME_BITS)));
        // Only the constants that the term names: any other may hold anything as far as a proof cares.
        let mut named: SmallVec<[u128; 2]> = id.known().into_iter().collect();
        for part in term::parts(&[id], |part| part.node().operator == term::Operator::Ite) {
            named.extend(part.node().args[1..].iter().filter_map(|arm| arm.known()));
        }
        named.sort_unstable();
        named.dedup();
        for (other, found) in named.into_iter().filter_map(|other| Some((other, world.objects.get(other as u32)?))) {
            let Some((ty, contents)) = &found.contents else { continue };
            let offset = address - self.extent(id.like(other)).0;
            if offset.known().is_none() && found.size > MAX_TABLE {
                self.doubt(id.is(other), "a large constant that is read at an unknown offset");
                continue;
            }
            let at = |offset| {
                self.constant_byte(*ty, contents, offset).unwrap_or_else(|what| {
                    self.doubt(id.is(other), &what);
                    byte
                })
            };
            byte = Byte::select(id.is(other), pick(offset, found.size, at), byte);
        }
        byte
    }

    fn constant_byte(&self, mut ty: Type, mut constant: &Constant, mut offset: u64) -> Step<Byte> {
        let target = self.world.target;
        while let (Constant::Members(members), false) = (constant, ty.is_vector()) {
            let (index, start) = match *ty.kind() {
                TypeKind::Array { element, .. } => {
                    let size = target.size_of(element).unwrap_or(1).max(1);
                    (offset / size, offset / size * size)
                }
                _ => {
                    let starts =
                        (0..member_count(ty).unwrap_or(0)).filter_map(|it| Some((it, target.field_offset(ty, it)?)));
                    starts.take_while(|start| start.1 <= offset).last().unwrap_or_default()
                }
            };
            let Some(member) = ty.member(index).zip(members.get(index as usize)) else { return Ok(Byte::BLANK) };
            ((ty, constant), offset) = (member, offset - start);
        }
        Ok(match constant {
            _ if target.store_size(ty).is_none_or(|size| offset >= size) => Byte::BLANK,
            Constant::Zero => Byte::ZERO,
            Constant::Undef => Byte::BLANK,
            Constant::Poison => Byte::POISON,
            _ => self.encode(ty, &self.constant(ty, constant)?)?[offset as usize],
        })
    }

    /// Places at which memory may differ between runs, if this one has written them by `at`.
    pub fn written(&self, at: Moment, anywhere: Term, places: &mut Vec<Lane>) {
        let mut overwritten = false;
        for write in self.memory.writes[..at.writes].iter().rev() {
            match &write.change {
                Change::Call(reach, false) if reach.escaped && write.guard == Term::TRUE => overwritten = true,
                Change::Bytes(to, ..) if overwritten && is_own(to.object) == Term::FALSE => {}
                Change::Bytes(to, bytes, _) => places.extend((0..bytes.len() as u64).map(|index| to.advanced(index))),
                Change::Fill(to, len, _) | Change::Copy(to, _, len) => {
                    let offsets = [len.like(0u8), *len - len.like(1u8), anywhere];
                    places.extend(offsets.map(|offset| Lane { bits: to.bits + offset, ..*to }));
                }
                Change::Life(id, _) => places.push(Lane::pointer(self.extent(*id).0, *id)),
                Change::Call(..) => {}
            }
        }
    }
}

/// The byte at `offset` of `count`; past the end it is any of them.
fn pick(offset: Term, count: u64, at: impl Fn(u64) -> Byte) -> Byte {
    if let Some(offset) = offset.known().or((count < 2).then_some(0)) {
        return if offset < count.into() { at(offset as u64) } else { Byte::POISON };
    }
    let (mut level, mut bit): (Vec<Byte>, _) = ((0..count).map(at).collect(), 0);
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| Byte::select(offset.bits(bit, 1), pair[pair.len() - 1], pair[0])).collect();
        bit += 1;
    }
    level[0]
}
