//! Where each value stands, and which values a place may use.

use bitflags::bitflags;
use cranelift_entity::packed_option::PackedOption;

use super::Scene;
use crate::graph::Id;
use crate::ir::{Block, Edge, Effects, Opcode, Traits, Value, ValueData};

/// Instructions of the input stand `1 << ROOM` apart. Each level of new ones before them takes
/// `FAN_OUT` of those bits.
const ROOM: u8 = 40;
const FAN_OUT: u8 = 10;

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Marks: u16 {
        /// It is in the function.
        const PRESENT = 1;
        /// It is part of an offer.
        const NEW = 1 << 1;
        /// It is new and belongs to one change of the CFG.
        const PRIVATE = 1 << 2;
        /// It is new and may not run where it stands: only one of its alternatives may.
        const FORBIDDEN = 1 << 3;
        /// Its class and what is known of it are in place.
        const LOWERED = 1 << 4;
        /// It is never undef or poison.
        const DEFINED = 1 << 5;
        /// Some place knows more of it than its definition tells.
        const HAS_FACTS = 1 << 6;
        /// It is used beyond its block and the edges that leave it.
        const ESCAPES = 1 << 7;
        /// It is compared, or goes into a phi.
        const TESTED = 1 << 8;
        /// It is a local object whose address may be known elsewhere.
        const CAPTURED = 1 << 9;
        /// It is a local object that something reads.
        const READ = 1 << 10;
        /// It is new, and the nodes of its class have been offered for the value that it replaces.
        const EXHAUSTED = 1 << 12;
        /// It is an alloca with lifetime markers.
        const SCOPED = 1 << 13;
        /// Rules have seen it and its operands as they are, in an earlier round.
        const CALM = 1 << 14;
        /// It is a new phi of a [web](super::value::carry), which may be among its own inputs.
        const CARRIER = 1 << 15;
        /// It must stay as it is, after a `musttail` call.
        const SEALED = 1 << 11;
    }
}

/// What one round knows of a value.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Site {
    pub marks: Marks,
    /// Its order within its block.
    pub position: u64,
    /// The block that decides what it may use. Only for a private value is this not its own.
    pub home: PackedOption<Block>,
    pub uses: u32,
    /// If it escapes, the least and greatest preorder number of the other blocks that use it.
    pub reach: (u32, u32),
    pub class: Option<Id>,
    /// The state that it reads or ends.
    pub(super) state: PackedOption<Value>,
    /// Its index in the table of known bits, plus one.
    pub(super) known: u32,
    /// The constant offset of a `getelementptr`.
    pub(super) offset: Option<i32>,
    /// How many levels of users a change in it concerns, its own included.
    pub(super) unrest: u8,
    /// The bits of `position` that are left for new instructions before it, and how many there are.
    room: u8,
    filled: u16,
}

/// A point just before an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub anchor: Value,
    /// The edge that is about to be taken, if the anchor is a terminator.
    pub edge: Option<Edge>,
    /// The block that gets new instructions, if they are private.
    pub host: Option<Block>,
}

impl Place {
    pub fn before(anchor: Value) -> Place {
        Place { anchor, edge: None, host: None }
    }
}

impl Scene<'_, '_> {
    #[inline]
    pub fn is(&self, value: Value, marks: Marks) -> bool {
        self.sites[value].marks.intersects(marks)
    }

    #[inline]
    pub(super) fn mark(&mut self, value: Value, marks: Marks) {
        self.sites[value].marks |= marks;
    }

    #[inline]
    pub fn home(&self, value: Value) -> Block {
        self.sites[value].home.expand().unwrap_or(self.func()[value].block)
    }

    /// Gives the `index`th instruction of a block its position; the block's state is number 0.
    pub(super) fn stand(&mut self, value: Value, index: usize) {
        let site = &mut self.sites[value];
        (site.position, site.room) = ((index as u64 + 1) << ROOM, ROOM);
        site.marks |= Marks::PRESENT;
    }

