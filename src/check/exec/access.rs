//! Loads, stores and allocations, and values as bytes.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::lanes::member_count;
use super::memory::{Byte, Change};
use super::{Lane, Lanes, Machine, Step};
use crate::check::term::Term;
use crate::check::text::{Memory, hash};
use crate::check::world::objects::Storage;
use crate::check::world::{is_own, object};
use crate::ir::{AccessTag, Opcode, Role, Type, TypeKind, Value};

/// An access that has a `!tbaa` tag.
pub struct Tagged {
    guard: Term,
    pointer: Lane,
    len: Term,
    writes: bool,
    tag: Arc<AccessTag>,
}

/// Whether two tags allow their accesses to overlap: their trees differ, or one's base is part of the other's at
/// the same offset.
fn compatible(a: &AccessTag, b: &AccessTag) -> bool {
    let within = |outer: &AccessTag, inner: &AccessTag| {
        let Some(&(base, offset)) = inner.path.first() else { return true };
        outer.path.iter().any(|&(ty, at)| ty == base && (at == offset || inner.access == base || outer.access == base))
    };
    a.path.last().map(|root| root.0) != b.path.last().map(|root| root.0) || within(a, b) || within(b, a)
}

impl Machine<'_> {
    pub(super) fn access(&mut self, inst: Value) -> Step<Lanes> {
        let data = &self.program.func[inst];
        let pointer = self.firm_operand(data.args[0], "uses poison or undef as an address")?;
        let (align, writes) = (1u64 << data.align_log2, data.op.code == Opcode::Store);
        let ty = if writes { self.program.func[data.args[1]].ty } else { data.ty };
        let size = self.world.target.store_size(ty).ok_or("a type without a size")?;
        self.scalars(ty)?;
        if size == 0 {
            self.suspect(Term::TRUE, pointer.bits, "an access of no bytes");
            return Ok(Lanes::new());
        }
        self.undefined(!(pointer.bits & pointer.bits.like(align - 1)).is(0), "uses a misaligned address");
        self.touch(pointer, self.world.address(size), writes, Term::TRUE);
        self.note(inst, pointer.bits, writes);
        self.check_tag(inst, pointer, self.world.address(size), writes);
        if ty.lane().bits().is_some_and(|bits| bits % 8 != 0) {
            self.claim(Term::TRUE, hash(ty), pointer.bits, writes, "an access of part of a byte");
        }
        let aligned = size.is_power_of_two() && align >= size;
        if writes {
            let value = self.operand(data.args[1])?;
            return self.store(pointer, ty, &value, aligned).map(|()| Lanes::new());
        }
        let mut value = self.load(pointer, ty, aligned)?;
        self.constrain(&mut value, ty, &self.program.notes(inst).promise)?;
        Ok(value)
    }

    pub(super) fn store(&mut self, pointer: Lane, ty: Type, value: &[Lane], aligned: bool) -> Step<()> {
        for &lane in value.iter().filter(|lane| lane.is_pointer()) {
            self.capture(lane, self.time);
            self.doubt(is_own(lane.object), "whether a stored pointer to a local object escapes");
        }
        self.write(Change::Bytes(pointer, self.encode(ty, value)?, aligned));
        Ok(())
    }

    pub(super) fn load(&self, pointer: Lane, ty: Type, aligned: bool) -> Step<Lanes> {
        let size = self.world.target.store_size(ty).ok_or("a type without a size")?;
        let mut value = self.decode(ty, &self.read(pointer, size, aligned, self.now()))?;
        self.reread(&mut value);
        Ok(value)
    }

    /// Checks that `len` bytes may be read or written, `when` they are.
    pub(super) fn touch(&self, pointer: Lane, len: Term, writes: bool, when: Term) {
        let (world, id) = (self.world, pointer.object);
        let (dead, stack) = (!self.is_alive(id, self.now()), world.is(id, |it| it.storage == Storage::Stack));
        self.undefined(when & !self.spans(pointer, len), "reaches outside its object");
        self.doubt(when & world.is(id, |it| it.vague), "the definition of a global");
        if writes {
            self.undefined(when & (dead | !world.is_writable(id)), "writes to dead or read-only memory");
        } else {
            // Reading a stack object outside its lifetime gives poison.
            self.undefined(when & dead & !stack, "reads freed memory");
        }
        let (header, kind) = (&self.program.header, if writes { Memory::WRITES } else { Memory::READS });
        let barred = |place| !header.behaviour.memory.intersects(kind & place);
        let forbids = |it: &crate::check::text::Promise| {
            it.by_value.is_none() && barred(Memory::ARGS) || if writes { it.no_write } else { it.no_read }
        };
        if !barred(Memory::OTHER) && !header.params.iter().any(forbids) {
            return;
        }
        self.undefined(when & self.comes_from(pointer, forbids), "uses a parameter as its attributes forbid");
        // A pointer that went through memory may or may not be based on a parameter.
        let local = world.is(id, |it| matches!(it.storage, Storage::Stack | Storage::Heap | Storage::Copy));
        let other = when & pointer.origin.is(0) & !local & (world.is_writable(id) | writes.into());
        let passed = Term::any(self.params.iter().flatten().map(|param| id.equals(param.object)));
        self.suspect(other & passed, pointer.bits, "an access that the function's attributes may forbid");
        self.undefined(other & !passed & barred(Memory::OTHER).into(), "uses memory as its attributes forbid");
    }

    /// Records what the metadata of an instruction claims and the model does not check.
    pub(super) fn note(&self, inst: Value, address: Term, writes: bool) {
        let notes = self.program.notes(inst);
        notes.claims.iter().for_each(|(kind, key)| self.claim(Term::TRUE, *key, address, writes, kind.as_str()));
        if let (Some(what), None) = (&notes.doubt, self.before) {
            self.doubt(Term::TRUE, what);
        }
    }

    fn check_tag(&mut self, inst: Value, pointer: Lane, len: Term, writes: bool) {
        let Some(tag) = self.program.notes(inst).access.as_ref().filter(|_| self.world.mode.thorough) else { return };
        let earlier = self.memory.accesses.iter().filter(|it| (writes || it.writes) && !compatible(tag, &it.tag));
        let clashes = earlier.map(|it| match pointer.object.equals(it.pointer.object) {
            Term::FALSE => Term::FALSE,
            same => {
                same & it.guard
                    & ((pointer.bits - it.pointer.bits).below(it.len) | (it.pointer.bits - pointer.bits).below(len))
            }
        });
        let clash = Term::any(clashes);
        // The stack and the heap are used again for other types once an object has ended.
        self.doubt(clash & is_own(pointer.object), "`!tbaa` on a local object");
        self.undefined(clash & !is_own(pointer.object), "overlaps an access that its `!tbaa` rules out");
        self.memory.accesses.push(Tagged { guard: self.guard, pointer, len, writes, tag: tag.clone() });
    }

    /// The parts of a type in memory, with their offsets: scalars, and vectors whose lanes are not whole bytes.
    fn layout(&self, ty: Type) -> Step<SmallVec<[(Type, usize); 1]>> {
        let (target, mut parts) = (self.world.target, SmallVec::new());
        let mut open: SmallVec<[(Type, u64); 2]> = smallvec![(ty, 0)];
        while let Some((ty, start)) = open.pop() {
            let offset = |index: u64| match *ty.kind() {
                TypeKind::Array { element, .. } => Some(index * target.size_of(element)?),
                TypeKind::Vector { element, .. } => Some(index * target.store_size(element)?),
                _ => target.field_offset(ty, index),
            };
            match member_count(ty).filter(|_| ty.lane().bits().is_none_or(|bits| bits % 8 == 0)) {
                Some(count) => {
                    open.extend((0..count).rev().filter_map(|it| Some((ty.member(it)?, start + offset(it)?))))
                }
                None => parts.push((ty, start as usize)),
            }
        }
        Ok(parts)
    }

    /// The integer type that a part of [`Self::layout`] is stored as.
    fn stored_bits(&self, part: Type) -> Step<u32> {
        self.width(Type::int(self.width(part.lane())? * member_count(part).unwrap_or(1) as u32))
    }

    pub(super) fn encode(&self, ty: Type, mut lanes: &[Lane]) -> Step<SmallVec<[Byte; 4]>> {
        let mut bytes = smallvec![Byte::BLANK; self.world.target.store_size(ty).unwrap_or(0) as usize];
        for (part, start) in self.layout(ty)? {
            let (bits, own) = (self.stored_bits(part)?, lanes.split_off(..member_count(part).unwrap_or(1) as usize));
            let own = own.ok_or("a value of the wrong type")?;
            let lane =
                if part.is_vector() { self.reinterpret(&(part, own.into()), Type::int(bits))?[0] } else { own[0] };
            let (count, whole) = (bits.div_ceil(8), lane.bits.resize(bits.next_multiple_of(8), false));
            for index in 0..count {
                let place = if self.world.target.big_endian { count - 1 - index } else { index };
                let (bits, poison, object) = (whole.bits(8 * index, 8), lane.poison, lane.object);
                bytes[start + place as usize] = Byte { bits, poison, blank: Term::FALSE, object };
            }
        }
        Ok(bytes)
    }

    fn decode(&self, ty: Type, bytes: &[Byte]) -> Step<Lanes> {
        let mut lanes = Lanes::new();
        for (part, start) in self.layout(ty)? {
            let bits = self.stored_bits(part)?;
            let mut own = SmallVec::<[Byte; 8]>::from_slice(&bytes[start..][..bits.div_ceil(8) as usize]);
            if self.world.target.big_endian {
                own.reverse();
            }
            let join =
                |part: &dyn Fn(&Byte) -> Term| own[1..].iter().fold(part(&own[0]), |low, it| part(it).above(low));
            let (mut whole, blank) = (join(&|it| it.bits), Term::any(own.iter().map(|it| it.blank)));
            let spare = if bits < whole.width() { !whole.bits(bits, whole.width() - bits).is(0) } else { Term::FALSE };
            let mut id = own[0].object;
            if blank != Term::FALSE {
                self.ledger.borrow_mut().unwritten.push(self.guard & blank);
                let (any, holes) =
                    (self.undef_lane("undef", part, whole.width()), join(&|it| it.blank.resize(8, true)));
                (whole, id) = (whole & !holes | any.bits & holes, own[0].blank.ite(any.object, id));
            }
            let poison = Term::any(own.iter().map(|it| it.poison)) | spare;
            let mut lane = Lane::number(whole.bits(0, bits), poison);
            if part.is_ptr() {
                let number = id.is(0);
                lane.object = if number == Term::FALSE {
                    id
                } else {
                    number.ite(self.locate(whole, number & !poison & !blank).object, id)
                };
                if !lane.has_undef() {
                    self.world.admit(self.guard & !poison, lane.bits, lane.object);
                }
            }
            match part.is_vector() {
                true => lanes.extend(self.reinterpret(&(Type::int(bits), smallvec![lane]), part)?),
                false => lanes.push(lane),
            }
        }
        Ok(lanes)
    }

    pub(super) fn alloca(&mut self, inst: Value) -> Step<Lanes> {
        let (func, world) = (self.program.func, self.world);
        let role = |inst: Value| func.shape(func[inst].op).map(|shape| shape.role);
        let Some(Role::Alloca { element }) = role(inst) else { return Err("an `alloca` of an unknown type".into()) };
        let mut size = world.address(world.target.size_of(element).ok_or("a type without a size")?);
        self.width(func[inst].ty)?;
        if let Some(&count) = func[inst].args.first() {
            let count = self.operand(count)?[0];
            self.suspect(count.poison | count.has_undef().into(), world.address(0), "an `alloca` of an undefined size");
            let count = self.firm(count, Term::FALSE, "").bits.resize(world.pointer_bits, false);
            size = count * size;
        }
        let contents = (!self.program.marked.contains(&inst)).then_some(Byte::BLANK);
        Ok(smallvec![self.allocate(inst, size, contents)?])
    }

    /// The object of an allocating instruction. Without contents it is not alive yet.
    pub(super) fn allocate(&mut self, inst: Value, size: Term, contents: Option<Byte>) -> Step<Lane> {
        let id = *self.world.objects.by_value[self.side()].get(&inst).ok_or("this kind of allocation")?;
        let done = self.memory.allocated.entry(id).or_insert(Term::FALSE);
        let again = std::mem::replace(done, *done | self.guard);
        self.unmodelled(again, "an allocation in a loop");
        if self.world.objects.get(id).is_some_and(|it| !it.exact) {
            let earlier = self.memory.sizes.iter().rfind(|it| it.0 == id).map_or(size.like(0u8), |it| it.1);
            self.memory.sizes.retain(|it| it.0 != id);
            self.memory.sizes.push((id, self.guard.ite(size, earlier)));
        }
        self.write(Change::Life(object(id), contents));
        Ok(Lane::pointer(self.extent(object(id)).0, object(id)))
    }
}
