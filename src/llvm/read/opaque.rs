//! The instructions that are kept as text.

use std::ops::Range;
use std::sync::Arc;

use super::Pooled;
use super::body::Body;
use super::instructions::Typed;
use crate::ir::{Attributes, Effects, Flags, Op, Opcode, Promises, Role, Shape, Traits, Type, TypeKind};
use crate::llvm::Result;
use crate::llvm::lexer::{Kind, Lexer, Token};
use crate::llvm::spelling::{normalize, one_of, starts_type};

pub(super) const PINNED: Effects = Effects::NO_COPY.union(Effects::NO_MERGE);
pub(super) const ALL_MEMORY: Effects =
    Effects::READS.union(Effects::WRITES).union(Effects::HIDDEN).union(Effects::TRAPS);

impl Body<'_, '_> {
    /// The operation with the shape of the text in `span`.
    ///
    /// `describe` fills in the facts. They may depend only on that text without its operands, and on
    /// `context`, since shapes are cached by those.
    pub(super) fn shaped(
        &mut self,
        code: Opcode,
        span: Range<u32>,
        context: [&[u8]; 2],
        describe: impl FnOnce(&Self, &mut Shape),
    ) -> Op {
        let text = self.text;
        let key = &mut self.shape_key;
        key.clear();
        let mut copied = span.start as usize;
        for (place, _) in &self.inst.holes {
            key.extend_from_slice(&text[copied..place.start as usize]);
            key.push(0);
            copied = place.end as usize;
        }
        key.extend_from_slice(&text[copied..span.end as usize]);
        for part in context {
            key.push(1);
            key.extend_from_slice(part);
        }

        let generation = self.cache.generation;
        if let Some(cached) = self.parser.cache.shapes.get_mut(&self.shape_key[..]) {
            if std::mem::replace(&mut cached.generation, generation) != generation {
                cached.index = self.func.pools.shapes.insert_full(cached.item.clone()).0 as u32;
            }
            return Op { code, detail: cached.index };
        }
        let mut shape = Shape {
            template: normalize(text, span, &self.inst.holes),
            operands: vec![Attributes::default(); self.inst.args.len()],
            operand_types: self.inst.args.iter().map(|&arg| self.func[arg].ty).collect(),
            ..Shape::default()
        };
        describe(self, &mut shape);
        let item = Arc::new(shape);
        let index = self.func.pools.shapes.insert_full(item.clone()).0 as u32;
        self.parser.cache.shapes.insert(self.shape_key[..].into(), Pooled { item, generation, index });
        Op { code, detail: index }
    }

    /// The whole instruction as text.
    pub(super) fn opaque(&mut self, code: Opcode, effects: Effects) -> Op {
        self.opaque_with(code, &[], |shape| shape.effects = effects)
    }

    fn opaque_with(&mut self, code: Opcode, context: &[u8], describe: impl FnOnce(&mut Shape)) -> Op {
        self.inst.flags = Flags::empty();
        self.shaped(code, self.inst.start..self.previous_end, [context, &[]], |_, shape| describe(shape))
    }

    /// Reads the rest of an instruction that has no opcode of its own, or is a pad or an `alloca`.
    pub(super) fn unmodelled(&mut self, keyword: Token) -> Result<Typed> {
        if matches!(self.spelling(keyword), b"landingpad" | b"cleanuppad" | b"catchpad" | b"catchswitch") {
            self.require_personality(keyword)?;
        }
        let ty = match self.spelling(keyword) {
            b"alloca" => return self.alloca(),
            b"landingpad" => return self.landing_pad(),
            b"cleanuppad" => return self.funclet_pad(Opcode::CleanupPad),
            b"catchpad" => return self.funclet_pad(Opcode::CatchPad),
            b"catchswitch" => return self.funclet_pad(Opcode::CatchSwitch),
            b"catchret" => {
                self.expect_word("from")?;
                self.token_operand()?;
                self.expect_word("to")?;
                self.label()?;
                return Ok((self.opaque(Opcode::OpaqueExit, ALL_MEMORY | PINNED), Type::void()));
            }
            b"indirectbr" => {
                self.typed_operand()?;
                self.expect_sign(b',')?;
                self.labels()?;
                let describe =
                    |shape: &mut Shape| (shape.effects, shape.role) = (Effects::TRAPS | PINNED, Role::IndirectBranch);
                return Ok((self.opaque_with(Opcode::OpaqueExit, &[], describe), Type::void()));
            }
            b"fence" => return self.ordered_access(Type::void()),
            b"cmpxchg" | b"atomicrmw" => return self.exchange(keyword),
            b"va_arg" => {
                self.typed_operand()?;
                self.expect_sign(b',')?;
                let ty = self.ty()?;
                return self.ordered_access(ty);
            }
            b"shufflevector" => return self.shuffle(keyword),
            b"addrspacecast" | b"ptrtoaddr" => self.cast()?,
            b"extractelement" => {
                let (vector, index) = (self.typed_operand()?, self.next_operand()?);
                self.check_lane_access(keyword, vector, vector.lane(), index)?;
                vector.lane()
            }
            b"insertelement" => {
                let (vector, lane, index) = (self.typed_operand()?, self.next_operand()?, self.next_operand()?);
                self.check_lane_access(keyword, vector, lane, index)?;
                vector
            }
            b"define" | b"declare" => {
                return Err(self.error(keyword, "expected an instruction, found {}").with_help("a `}` may be missing"));
            }
            _ => return Err(self.error(keyword, "{} is not an instruction")),
        };
        Ok((self.opaque(Opcode::Opaque, Effects::empty()), ty))
    }

