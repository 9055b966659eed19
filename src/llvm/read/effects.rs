//! The attributes of functions and calls, and the effects that follow from them.

use bitflags::bitflags;

use crate::collections::HashMap;
use crate::ir::{Effects, Modes};
use crate::llvm::Result;
use crate::llvm::lexer::{Kind, Lexer, decimal};
use crate::llvm::spelling::{one_of, starts_constant};

/// The other function attributes, and the keywords that stand among them in a header.
const KNOWN: &str = "alignstack allockind allocsize alwaysinline builtin cold coro_elide_safe \
    coro_only_destroy_when_complete disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable \
    inlinehint jumptable nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource nofree \
    noimplicitfloat noinline nonlazybind noprofile norecurse noredzone nosanitize_bounds nosanitize_coverage nosync \
    optdebug preallocated safestack shadowcallstack skipprofile speculative_load_hardening ssp sspreq sspstrong \
    uwtable vscale_range unnamed_addr local_unnamed_addr addrspace comdat";

/// Keywords that may follow the attributes of a call or a header.
const FOLLOWERS: &str = "to tail musttail notail call invoke callbr ret br switch indirectbr resume unreachable \
    cleanupret catchret catchswitch catchpad cleanuppad landingpad phi freeze load store alloca fence cmpxchg \
    atomicrmw va_arg uselistorder uselistorder_bb define declare attributes target source_filename module section \
    partition gc prefix prologue personality align";

bitflags! {
    /// Reads and writes of each kind of location.
    #[derive(Clone, Copy, Default)]
    struct Access: u8 {
        const ARGUMENTS = 0b11;
        const INACCESSIBLE = 0b11 << 2;
        const OTHER = 0b11 << 4;
        const READ = 0b010101;
        const WRITE = 0b101010;
    }
}

/// What the attributes of a function, of a call, or of both say.
#[derive(Clone, Copy, Default)]
pub(in crate::llvm) struct FunctionAttributes {
    /// The accesses that it does not make.
    excluded: Access,
    /// Those of `UNWINDS`, `DIVERGES` and `TRAPS` that it does not have.
    absent: Effects,
    /// The restrictions that it asks for.
    present: Effects,
    pub modes: Modes,
}

impl FunctionAttributes {
    /// The attributes that a list of keywords stands for.
    pub(super) fn of(keywords: &str) -> FunctionAttributes {
        let mut attributes = FunctionAttributes::default();
        let read = attributes.read_group(&mut Lexer::new(keywords.as_bytes(), 0));
        debug_assert!(read.is_ok());
        attributes
    }

    /// What holds when both do.
    pub(super) fn and(self, other: FunctionAttributes) -> FunctionAttributes {
        FunctionAttributes {
            excluded: self.excluded | other.excluded,
            absent: self.absent | other.absent,
            present: self.present | other.present,
            modes: self.modes | other.modes,
        }
    }

    /// Whether they limit copying, merging or returning.
    pub(super) fn restricts(self) -> bool {
        !self.present.is_empty()
    }

    /// What a call with these attributes may do.
    pub(super) fn effects(self) -> Effects {
        let mut effects = ((Effects::LEAVES | Effects::TRAPS) - self.absent) | self.present;
        // A mere read of inaccessible memory does not order a call: like a read of any memory, it
        // stays between the same two effects.
        for (locations, read, write) in [
            (Access::ARGUMENTS, Effects::READS_ARGS, Effects::WRITES_ARGS),
            (Access::INACCESSIBLE, Effects::READS_ANY, Effects::HIDDEN),
            (Access::OTHER, Effects::READS_ANY, Effects::WRITES_ANY),
        ] {
            let made = locations - self.excluded;
            if made.intersects(Access::WRITE) {
                effects |= write;
            }
            if made.intersects(Access::READ) && !(write == Effects::HIDDEN && made.intersects(Access::WRITE)) {
                effects |= read;
            }
        }
        effects
    }

    /// Reads the inside of `attributes #N = { ... }`.
    pub fn read_group(&mut self, lexer: &mut Lexer) -> Result<()> {
        while matches!(lexer.token.kind, Kind::Word | Kind::String) {
            self.read_one(lexer, true)?;
        }
        Ok(())
    }

    /// Reads the attributes and groups that stand here.
    #[inline]
    pub(super) fn read(&mut self, lexer: &mut Lexer, groups: &HashMap<u32, FunctionAttributes>) -> Result<()> {
        loop {
            match lexer.token.kind {
                Kind::Group => {
                    let token = lexer.bump();
                    // LLVM takes a group that is not defined as empty.
                    let group = decimal::<u32>(&lexer.spelling(token)[1..]).and_then(|number| groups.get(&number));
                    *self = self.and(group.copied().unwrap_or_default());
                }
                Kind::Word | Kind::String => {
                    if !self.read_one(lexer, false)? {
                        return Ok(());
                    }
                }
                _ => return Ok(()),
            }
        }
    }