    /// Whether a new value stands before even the state that its block begins with.
    pub fn is_before_state(&self, value: Value) -> bool {
        self.sites[value].position < 1 << ROOM
    }

    pub(super) fn place_of(&self, value: Value) -> Place {
        Place { anchor: value, edge: None, host: self.is(value, Marks::PRIVATE).then(|| self.func()[value].block) }
    }

    pub(super) fn place_on(&self, edge: Edge) -> Place {
        Place { anchor: self.func().terminator(self.func()[edge].from), edge: Some(edge), host: None }
    }

    /// Runs `body` at another place.
    pub(super) fn at<T>(&mut self, place: Place, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.place, place);
        let result = body(self);
        self.place = outer;
        result
    }

    /// Whether a value has been computed on every path to a place.
    pub(super) fn is_available(&self, value: Value, place: Place) -> bool {
        let func = self.func();
        if func.code(value).is(Traits::LEAF) || self.tidying {
            return true;
        }
        if !self.is(value, Marks::PRESENT | Marks::NEW) || self.is(value, Marks::PRIVATE) && place.host.is_none() {
            return false;
        }
        let (block, here) = (self.home(value), self.home(place.anchor));
        if func.code(value).is(Traits::TERMINATOR) && !self.is(value, Marks::PRIVATE) {
            // The result of an invoke exists only along its first edge.
            let Some(&edge) = func[block].exits.first() else { return false };
            let next = func[edge].to;
            return place.edge == Some(edge) || func[next].preds.len() == 1 && self.cfg.dominates(next, here);
        }
        if block == here {
            self.sites[value].position < self.sites[place.anchor].position
        } else {
            self.cfg.dominates(block, here)
        }
    }

    /// Whether a value is not defined anew once `block` has been entered. A constant that may trap
    /// is worked out at each use.
    pub(super) fn is_above(&self, value: Value, block: Block) -> bool {
        match self.func().code(value).is(Traits::LEAF) {
            true => !self.is_trapping_constant(value),
            false => self.cfg.rank(self.home(value)) < self.cfg.rank(block),
        }
    }

    /// Adds an instruction just before the current place, as part of an offer.
    pub(super) fn append(&mut self, mut data: ValueData) -> Option<Value> {
        let Place { anchor, host, .. } = self.place;
        let home = self.home(anchor);
        let mut site = Site { marks: Marks::NEW, home: home.into(), ..Site::default() };
        if !self.tidying {
            let ends_in_pad = self.func().code(self.func().terminator(home)) == Opcode::CatchSwitch;
            let before = &mut self.sites[anchor];
            if before.room < FAN_OUT || before.filled + 1 == 1 << FAN_OUT || ends_in_pad && data.op.code != Opcode::Phi
            {
                return None;
            }
            before.filled += 1;
            site.room = before.room - FAN_OUT;
            site.position = before.position - (1 << before.room) + (u64::from(before.filled) << site.room);
        }
        site.marks.set(Marks::PRIVATE, host.is_some());
        data.block = host.unwrap_or(home);
        let value = self.draft.func.values.push(data);
        self.sites[value] = site;
        Some(value)
    }

    /// Whether an instruction has a state as its first operand in rules.
    pub(super) fn has_state(&self, value: Value) -> bool {
        let op = self.func()[value].op;
        self.func().effects(op).intersects(Effects::ORDERED | Effects::READS) && !op.code.is(Traits::TERMINATOR)
    }

    pub(super) fn is_effect(&self, value: Value) -> bool {
        self.func().effects(self.func()[value].op).intersects(Effects::ORDERED)
    }

    /// The state that an instruction reads or ends.
    pub(super) fn state_of(&self, value: Value) -> Option<Value> {
        self.sites[value].state.map(|state| self.func().resolve(state))
    }

    pub(super) fn end_state(&self, block: Block) -> Option<Value> {
        self.end_states[block].map(|state| self.func().resolve(state))
    }
}
