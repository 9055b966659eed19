//! What attributes promise about a value or a function.

use bitflags::bitflags;

use super::{Context, fields, inside, integer, items, listed};
use crate::ir::{Attributes, Effects, Promises, Target};

/// Attributes that say how a value is passed.
const PASSING: &str = "zeroext signext noext inreg nest swiftself swiftasync elementtype alignstack";

/// Words of a header or a call that do not change what it does.
const HINTS: &str = "define declare call tail notail private internal external weak weak_odr linkonce linkonce_odr
    available_externally extern_weak dso_local dso_preemptable default hidden protected dllimport dllexport
    unnamed_addr local_unnamed_addr comdat section partition align alignstack gc ccc immarg alwaysinline cold hot
    inlinehint noinline minsize optsize optnone optdebug optforfuzzing nonlazybind noredzone noimplicitfloat nomerge
    noprofile skipprofile nocf_check uwtable ssp sspreq sspstrong safestack shadowcallstack builtin jumptable
    speculative_load_hardening fn_ret_thunk_extern disable_sanitizer_instrumentation nosanitize_bounds
    nosanitize_coverage null_pointer_is_valid vscale_range personality nooutline";

/// Promises that nothing in the model can break or profit from.
const INERT: &str = "nosync norecurse nocallback nodivergencesource nocreateundeforpoison musttail";

bitflags! {
    /// The memory that a function may touch.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Memory: u8 {
        const READS_ARGS = 1;
        const WRITES_ARGS = 1 << 1;
        const READS_HIDDEN = 1 << 2;
        const WRITES_HIDDEN = 1 << 3;
        const READS_OTHER = 1 << 4;
        const WRITES_OTHER = 1 << 5;
        const READS = 0b01_0101;
        const WRITES = 0b10_1010;
        const ARGS = 0b11;
        const HIDDEN = 0b1100;
        const OTHER = 0b11_0000;
    }
}

/// What is promised about a parameter, an argument or a result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Promise {
    pub noundef: bool,
    pub nonnull: bool,
    /// In bytes; 0 if none is stated.
    pub align: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// The value lies in one half-open range of each list.
    pub ranges: Vec<Vec<(u128, u128)>>,
    /// The mask of `nofpclass`.
    pub excluded_classes: u32,
    pub noalias: bool,
    pub no_capture: bool,
    pub no_read: bool,
    pub no_write: bool,
    /// The size of the copy that `byval` passes.
    pub by_value: Option<u64>,
    /// Attributes that caller and callee must agree on.
    pub passing: Vec<String>,
    pub unknown: Vec<String>,
}

fn add(list: &mut Vec<String>, word: &str, argument: &str) {
    let entry = format!("{word}{argument}");
    if let Err(at) = list.binary_search(&entry) {
        list.insert(at, entry);
    }
}

fn includes(list: &[String], part: &[String]) -> bool {
    part.iter().all(|entry| list.contains(entry))
}

impl Promise {
    /// Takes in one attribute with its bracketed argument, if any.
    pub fn learn(&mut self, word: &str, argument: &str, context: &Context, target: &Target) {
        let inner: Vec<&str> = items(if argument.starts_with('(') { inside(argument) } else { argument }).collect();
        let number = inner.last().and_then(|word| word.parse::<u64>().ok());
        match (word, number, &*inner) {
            ("noundef", ..) => self.noundef = true,
            ("nonnull", ..) => self.nonnull = true,
            ("noalias", ..) => self.noalias = true,
            ("nocapture", ..) | ("captures", _, ["none"]) => self.no_capture = true,
            ("readonly", ..) => self.no_write = true,
            ("writeonly", ..) => self.no_read = true,
            ("readnone", ..) => (self.no_read, self.no_write) = (true, true),
            ("align", Some(bytes), _) => self.align = self.align.max(bytes),
            ("dereferenceable", Some(bytes), _) => self.dereferenceable = self.dereferenceable.max(bytes),
            ("dereferenceable_or_null", Some(bytes), _) => {
                self.dereferenceable_or_null = self.dereferenceable_or_null.max(bytes);
            }
            ("range", _, &[_, low, ",", high]) if let Some(range) = integer(low).zip(integer(high)) => {
                self.ranges.push(vec![range]);
            }
            ("nofpclass", ..) if let Some(classes) = float_classes(&inner) => self.excluded_classes |= classes,
            ("byval", ..) if let Some(size) = context.parse_type(&inner).and_then(|(ty, _)| target.size_of(ty)) => {
                self.by_value = Some(size);
            }
            ("immarg", ..) => {}
            _ if listed(PASSING, word) => add(&mut self.passing, word, argument),
            _ => {
                add(&mut self.unknown, word, argument);
                if listed("sret byval byref inalloca preallocated swifterror", word) {
                    add(&mut self.passing, word, argument);
                }
            }
        }
    }