    pub(super) fn require_personality(&self, keyword: Token) -> Result<()> {
        if self.has_personality {
            Ok(())
        } else {
            Err(self.error(keyword, "a function with a {} needs a `personality`"))
        }
    }

    fn check_lane_access(&self, keyword: Token, vector: Type, lane: Type, index: Type) -> Result<()> {
        let fits = vector.is_vector() && vector.lane() == lane && matches!(index.kind(), TypeKind::Int(_));
        if fits { Ok(()) } else { Err(self.error(keyword, "the types of the operands do not suit {}")) }
    }

    fn shuffle(&mut self, keyword: Token) -> Result<Typed> {
        let (left, right, mask) = (self.typed_operand()?, self.next_operand()?, self.next_operand()?);
        if left != right || !left.is_vector() || !mask.is_vector() || mask.lane() != Type::int(32) {
            return Err(self.error(keyword, "the types of the operands do not suit {}"));
        }
        let describe = |shape: &mut Shape| shape.operands[2].promises = Promises::FIXED | Promises::CONSTANT;
        Ok((self.opaque_with(Opcode::Opaque, &[], describe), self.shaped_like(left.lane(), mask)))
    }

    fn exchange(&mut self, keyword: Token) -> Result<Typed> {
        while !starts_type(self.word()) && self.eat(Kind::Word) {}
        self.typed_operand()?;
        let mut ty = self.next_operand()?;
        if self.spelling(keyword) == b"cmpxchg" {
            self.next_operand()?;
            ty = self.intern(TypeKind::Struct { name: None, fields: [ty, Type::bool()].into(), packed: false });
        }
        self.ordered_access(ty)
    }

    /// Reads the scope, the orderings and the alignment of a volatile or atomic access.
    pub(super) fn ordered_access(&mut self, result: Type) -> Result<Typed> {
        if self.eat_word("syncscope") {
            self.skip_brackets()?;
        }
        while one_of!("unordered monotonic acquire release acq_rel seq_cst", self.word()) {
            self.bump();
        }
        if self.eat_comma() {
            self.expect_word("align")?;
            self.alignment()?;
        }
        // Before its first type stands `volatile`, or a keyword that may mean as much.
        let mut keywords = Lexer::new(self.text, self.inst.start);
        let may_trap = match keywords.word() {
            b"load" | b"store" => keywords.ahead().word() != b"atomic" || !starts_type(keywords.ahead().ahead().word()),
            _ => keywords.eat(Kind::Word) && (keywords.word() == b"volatile" || keywords.ahead().word() == b"volatile"),
        };
        let effects = if may_trap { ALL_MEMORY | Effects::DIVERGES } else { ALL_MEMORY };
        Ok((self.opaque(Opcode::Opaque, effects), result))
    }

    fn alloca(&mut self) -> Result<Typed> {
        let in_arguments = self.eat_word("inalloca");
        let swift_error = self.eat_word("swifterror");
        self.freeze_if(swift_error);
        let element = self.ty()?;
        let (mut align_log2, mut space) = (None, 0);
        while self.eat_comma() {
            if self.eat_word("align") {
                align_log2 = Some(self.alignment()?);
            } else if let Some(stated) = self.address_space()? {
                space = stated;
            } else if self.inst.args.is_empty() {
                self.typed_operand()?;
            } else {
                return Err(self.expected("`align` or `addrspace`"));
            }
        }
        self.inst.align_log2 = align_log2.unwrap_or_else(|| self.natural_alignment(element));
        let fixed_size = self.inst.args.iter().all(|&count| self.func.code(count) == Opcode::Int);
        let dynamic = in_arguments || !fixed_size || self.block != self.func.entry();
        let op = self.opaque_with(Opcode::Alloca, &[dynamic.into(), fixed_size.into()], |shape| {
            shape.effects = if dynamic { PINNED | Effects::HIDDEN } else { PINNED };
            shape.role = Role::Alloca { element };
            if fixed_size && let [count] = &mut shape.operands[..] {
                count.promises = Promises::FIXED | Promises::CONSTANT;
            }
        });
        Ok((op, self.pointer_to(element, space)))
    }

    fn landing_pad(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        let mut role = if self.eat_word("cleanup") { Role::CleanupOnly } else { Role::Unknown };
        if role == Role::Unknown && !matches!(self.word(), b"catch" | b"filter") {
            return Err(self.expected("`cleanup`, `catch` or `filter`"));
        }
        while self.eat_word("catch") || self.eat_word("filter") {
            role = Role::Unknown;
            self.ty()?;
            self.skip_constant()?;
        }
        let describe = |shape: &mut Shape| (shape.effects, shape.role) = (PINNED | Effects::HIDDEN, role);
        Ok((self.opaque_with(Opcode::LandingPad, &[], describe), ty))
    }

    fn funclet_pad(&mut self, code: Opcode) -> Result<Typed> {
        self.expect_word("within")?;
        self.token_operand()?;
        if code.is(Traits::TERMINATOR) {
            self.labels()?;
            self.unwind_target()?;
        } else {
            self.expect_sign(b'[')?;
            let mut first = true;
            while self.next_item(b']', &mut first)? {
                let ty = self.ty()?;
                self.argument(ty)?;
            }
        }
        // The personality routine stores the exception through the operands of a pad.
        Ok((self.opaque(code, ALL_MEMORY | PINNED), self.intern(TypeKind::Token)))
    }
}
