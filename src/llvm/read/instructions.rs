//! The instructions that the IR models.

use smallvec::SmallVec;

use super::body::{Body, Incoming};
use crate::ir::{Effects, FLOAT_PREDICATES, Flags, Hole, Op, Opcode, Predicate, Traits, Type, TypeKind, Value};
use crate::llvm::Result;
use crate::llvm::lexer::{Kind, Token};
use crate::llvm::spelling::{key, starts_type};
use crate::llvm::write::FLAG_KEYWORDS;

/// An operation and the type of its result.
pub(super) type Typed = (Op, Type);

/// The opcode of a keyword that takes flags and then typed operands.
#[inline]
fn operator(keyword: &[u8]) -> Option<Opcode> {
    use Opcode::*;
    Some(match keyword {
        b"add" => Add,
        b"sub" => Sub,
        b"mul" => Mul,
        b"udiv" => UDiv,
        b"sdiv" => SDiv,
        b"urem" => URem,
        b"srem" => SRem,
        b"shl" => Shl,
        b"lshr" => LShr,
        b"ashr" => AShr,
        b"and" => And,
        b"or" => Or,
        b"xor" => Xor,
        b"icmp" => ICmp,
        b"fneg" => FNeg,
        b"fadd" => FAdd,
        b"fsub" => FSub,
        b"fmul" => FMul,
        b"fdiv" => FDiv,
        b"frem" => FRem,
        b"fcmp" => FCmp,
        b"trunc" => Trunc,
        b"zext" => ZExt,
        b"sext" => SExt,
        b"fptrunc" => FPTrunc,
        b"fpext" => FPExt,
        b"fptoui" => FPToUI,
        b"fptosi" => FPToSI,
        b"uitofp" => UIToFP,
        b"sitofp" => SIToFP,
        b"ptrtoint" => PtrToInt,
        b"inttoptr" => IntToPtr,
        b"bitcast" => BitCast,
        b"select" => Select,
        b"getelementptr" => Gep,
        b"extractvalue" => ExtractValue,
        b"insertvalue" => InsertValue,
        b"phi" => Phi,
        b"freeze" => Freeze,
        b"load" => Load,
        b"store" => Store,
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// Reads an instruction from its keyword up to its attachments.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<Typed> {
        let token = self.expect(Kind::Word, "an instruction")?;
        let keyword = self.spelling(token);
        if let Some(code) = operator(keyword) {
            return self.operation(code);
        }
        let code = match keyword {
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => return self.call(keyword),
            b"br" => self.branch()?,
            b"switch" => return self.switch(),
            b"ret" => {
                let ty = self.result_type()?;
                if !ty.is_void() {
                    self.operand(ty)?;
                }
                Opcode::Ret
            }
            b"unreachable" => Opcode::Unreachable,
            b"resume" => self.require_personality(token).and_then(|()| self.typed_operand()).map(|_| Opcode::Resume)?,
            b"cleanupret" => {
                self.expect_word("from")?;
                self.token_operand()?;
                self.unwind_target()?;
                Opcode::CleanupRet
            }
            _ => return self.unmodelled(token),
        };
        Ok((code.into(), Type::void()))
    }

    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.at(Kind::Local) {
            let token = self.bump();
            self.use_value(token, ty)
        } else {
            self.constant(ty)
        }
    }

    /// Makes `value`, whose text began at `start`, the next operand.
    #[inline]
    pub(super) fn push_operand(&mut self, value: Value, start: u32) {
        let hole = (start..self.previous_end, Hole::Operand(self.inst.args.len() as u32));
        self.inst.holes.push(hole);
        self.inst.args.push(value);
    }

    pub(super) fn operand(&mut self, ty: Type) -> Result<()> {
        let start = self.token.start;
        self.value(ty).map(|value| self.push_operand(value, start))
    }

    pub(super) fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand(ty).map(|()| ty)
    }

    /// Reads a comma and a typed operand.
    pub(super) fn next_operand(&mut self) -> Result<Type> {
        self.expect_sign(b',')?;
        self.typed_operand()
    }

    pub(super) fn token_operand(&mut self) -> Result<()> {
        let ty = self.intern(TypeKind::Token);
        self.operand(ty)
    }

    pub(super) fn label(&mut self) -> Result<()> {
        self.expect_word("label")?;
        let token = self.token;
        let block = self.use_block()?;
        self.inst.holes.push((token.start..token.end, Hole::Label(self.inst.labels.len() as u32)));
        self.inst.labels.push(block);
        Ok(())
    }

    /// Reads `[label %a, label %b]`.
    pub(super) fn labels(&mut self) -> Result<()> {
        self.expect_sign(b'[')?;
        let mut first = true;
        while self.next_item(b']', &mut first)? {
            self.label()?;
        }
        Ok(())
    }

    pub(super) fn unwind_target(&mut self) -> Result<()> {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller") } else { self.label() }
    }

    /// Passes one flag, if it is among `allowed`.
    #[inline]
    pub(super) fn flag(&mut self, allowed: Flags) -> bool {
        let word = self.word();
        let found =
            FLAG_KEYWORDS.iter().find(|(flags, keyword)| allowed.contains(*flags) && keyword.as_bytes() == word);
        found.is_some_and(|&(flags, _)| {
            self.inst.flags |= flags;
            self.eat(Kind::Word)
        })
    }

    /// Reads the keywords between an opcode and its first type. Returns the predicate among them.
    #[inline]
    fn keywords(&mut self, code: Opcode) -> Result<Option<usize>> {
        let mut predicate = None;
        while self.at(Kind::Word) && !starts_type(self.word()) {
            if self.flag(code.flags()) {
                continue;
            }
            let (token, word) = (self.token, self.word());
            let found = match code {
                Opcode::ICmp => Predicate::ALL.iter().position(|known| known.name().as_bytes() == word),
                Opcode::FCmp => FLOAT_PREDICATES.iter().position(|known| known.as_bytes() == word),
                _ => None,
            };
            if found.is_some() && predicate.is_none() {
                predicate = found;
            } else if self.flag(Flags::all()) {
                return Err(self.error(token, &format!("`{}` cannot be {{}}", code.name())));
            } else if matches!(self.ahead().token.kind, Kind::Word | Kind::Sign(b'<' | b'[' | b'{'))
                || self.names_type()
            {
                self.inst.unmodelled = true;
            } else {
                return Err(self.expected("a type"));
            }
            self.bump();
        }
        Ok(predicate)
    }

    /// Whether the next token is the name of a type.
    fn names_type(&self) -> bool {
        let next = self.ahead().token;
        next.kind == Kind::Local && self.index.types.contains_key(&key(self.text, next))
    }

    #[inline]
    fn operation(&mut self, code: Opcode) -> Result<Typed> {
        let first = self.token;
        let predicate = self.keywords(code)?;
        let (detail, ty) = match code {
            Opcode::Load | Opcode::Store => return self.access(code),
            Opcode::Phi => return self.phi(),
            Opcode::Gep => self.address_computation()?,
            Opcode::ICmp | Opcode::FCmp => {
                let predicate = predicate.ok_or_else(|| self.error(first, "expected a predicate, found {}"))?;
                let ty = self.two_operands()?;
                (predicate, self.shaped_like(Type::bool(), ty))
            }
            Opcode::Select => {
                self.typed_operand()?;
                self.next_operand()?;
                (0, self.next_operand()?)
            }
            Opcode::ExtractValue | Opcode::InsertValue => self.member_access(code)?,
            Opcode::FNeg | Opcode::Freeze => (0, self.typed_operand()?),
            _ if code.is(Traits::CAST) => (0, self.cast()?),
            _ => (0, self.two_operands()?),
        };
        if self.inst.unmodelled {
            // Two of these may differ, as two of `freeze` do.
            return Ok((self.opaque(Opcode::Opaque, Effects::TRAPS | Effects::NO_COPY | Effects::NO_MERGE), ty));
        }
        Ok((Op::new(code, detail), ty))
    }

    fn two_operands(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.expect_sign(b',')?;
        self.operand(ty).map(|()| ty)
    }

    pub(super) fn cast(&mut self) -> Result<Type> {
        self.typed_operand()?;
        self.expect_word("to")?;
        self.ty()
    }

    fn phi(&mut self) -> Result<Typed> {
        self.freeze_if(self.inst.unmodelled);
        let ty = self.ty()?;
        let mut more = self.at_sign(b'[');
        while more {
            self.expect_sign(b'[')?;
            let value = self.value(ty)?;
            self.expect_sign(b',')?;
            let label = self.token;
            let from = self.use_block()?;
            self.expect_sign(b']')?;
            self.incoming.push(Incoming { value, from, label });
            more = self.eat_comma();
        }
        Ok((Opcode::Phi.into(), ty))
    }

    fn address_computation(&mut self) -> Result<(usize, Type)> {
        let source = self.ty()?;
        let base = self.next_operand()?;
        let (mut reached, mut lanes) = (source, base);
        while self.eat_comma() {
            let first = self.token;
            let ty = self.typed_operand()?;
            lanes = if ty.is_vector() { ty } else { lanes };
            if let [_, _, .., index] = self.inst.args[..] {
                let member = self.func.indexed_type(reached, index);
                let whole = Token { end: self.previous_end, ..first };
                reached = member.ok_or_else(|| self.error(whole, &format!("{{}} selects no part of `{reached}`")))?;
            }
        }
        let pointer = match *base.lane().kind() {
            TypeKind::Ptr { space, pointee: Some(_) } => self.pointer_to(reached, space),
            _ => base.lane(),
        };
        Ok((self.func.pools.types.insert_full(source).0, self.shaped_like(pointer, lanes)))
    }

    fn member_access(&mut self, code: Opcode) -> Result<(usize, Type)> {
        let whole = self.typed_operand()?;
        if code == Opcode::InsertValue {
            self.next_operand()?;
        }
        let (mut path, mut part) = (SmallVec::new(), whole);
        self.expect_sign(b',')?;
        while path.is_empty() || self.eat_comma() {
            let token = self.token;
            let index: u32 = self.unsigned()?;
            part = part.field(index).ok_or_else(|| self.error(token, &format!("`{part}` has no member {{}}")))?;
            path.push(index);
        }
        Ok((self.func.pools.paths.insert_full(path).0, if code == Opcode::InsertValue { whole } else { part }))
    }

    fn access(&mut self, code: Opcode) -> Result<Typed> {
        let ty = if code == Opcode::Load { self.ty()? } else { self.typed_operand()? };
        self.next_operand()?;
        let result = if code == Opcode::Load { ty } else { Type::void() };
        if self.inst.unmodelled {
            return self.ordered_access(result);
        }
        self.inst.align_log2 = if self.eat_phrase(", align ") {
            self.alignment()?
        } else if self.eat_comma() {
            self.expect_word("align")?;
            self.alignment()?
        } else {
            self.natural_alignment(ty)
        };
        self.inst.args.reverse();
        Ok((code.into(), result))
    }

    pub(super) fn natural_alignment(&mut self, ty: Type) -> u8 {
        let target = &*self.parser.index.target;
        // Scalable vectors, alone or in a structure, are aligned like fixed ones.
        let mut fixed = |ty: Type| match *ty.kind() {
            TypeKind::Vector { element, len, .. } => self.intern(TypeKind::Vector { element, len, scalable: false }),
            _ => ty,
        };
        let align = match ty.kind() {
            _ if let Some(align) = target.align_of(ty) => Some(align),
            TypeKind::Struct { fields, packed: false, .. } => {
                fields.iter().filter_map(|&it| target.align_of(fixed(it))).max()
            }
            _ => target.align_of(fixed(ty)),
        };
        align.map_or(0, |bytes| bytes.ilog2() as u8)
    }

    fn branch(&mut self) -> Result<Opcode> {
        if self.word() == b"label" {
            return self.label().map(|()| Opcode::Jump);
        }
        self.typed_operand()?;
        for _ in 0..2 {
            self.expect_sign(b',')?;
            self.label()?;
        }
        Ok(Opcode::Br)
    }

    fn switch(&mut self) -> Result<Typed> {
        let ty = self.typed_operand()?;
        let wide = matches!(ty.kind(), TypeKind::Int(_)) && ty.bits().is_none();
        self.expect_sign(b',')?;
        self.label()?;
        self.expect_sign(b'[')?;
        while !self.eat_sign(b']') {
            if wide {
                self.ty()?;
                self.skip_constant()?;
            } else {
                self.typed_operand()?;
            }
            self.expect_sign(b',')?;
            self.label()?;
        }
        let op = if wide { self.opaque(Opcode::OpaqueExit, Effects::TRAPS) } else { Opcode::Switch.into() };
        Ok((op, Type::void()))
    }
}
