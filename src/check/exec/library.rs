//! The functions of the C library whose meaning is modelled.

use smallvec::smallvec;

use super::memory::{Byte, Change};
use super::operations::Operand;
use super::{Lane, Lanes, Machine, Step, bits};
use crate::check::Binary;
use crate::check::program::Site;
use crate::check::term::Term;
use crate::check::text::Memory;
use crate::check::world::is_own;
use crate::check::world::objects::{NULL, Storage};
use crate::ir::{Type, Value};

/// How far a string is followed while its end is not known, and how far at all.
const SCAN: [u64; 2] = [16, 1024];
const UNDEFINED: &str = "passes poison or undef to the C library";

impl Machine<'_> {
    /// The result of a call, if the meaning of its callee is known.
    pub(super) fn library(&mut self, inst: Value, site: &Site, args: &[Operand]) -> Step<Option<Lanes>> {
        let (ty, size) = (self.program.func[inst].ty, Type::int(self.world.pointer_bits));
        let letter = |ty: Type| match ty.bits() {
            _ if ty == size => 'z',
            Some(16..) => 'i',
            _ if ty.is_ptr() => 'p',
            _ if ty.is_void() => 'v',
            _ => '?',
        };
        let types: String = [ty].into_iter().chain(args.iter().map(|arg| arg.0)).map(letter).collect();
        let defined = self.program.context.body(&format!("@{}", site.name)).is_some();
        let unmodelled = site.signature.behaviour.memory.is_empty() || !site.signature.bundles.is_empty();
        let firm = |machine: &Self, index: usize| machine.firm(args[index].1[0], Term::TRUE, UNDEFINED);
        let result = match (site.name, &*types) {
            ("ffs" | "ffsl" | "ffsll", "ii" | "iz" | "zz" | "zi") if !defined => {
                let Lane { bits, poison, .. } = args[0].1[0];
                let position = bits.is(0).ite(bits, bits::trailing_zeros(bits) + bits.like(1u8));
                self.suspect(poison, self.world.address(0), UNDEFINED);
                Lane::number(position.resize(self.width(ty)?, false), poison)
            }
            _ if defined || unmodelled => return Ok(None),
            ("malloc", "pz") => self.heap(inst, firm(self, 0).bits, Term::FALSE, Byte::BLANK)?,
            ("calloc", "pzz") => {
                let (count, size) = (firm(self, 0).bits, firm(self, 1).bits);
                self.heap(inst, count * size, count.apply(Binary::UMulWraps, size), Byte::ZERO)?
            }
            ("free", "vp") => {
                self.free(firm(self, 0));
                return Ok(Some(Lanes::new()));
            }
            ("strlen", "zp") => self.string_length(firm(self, 0))?,
            ("memcmp" | "bcmp", "ippz" | "zppz") => {
                let (len, width) = (firm(self, 2).bits, self.width(ty)?);
                self.compare_bytes([args[0].1[0], args[1].1[0]], len, width, site.name == "memcmp")?
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![result]))
    }

    fn heap(&mut self, inst: Value, size: Term, overflows: Term, contents: Byte) -> Step<Lane> {
        self.check_hidden();
        let fails = match overflows | size.sign() {
            Term::TRUE => Term::TRUE,
            too_large => too_large | self.choose("allocation", 1),
        };
        let pointer = self.allocate(inst, fails.ite(size.like(0u8), size), Some(contents))?;
        Ok(Lane::select(fails, self.null(), pointer))
    }

    fn check_hidden(&self) {
        let barred = !self.program.header.behaviour.memory.contains(Memory::HIDDEN);
        self.suspect(barred.into(), self.world.address(0), "an allocation that the function's attributes may forbid");
    }

    fn free(&mut self, pointer: Lane) {
        let (world, id, some) = (self.world, pointer.object, !pointer.bits.is(0));
        self.check_hidden();
        let heap = world.is_foreign(id) | world.is(id, |it| matches!(it.storage, Storage::Heap | Storage::Exclusive));
        let whole = pointer.bits.equals(self.extent(id).0) & self.is_alive(id, self.now());
        self.undefined(some & !(heap & whole), "frees what is not a live block of the heap");
        // The caller's objects need not be on the heap.
        let theirs = some & (!is_own(id) | world.is(id, |it| it.storage == Storage::Exclusive));
        self.claim(theirs, 0, pointer.bits, true, "a call of `free`");
        self.doubt(
            theirs & (self.before.is_some() || self.program.header.behaviour.no_free).into(),
            "a call of `free`",
        );
        self.ledger.borrow_mut().freed.push((self.guard & theirs, id));
        self.write(Change::Life(some.ite(id, id.like(NULL)), None));
    }

    /// Calls `step` with 0, 1, … for as long as it says to go on.
    fn scan(&mut self, mut going: Term, mut step: impl FnMut(&Self, u64, Term) -> Step<Term>) -> Step<()> {
        let (mut index, start) = (0, going);
        while going != Term::FALSE && index < SCAN[usize::from(going == start)] {
            going = going & step(self, index, going)?;
            index += 1;
        }
        self.cut(going);
        Ok(())
    }

    fn string_length(&mut self, string: Lane) -> Step<Lane> {
        let mut length = self.world.address(0);
        self.scan(Term::TRUE, |machine, index, going| {
            machine.touch(string.advanced(index), length.like(1u8), false, going);
            let byte = machine.load(string.advanced(index), Type::int(8), true)?[0];
            length = going.ite(length.like(index), length);
            Ok(!machine.firm(byte, going, UNDEFINED).bits.is(0))
        })?;
        Ok(Lane::number(length, Term::FALSE))
    }

    fn compare_bytes(&mut self, pointers: [Lane; 2], len: Term, width: u32, ordered: bool) -> Step<Lane> {
        let some = !len.is(0);
        let pointers = pointers.map(|pointer| self.firm(pointer, some, UNDEFINED));
        pointers.iter().for_each(|&pointer| self.touch(pointer, len, false, some));
        let (mut differ, mut less, mut poison) = (Term::FALSE, Term::FALSE, Term::FALSE);
        self.scan(some, |machine, index, going| {
            let byte = |pointer: Lane| {
                Ok::<_, std::borrow::Cow<str>>(machine.load(pointer.advanced(index), Type::int(8), true)?[0])
            };
            let mut bytes = [byte(pointers[0])?, byte(pointers[1])?];
            machine.settle(&mut bytes);
            let [a, b] = bytes;
            poison |= going & (a.poison | b.poison);
            differ |= going & !a.bits.equals(b.bits);
            less |= going & a.bits.below(b.bits);
            Ok(a.bits.equals(b.bits) & !a.poison & !b.poison & len.like(index + 1).below(len))
        })?;
        // Only the sign is fixed, and for `bcmp` not even that.
        let any = self.choose("difference", width);
        let any = if ordered { less.above(any.bits(0, width - 1)) } else { any };
        Ok(Lane::number(differ.ite(any.is(0).ite(any.like(1u8), any), any.like(0u8)), poison))
    }
}
