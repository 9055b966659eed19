//! When the values and the memory of one run may stand for those of another.

use super::memory::Byte;
use super::{Call, Lane, MAX_TERMS, Machine, Moment, Reach};
use crate::check::term::{self, Term};
use crate::check::world::Ask;
use crate::check::world::objects::OBJECT_BITS;
use crate::collections::HashSet;

/// A byte of memory that may be wrong.
pub struct Difference {
    pub when: Term,
    pub place: Lane,
    /// What the two runs have there.
    pub bytes: [Byte; 2],
}

impl Machine<'_> {
    /// Whether `theirs`, in the run `after`, may stand for the value `mine` of this run.
    pub fn allows(&self, mine: &[Lane], after: &Machine, theirs: &[Lane]) -> Term {
        let null_is_valid = self.world.null_is_valid;
        let allows = |mine: &[Lane], theirs: &[Lane]| {
            Term::all(std::iter::zip(mine, theirs).map(|(a, &b)| a.allows(b, null_is_valid)))
        };
        if !theirs.iter().any(Lane::has_undef) {
            return allows(mine, theirs);
        }
        // What is undef may stand only for what is undef too: a second use has to match as well.
        let (mut mine_again, mut theirs_again) = (mine.to_vec(), theirs.to_vec());
        self.reread(&mut mine_again);
        after.reread(&mut theirs_again);
        allows(mine, theirs) & allows(&mine_again, &theirs_again)
    }

    pub fn allows_args(&self, mine: &Call, after: &Machine, theirs: &Call) -> Term {
        self.allows(&mine.lanes().collect::<Vec<_>>(), after, &theirs.lanes().collect::<Vec<_>>())
    }

    /// Whether a call sees memory in `after` that may stand for what `mine` sees.
    pub(super) fn allows_memory(&self, mine: &Call, after: &Machine, theirs: &Call) -> Term {
        let differences = self.differences(&mine.reads, after, [mine.at, theirs.at], self.world.fresh());
        !Term::any(differences.iter().map(|difference| difference.when))
    }

    /// Where the memory of `after` may not stand for that of this run, as far as `reach` sees.
    ///
    /// One place that the solver picks stands for all. Comparisons that must all succeed can share a `pick`.
    pub fn differences(&self, reach: &Reach, after: &Machine, at: [Moment; 2], pick: u32) -> Vec<Difference> {
        if !reach.escaped && reach.args.is_empty() {
            return Vec::new();
        }
        let (world, mut places, mut seen) = (self.world, Vec::new(), HashSet::default());
        let anywhere = world.ask(Ask::Integer, ("place", pick), world.pointer_bits, &[]);
        if world.sampler.is_none() {
            places.push(Lane::pointer(anywhere, world.ask(Ask::Object, ("place", pick), OBJECT_BITS, &[])));
        }
        if world.sampler.is_some() || !world.mode.mirror {
            // BEFORE's choices come after that pick, and must serve all the places that they affect at once.
            places.extend(&reach.args);
            self.written(at[0], anywhere, &mut places);
            after.written(at[1], anywhere, &mut places);
        }
        places.retain(|place| seen.insert((place.object, place.bits)));
        let compare = |place: Lane| {
            let shown = self.reaches(reach, place.object, at[0].time) & !world.is(place.object, |it| it.private);
            if shown == Term::FALSE || term::count() > MAX_TERMS {
                return None;
            }
            let bytes @ [mine, theirs] = [self.read(place, 1, true, at[0])[0], after.read(place, 1, true, at[1])[0]];
            if mine == theirs && !theirs.lane().has_undef() {
                return None;
            }
            // A number may become part of a pointer, but not the other way round.
            let object = mine.object.is(0).ite(mine.object, theirs.object);
            let written = !theirs.blank & self.allows(&[mine.lane()], after, &[Lane { object, ..theirs.lane() }]);
            let exists = self.spans(place, world.address(1)) & self.is_alive(place.object, at[0]);
            let when = shown & exists & !(mine.poison | mine.blank.ite(!theirs.poison, written));
            (when != Term::FALSE).then_some(Difference { when, place, bytes })
        };
        places.into_iter().filter_map(compare).collect()
    }
}