    /// Takes in what the reader found, for when the text is not at hand.
    pub fn trust(&mut self, found: &Attributes) {
        let has = |promise| found.promises.contains(promise);
        self.noundef |= has(Promises::NOUNDEF);
        self.nonnull |= has(Promises::NONNULL);
        self.noalias |= has(Promises::NOALIAS);
        self.no_capture |= has(Promises::NOCAPTURE);
        self.no_read |= has(Promises::NO_READ);
        self.no_write |= has(Promises::NO_WRITE);
        self.align = self.align.max(1 << found.align_log2 & !1);
        self.dereferenceable = self.dereferenceable.max(found.dereferenceable);
        self.ranges.extend(found.range.map(|range| vec![range]));
    }

    /// Whether it promises all that `other` does, apart from what can be checked on the value itself.
    pub fn implies(&self, other: &Promise) -> bool {
        let flags = |it: &Promise| [it.noalias, it.no_capture, it.no_read, it.no_write];
        std::iter::zip(flags(self), flags(other)).all(|(mine, theirs)| mine || !theirs)
            && (self.by_value, &self.passing) == (other.by_value, &other.passing)
            && (self.by_value.is_none() || self.align == other.align)
            && includes(&self.unknown, &other.unknown)
    }
}

fn float_classes(words: &[&str]) -> Option<u32> {
    let single = ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
    let both = [("nan", 0x3), ("inf", 0x204), ("norm", 0x108), ("sub", 0x90), ("zero", 0x60), ("all", 0x3ff)];
    let class = |word: &str| {
        let pair = || both.iter().find(|(name, _)| *name == word).map(|&(_, classes)| classes);
        single.iter().position(|&name| name == word).map(|bit| 1 << bit).or_else(pair).or(word.parse().ok())
    };
    words.iter().try_fold(0, |classes, word| Some(classes | class(word)?))
}

/// What is promised about a function or a call as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    pub memory: Memory,
    pub no_unwind: bool,
    pub will_return: bool,
    pub no_return: bool,
    pub no_free: bool,
    pub must_progress: bool,
    pub speculatable: bool,
    pub no_builtin: bool,
    /// The calling convention; empty for C's.
    pub convention: String,
    pub inert: Vec<String>,
    pub unknown: Vec<String>,
}

impl Default for Behaviour {
    fn default() -> Behaviour {
        Behaviour {
            memory: Memory::all(),
            no_unwind: false,
            will_return: false,
            no_return: false,
            no_free: false,
            must_progress: false,
            speculatable: false,
            no_builtin: false,
            convention: String::new(),
            inert: Vec::new(),
            unknown: Vec::new(),
        }
    }
}

impl Behaviour {
    /// Whether a word in front of the result type belongs to the function and not to its result.
    pub fn owns(word: &str) -> bool {
        word != "align" && listed(HINTS, word)
            || word.starts_with("cc")
            || word.ends_with("cc")
            || word == "musttail"
            || ["amdgpu_", "ptx_", "spir_"].iter().any(|prefix| word.starts_with(prefix))
    }

