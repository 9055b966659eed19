//! The attributes of parameters, arguments and results.

use super::Parser;
use super::constants::integer;
use crate::ir::{Attributes, Promises, mask};
use crate::llvm::Result;
use crate::llvm::lexer::Kind;
use crate::llvm::spelling::{one_of, starts_constant, starts_type};

/// Keywords that stand among these attributes and make no value poison.
const HARMLESS: &str = "zeroext signext noext inreg sret byref nest nofree swiftself swiftasync allocalign allocptr \
    writable initializes dead_on_unwind dead_on_return elementtype alignstack private internal external linkonce \
    linkonce_odr weak weak_odr available_externally dso_local dso_preemptable default hidden protected dllexport";

/// All that the reader takes from one list of attributes.
#[derive(Clone, Copy, Default)]
pub(super) struct Parameter {
    pub attributes: Attributes,
    /// The size of what is passed `byval`; 0 if that is not known.
    pub by_value: Option<u64>,
    pub returned: bool,
    pub swift_error: bool,
    /// These two stand before the result type of a function.
    pub extern_weak: bool,
    pub imported: bool,
}

impl Parameter {
    /// What holds when both lists do.
    pub fn and(self, other: &Parameter) -> Parameter {
        let (a, b) = (self.attributes, other.attributes);
        Parameter {
            attributes: Attributes {
                promises: a.promises | b.promises,
                dereferenceable: a.dereferenceable.max(b.dereferenceable),
                align_log2: a.align_log2.max(b.align_log2),
                range: a.range.or(b.range),
            },
            by_value: self.by_value.or(other.by_value),
            returned: self.returned | other.returned,
            ..self
        }
    }

    /// What holds for the value inside the function.
    pub fn inside(mut self) -> Attributes {
        if let Some(size) = self.by_value {
            self.attributes.dereferenceable = self.attributes.dereferenceable.max(size);
        }
        self.attributes
    }

    /// What holds for the value that a caller passes.
    pub fn passed(mut self) -> Attributes {
        let promises = &mut self.attributes.promises;
        if self.by_value.is_some() {
            // The call reads the argument, and the other attributes describe its copy.
            *promises -= Promises::NO_READ | Promises::NOALIAS;
            *promises |= Promises::NOCAPTURE | Promises::NO_WRITE;
            self.attributes.align_log2 = 0;
        }
        if self.returned {
            *promises -= Promises::NOCAPTURE;
        }
        self.attributes
    }
}

impl Parser<'_, '_> {
    /// Reads attributes up to the next type or value.
    #[inline]
    pub(super) fn parameter_attributes(&mut self) -> Result<Parameter> {
        let mut parameter = Parameter::default();
        loop {
            let word = self.word();
            if self.eat(Kind::String) {
                if self.eat_sign(b'=') {
                    self.expect(Kind::String, "a string")?;
                }
            } else if self.eat_word("noundef") {
                parameter.attributes.promises |= Promises::NOUNDEF;
            } else if word.is_empty() || starts_type(word) || word == b"addrspace" || starts_constant(word) {
                return Ok(parameter);
            } else {
                self.bump();
                let promises = self.parameter_attribute(word, &mut parameter)?;
                parameter.attributes.promises |= promises;
                if self.at_sign(b'(') {
                    self.checked_brackets()?;
                }
            }
        }
    }

    /// Reads the arguments of an attribute that it understands, and returns what that promises.
    fn parameter_attribute(&mut self, word: &[u8], parameter: &mut Parameter) -> Result<Promises> {
        Ok(match word {
            b"nonnull" => Promises::NONNULL | Promises::MAY_POISON,
            b"noalias" => Promises::NOALIAS,
            b"nocapture" => Promises::NOCAPTURE,
            b"captures" if self.ahead().word() == b"none" && self.ahead().peek() == b')' => Promises::NOCAPTURE,
            b"captures" => Promises::empty(),
            b"readonly" => Promises::NO_WRITE,
            b"writeonly" => Promises::NO_READ,
            b"readnone" => Promises::NO_READ | Promises::NO_WRITE,
            b"immarg" => Promises::FIXED | Promises::CONSTANT,
            b"inalloca" | b"preallocated" => Promises::FIXED,
            b"dereferenceable_or_null" => Promises::NOUNDEF,
            b"dereferenceable" => {
                self.expect_sign(b'(')?;
                parameter.attributes.dereferenceable = self.unsigned()?;
                self.expect_sign(b')')?;
                Promises::NOUNDEF
            }
            b"align" => {
                parameter.attributes.align_log2 = self.alignment()?;
                Promises::MAY_POISON
            }
            b"range" => {
                parameter.attributes.range = self.range()?;
                Promises::MAY_POISON
            }
            b"byval" => {
                self.expect_sign(b'(')?;
                let ty = self.ty()?;
                self.expect_sign(b')')?;
                parameter.by_value = Some(self.index.target.size_of(ty).unwrap_or(0));
                Promises::NOUNDEF
            }
            b"swifterror" => {
                parameter.swift_error = true;
                Promises::FIXED
            }
            _ => {
                match word {
                    b"returned" => parameter.returned = true,
                    b"extern_weak" => parameter.extern_weak = true,
                    b"dllimport" => parameter.imported = true,
                    b"cc" => _ = self.unsigned::<u32>()?,
                    _ if word.ends_with(b"cc") || one_of!(HARMLESS, word) => {}
                    _ => return Ok(Promises::MAY_POISON),
                }
                Promises::empty()
            }
        })
    }

    /// Reads what follows `align`, as a power of two.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u8> {
        let bracketed = self.eat_sign(b'(');
        let token = self.token;
        let bytes: u64 = self.unsigned()?;
        if !bytes.is_power_of_two() || bytes > 1 << 32 {
            return Err(self.error(token, "an alignment is a power of two up to 2^32, and {} is not"));
        }
        if bracketed {
            self.expect_sign(b')')?;
        }
        Ok(bytes.ilog2() as u8)
    }

    fn range(&mut self) -> Result<Option<(u128, u128)>> {
        self.expect_sign(b'(')?;
        let ty = self.ty()?;
        let low = self.expect(Kind::Int, "a number")?;
        self.expect_sign(b',')?;
        let high = self.expect(Kind::Int, "a number")?;
        self.expect_sign(b')')?;
        let bound = |token, bits| integer(self.spelling(token)) & mask(bits);
        Ok(ty.bits().map(|bits| (bound(low, bits), bound(high, bits))).filter(|(low, high)| low != high))
    }
}