    fn read_one(&mut self, lexer: &mut Lexer, in_group: bool) -> Result<bool> {
        let word = lexer.word();
        if lexer.at(Kind::String) {
            let name = lexer.bump();
            let value = if lexer.eat_sign(b'=') { Some(lexer.expect(Kind::String, "a string")?) } else { None };
            self.note_string(lexer.spelling(name), value.map_or(b"\"\"", |value| lexer.spelling(value)));
            return Ok(true);
        }
        if lexer.eat_word("memory") {
            return self.read_memory(lexer).map(|()| true);
        }
        // An unknown keyword on a new line is more likely a misspelt instruction than an attribute.
        if !in_group && (one_of!(FOLLOWERS, word) || starts_constant(word))
            || !self.note(word) && !in_group && !lexer.on_same_line()
        {
            return Ok(false);
        }
        lexer.bump();
        if lexer.at_sign(b'(') {
            lexer.skip_brackets()?;
        } else if in_group && lexer.eat_sign(b'=') {
            lexer.expect(Kind::Int, "a number")?;
        }
        Ok(true)
    }

    /// Takes in a keyword, and returns whether it is known.
    fn note(&mut self, word: &[u8]) -> bool {
        let pinned = Effects::NO_COPY | Effects::NO_MERGE;
        match word {
            b"nounwind" => self.absent |= Effects::UNWINDS,
            b"willreturn" => self.absent |= Effects::DIVERGES,
            b"speculatable" => self.absent |= Effects::TRAPS,
            b"noreturn" => self.present |= Effects::NO_RETURN | Effects::DIVERGES | Effects::TRAPS,
            b"convergent" => self.present |= Effects::CONVERGENT | pinned,
            b"noduplicate" => self.present |= Effects::NO_COPY,
            b"nomerge" => self.present |= Effects::NO_MERGE,
            b"returns_twice" => self.present |= Effects::RETURNS_TWICE | pinned,
            b"readnone" => self.excluded = Access::all(),
            b"readonly" => self.excluded |= Access::WRITE,
            b"writeonly" => self.excluded |= Access::READ,
            b"argmemonly" => self.excluded |= !Access::ARGUMENTS,
            b"inaccessiblememonly" => self.excluded |= !Access::INACCESSIBLE,
            b"inaccessiblemem_or_argmemonly" => self.excluded |= Access::OTHER,
            b"optnone" | b"naked" | b"presplitcoroutine" => self.modes |= Modes::FROZEN,
            b"optsize" | b"minsize" => self.modes |= Modes::SMALL,
            b"null_pointer_is_valid" => self.modes |= Modes::NULL_IS_VALID,
            b"strictfp" | b"denormal_fpenv" => self.modes |= Modes::STRICT_FP,
            b"mustprogress" => self.modes |= Modes::MUST_PROGRESS,
            _ if word.starts_with(b"sanitize_") || word == b"optforfuzzing" => self.modes |= Modes::SANITIZED,
            _ => return one_of!(KNOWN, word),
        }
        true
    }

    fn note_string(&mut self, name: &[u8], value: &[u8]) {
        self.modes |= match (&name[1..name.len() - 1], &value[1..value.len() - 1]) {
            (b"no-jump-tables", b"true") => Modes::NO_TABLES,
            (b"null-pointer-is-valid", b"true") => Modes::NULL_IS_VALID,
            (b"coroutine.presplit", _) => Modes::FROZEN,
            (_, b"ieee" | b"ieee,ieee") => Modes::empty(),
            (b"denormal-fp-math" | b"denormal-fp-math-f32", _) => Modes::STRICT_FP,
            _ => Modes::empty(),
        };
    }

    fn read_memory(&mut self, lexer: &mut Lexer) -> Result<()> {
        let mut made = Access::empty();
        lexer.expect_sign(b'(')?;
        loop {
            let mut location = &b""[..];
            if lexer.at(Kind::Label) || lexer.peek() == b':' {
                let token = lexer.bump();
                lexer.eat_sign(b':');
                location = lexer.spelling(token);
            }
            let access = match lexer.word() {
                b"none" => Access::empty(),
                b"read" => Access::READ,
                b"write" => Access::WRITE,
                b"readwrite" => Access::all(),
                _ => return Err(lexer.expected("`none`, `read`, `write` or `readwrite`")),
            };
            lexer.bump();
            match location.strip_suffix(b":").unwrap_or(location) {
                b"" => made = access,
                b"argmem" => made = (made - Access::ARGUMENTS) | access & Access::ARGUMENTS,
                b"inaccessiblemem" => made = (made - Access::INACCESSIBLE) | access & Access::INACCESSIBLE,
                // These share their bits with other locations, so they can only add to them.
                b"errnomem" => made |= access & Access::OTHER,
                _ => made |= access & (Access::OTHER | Access::INACCESSIBLE),
            }
            if !lexer.eat_sign(b',') {
                self.excluded |= !made;
                return lexer.expect_sign(b')');
            }
        }
    }
}