    /// Takes in one attribute with its bracketed argument or its value, if any.
    pub fn learn(&mut self, word: &str, argument: &str) {
        match word {
            "nounwind" => self.no_unwind = true,
            "willreturn" => self.will_return = true,
            "noreturn" => self.no_return = true,
            "nofree" => self.no_free = true,
            "mustprogress" => self.must_progress = true,
            "speculatable" => {
                (self.speculatable, self.no_unwind, self.will_return) = (true, true, true);
                self.memory &= Memory::READS;
            }
            "nobuiltin" => self.no_builtin = true,
            "readnone" => self.memory = Memory::empty(),
            "readonly" => self.memory &= Memory::READS,
            "writeonly" => self.memory &= Memory::WRITES,
            "argmemonly" => self.memory &= Memory::ARGS,
            "inaccessiblememonly" => self.memory &= Memory::HIDDEN,
            "inaccessiblemem_or_argmemonly" => self.memory &= Memory::ARGS | Memory::HIDDEN,
            "memory" => self.learn_memory(argument),
            _ if word.starts_with("\"no-builtin") => self.no_builtin = true,
            _ if word.ends_with("-fp-math\"") && argument == "\"true\"" => add(&mut self.unknown, word, argument),
            _ if word.starts_with('"') || word.starts_with("sanitize_") || listed(HINTS, word) => {}
            _ if listed(INERT, word) => add(&mut self.inert, word, argument),
            _ if Behaviour::owns(word) => self.convention = format!("{word}{argument}"),
            _ => add(&mut self.unknown, word, argument),
        }
    }

    fn learn_memory(&mut self, argument: &str) {
        let mut allowed = Memory::empty();
        for field in fields(argument) {
            let access = match field.last() {
                Some(&"none") => Memory::empty(),
                Some(&"read") => Memory::READS,
                Some(&"write") => Memory::WRITES,
                _ => Memory::all(),
            };
            allowed = match *field {
                [_] => access,
                ["argmem", ..] => (allowed - Memory::ARGS) | (access & Memory::ARGS),
                ["inaccessiblemem", ..] => (allowed - Memory::HIDDEN) | (access & Memory::HIDDEN),
                // `errnomem` and the target's own state are parts of a larger kind.
                _ if access.is_empty() => allowed,
                _ => {
                    add(&mut self.unknown, "memory", argument);
                    allowed | (access - Memory::ARGS)
                }
            };
        }
        self.memory &= allowed;
    }

    /// Takes in what the reader found, for when the text is not at hand.
    pub fn trust(&mut self, effects: Effects) {
        let kinds = [
            (Effects::READS, Memory::READS_ARGS),
            (Effects::WRITES, Memory::WRITES_ARGS),
            (Effects::READS_ANY, Memory::READS_OTHER | Memory::READS_HIDDEN),
            (Effects::WRITES_ANY, Memory::WRITES_OTHER | Memory::WRITES_HIDDEN),
            (Effects::HIDDEN, Memory::HIDDEN),
        ];
        self.memory &= kinds.iter().filter(|kind| effects.intersects(kind.0)).map(|kind| kind.1).collect();
        self.no_unwind |= !effects.contains(Effects::UNWINDS);
        self.no_return |= effects.contains(Effects::NO_RETURN);
        self.will_return |= !effects.intersects(Effects::DIVERGES | Effects::NO_RETURN);
        self.speculatable |= !effects.intersects(Effects::TRAPS | Effects::ORDERED | Effects::READS);
        let restrictions = [(Effects::CONVERGENT, "convergent"), (Effects::RETURNS_TWICE, "returns_twice")].into_iter();
        restrictions.filter(|it| effects.contains(it.0)).for_each(|(_, word)| add(&mut self.unknown, word, ""));
    }

    /// Whether it promises all that `other` does.
    pub fn implies(&self, other: &Behaviour) -> bool {
        let flags = |it: &Behaviour| [it.no_unwind, it.will_return, it.no_return, it.no_free, it.must_progress];
        std::iter::zip(flags(self), flags(other)).all(|(mine, theirs)| mine || !theirs)
            && other.memory.contains(self.memory)
            && self.convention == other.convention
            && includes(&self.inert, &other.inert)
            && includes(&self.unknown, &other.unknown)
    }

    /// Whether it has an attribute that is not modelled.
    pub fn has(&self, word: &str) -> bool {
        self.unknown.iter().any(|entry| entry == word)
    }
}
