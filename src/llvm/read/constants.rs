//! Constants.

use smallvec::SmallVec;

use super::body::Body;
use super::{Declared, Parser, Pooled};
use crate::ir::{FloatKind, Literal, Op, Opcode, Type, TypeKind, Value, mask};
use crate::llvm::Result;
use crate::llvm::lexer::{Kind, Lexer, Token};
use crate::llvm::spelling::{key, normalize, one_of, spell, starts_constant};

/// How many casts and offsets of a global are looked through.
const MAX_ADDRESS_DEPTH: u32 = 8;

/// The keywords by which a constant can be undefined or poison.
const UNDEFINED: &str = "undef poison inbounds nusw nuw nsw exact inrange shl lshr ashr udiv sdiv urem srem fptoui \
    fptosi extractelement insertelement shufflevector";

/// The low bits of an integer token.
#[inline]
pub(super) fn integer(spelling: &[u8]) -> u128 {
    let value = |digits: &[u8], radix: u32| {
        let digits = digits.iter().filter_map(|&digit| (digit as char).to_digit(radix));
        digits.fold(0u128, |value, digit| value.wrapping_mul(radix.into()).wrapping_add(digit.into()))
    };
    match spelling {
        [b'-', digits @ ..] => value(digits, 10).wrapping_neg(),
        [b'u', b'0', b'x', digits @ ..] => value(digits, 16),
        // The highest bit that is set is the sign.
        [b's', b'0', b'x', digits @ ..] => {
            let bits = value(digits, 16);
            bits | bits.checked_ilog2().map_or(0, |sign| u128::MAX << sign)
        }
        digits => value(digits, 10),
    }
}

/// The bits of a `float` or a `double`, if it can hold the number. LLVM spells both as a `double`.
fn float(spelling: &[u8], kind: FloatKind) -> Option<u64> {
    let text = str::from_utf8(spelling).ok()?;
    let wide = match text.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => text.parse().ok()?,
    };
    let bits = wide.to_bits();
    if kind == FloatKind::Double {
        Some(bits)
    } else if wide.is_nan() {
        // A cast could change the payload.
        (bits.trailing_zeros() >= 29).then_some(bits >> 63 << 31 | bits >> 29 & 0x7fff_ffff)
    } else {
        (f64::from(wide as f32) == wide).then_some((wide as f32).to_bits().into())
    }
}

impl Parser<'_, '_> {
    /// Passes brackets, and checks that the globals, types and nodes inside exist.
    pub(super) fn checked_brackets(&mut self) -> Result<()> {
        let index = self.index;
        self.lexer.brackets(|lexer| {
            let token = lexer.token;
            match token.kind {
                Kind::Global => _ = index.global(lexer, token)?,
                Kind::Node => _ = index.node(lexer, token)?,
                Kind::Word if lexer.word() == b"blockaddress" => {
                    let mut inside = lexer.ahead();
                    inside.expect_sign(b'(')?;
                    inside.expect(Kind::Global, "a function")?;
                    inside.expect_sign(b',')?;
                    inside.expect(Kind::Local, "a label")?;
                    *lexer = inside;
                    if !lexer.at_sign(b')') {
                        return Err(lexer.expected("`)`"));
                    }
                }
                Kind::Local if !index.types.contains_key(&key(index.text, token)) => {
                    return Err(lexer.error(token, "expected a type or a constant, but {} is neither"));
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Passes a constant, and checks it and its elements against a type. Expressions are left to LLVM.
    pub(super) fn check_constant(&mut self, ty: Type) -> Result<()> {
        let fits = match (self.token.kind, self.spelling(self.token), ty.kind()) {
            (_, b"[", &TypeKind::Array { len, .. }) => return self.check_elements(ty, len, b']'),
            (_, b"<", &TypeKind::Vector { len, .. }) => return self.check_elements(ty, len.into(), b'>'),
            (_, b"{", TypeKind::Struct { fields, packed: false, .. }) => {
                return self.check_elements(ty, fields.len() as u64, b'}');
            }
            (_, b"<", TypeKind::Struct { fields, packed: true, .. }) if self.peek() == b'{' => {
                self.bump();
                return self.check_elements(ty, fields.len() as u64, b'}').and_then(|()| self.expect_sign(b'>'));
            }
            (Kind::Int, _, kind) => matches!(kind, TypeKind::Int(_)),
            (Kind::Float, _, kind) => matches!(kind, TypeKind::Float(_)),
            (Kind::Global, ..) | (_, b"null", _) => ty.is_ptr(),
            (_, b"true" | b"false", _) => ty == Type::bool(),
            (_, b"c", kind) => matches!(kind, TypeKind::Array { element, .. } if element.bits() == Some(8)),
            (_, b"splat", _) => ty.is_vector(),
            (_, b"none", kind) => *kind == TypeKind::Token,
            (_, spelling, _) => !matches!(spelling, b"[" | b"<" | b"{"),
        };
        if fits { self.skip_constant() } else { Err(self.expected(&format!("a value of type `{ty}`"))) }
    }

    fn check_elements(&mut self, whole: Type, len: u64, closer: u8) -> Result<()> {
        let opener = self.bump();
        let mut count = 0;
        self.list(closer, |parser| {
            let (first, ty) = (parser.token, parser.ty()?);
            if let Some(member) = whole.member(count).filter(|&member| member != ty) {
                return Err(parser.error(first, &format!("this element of `{whole}` must have type `{member}`")));
            }
            count += 1;
            if count <= len { parser.check_constant(ty) } else { parser.skip_constant() }
        })?;
        if count == len {
            Ok(())
        } else {
            Err(self.error(opener, &format!("`{whole}` has {len} elements, not {count}")))
        }
    }

    /// Passes a constant or inline assembly.
    pub(super) fn skip_constant(&mut self) -> Result<()> {
        match (self.token.kind, self.word()) {
            (Kind::Sign(b'[' | b'{' | b'<'), _) => return self.checked_brackets(),
            (Kind::Global, _) => _ = self.index.global(self, self.token)?,
            (Kind::Int | Kind::Float, _) | (_, [b'u' | b's', b'0', b'x', ..]) => {}
            (_, b"true" | b"false" | b"null" | b"undef" | b"poison" | b"zeroinitializer" | b"none") => {}
            (_, keyword) if starts_constant(keyword) => {
                self.bump();
                return self.skip_expression(keyword);
            }
            _ => return Err(self.expected("a value")),
        }
        self.bump();
        Ok(())
    }

    fn skip_expression(&mut self, keyword: &[u8]) -> Result<()> {
        while self.at(Kind::Word) {
            if !self.eat_word("inrange") {
                self.bump();
            } else {
                self.skip_brackets()?;
            }
        }
        match keyword {
            b"c" => _ = self.expect(Kind::String, "a string")?,
            b"asm" => {
                self.expect(Kind::String, "a string")?;
                self.expect_sign(b',')?;
                self.expect(Kind::String, "a string")?;
            }
            b"dso_local_equivalent" | b"no_cfi" => {
                let function = self.expect(Kind::Global, "a function")?;
                self.index.global(self, function)?;
            }
            _ if !self.at_sign(b'(') => return Err(self.expected("`(`")),
            b"blockaddress" => self.skip_brackets()?,
            _ => self.checked_brackets()?,
        }
        Ok(())
    }
}

impl Body<'_, '_> {
    /// Reads a constant of a known type.
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        let token = self.token;
        let spelling = self.spelling(token);
        if token.kind == Kind::Int && ty.bits().is_some() {
            self.bump();
            return Ok(self.func.int(ty, integer(spelling)));
        }
        let op = match (token.kind, spelling, ty.kind()) {
            (Kind::Global, _, &TypeKind::Ptr { space, .. }) => Op::new(Opcode::Global, self.global(token, space)?),
            (_, b"null" | b"zeroinitializer", TypeKind::Ptr { .. }) => Opcode::Null.into(),
            (_, b"undef", _) => Opcode::Undef.into(),
            (_, b"poison", _) => Opcode::Poison.into(),
            (_, b"true" | b"false", TypeKind::Int(1)) => self.number(Opcode::Int, (spelling == b"true").into()),
            (_, b"zeroinitializer", _) if ty.bits().is_some() => self.number(Opcode::Int, 0),
            (Kind::Word, [b'u' | b's', b'0', b'x', ..], _) if let Some(bits) = ty.bits() => {
                self.number(Opcode::Int, integer(spelling) & mask(bits))
            }
            (_, b"zeroinitializer", TypeKind::Float(FloatKind::Float | FloatKind::Double)) => {
                self.number(Opcode::Float, 0)
            }
            (Kind::Float, _, &TypeKind::Float(kind @ (FloatKind::Float | FloatKind::Double))) => {
                let bits = float(spelling, kind);
                let bits = bits.ok_or_else(|| self.error(token, &format!("a `{ty}` cannot hold {{}} exactly")))?;
                self.number(Opcode::Float, bits.into())
            }
            (_, b"ptrtoint", _) if let Some(number) = self.number_through_address(ty)? => return Ok(number),
            _ => return self.literal(ty),
        };
        self.bump();
        Ok(self.func.constant(op, ty))
    }

    fn number(&mut self, code: Opcode, bits: u128) -> Op {
        Op::new(code, self.func.pools.numbers.insert_full(bits).0)
    }

    /// The index of a global in the pools.
    pub(super) fn global(&mut self, token: Token, space: u32) -> Result<usize> {
        let Some(position) = self.index.global(self, token)? else {
            let name = spell("@", &key(self.text, token)).into();
            return Ok(self.func.pools.globals.insert_full(Declared::default().global(name, space)).0);
        };
        let Parser { index, cache, .. } = &mut self.parser;
        let declared = &index.globals[position].declared;
        let new = || Pooled { item: (*declared.spelling).into(), generation: 0, index: 0 };
        let cached = cache.globals[position].get_or_insert_with(new);
        if cached.generation != cache.generation {
            cached.generation = cache.generation;
            cached.index = self.func.pools.globals.insert_full(declared.global(cached.item, space)).0 as u32;
        }
        Ok(cached.index as usize)
    }

    fn literal(&mut self, ty: Type) -> Result<Value> {
        let before = self.lexer;
        self.check_constant(ty)?;
        let span = before.token.start..self.previous_end;
        let (mut undefined, mut traps) = (0, false);
        for token in Lexer::tokens(self.text, span.clone()).filter(|token| token.kind == Kind::Word) {
            undefined += usize::from(one_of!(UNDEFINED, self.spelling(token)));
            traps |= matches!(self.spelling(token), b"udiv" | b"sdiv" | b"urem" | b"srem");
        }
        let after = std::mem::replace(&mut self.lexer, before);
        let number = self.number_as_address()?;
        self.lexer = before;
        let address = self.address(ty, 0)?;
        self.lexer = after;
        // One offset that stays inside its object keeps all the promises that it can make.
        let inside = |(global, offset): (u32, i64)| {
            let size = self.func.pools.globals[global as usize].size;
            size.zip(u64::try_from(offset).ok()).is_some_and(|(size, offset)| offset <= size)
        };
        let defined = undefined == 0 || address.is_some_and(|(address, plain)| plain && inside(address));
        let text = normalize(self.text, span, &[]).text.into();
        Ok(self.add_literal(Literal { text, defined, traps, address: address.map(|found| found.0), number }, ty))
    }

    /// Reads `ptrtoint (ptr inttoptr (iN number to ptr) to ty)`, if that is what stands here.
    fn number_through_address(&mut self, ty: Type) -> Result<Option<Value>> {
        let before = self.lexer;
        self.check_constant(ty)?;
        let after = std::mem::replace(&mut self.lexer, before);
        self.bump();
        let pointer = if self.eat_sign(b'(') { self.ty()? } else { Type::void() };
        let is_plain = matches!(pointer.kind(), TypeKind::Ptr { space: 0, .. }) && ty.bits().is_some();
        let number = if is_plain { self.number_as_address()? } else { None };
        self.lexer = if number.is_some() { after } else { before };
        Ok(number.map(|number| self.func.int(ty, number & mask(self.func.target.pointer(pointer).bits.min(128)))))
    }

    /// The number in `inttoptr (iN number to …)`, if that is what stands here.
    fn number_as_address(&mut self) -> Result<Option<u128>> {
        if !self.eat_word("inttoptr") || !self.eat_sign(b'(') {
            return Ok(None);
        }
        let bits = self.ty()?.bits().filter(|_| self.at(Kind::Int));
        Ok(bits.map(|bits| integer(self.spelling(self.token)) & mask(bits)))
    }

    pub(super) fn add_literal(&mut self, literal: Literal, ty: Type) -> Value {
        let (index, _) = self.func.pools.literals.insert_full(literal);
        self.func.constant(Op::new(Opcode::Literal, index), ty)
    }

    /// The global and the offset that the constant here stands for, and whether no index is negative.
    fn address(&mut self, ty: Type, depth: u32) -> Result<Option<((u32, i64), bool)>> {
        let &TypeKind::Ptr { space, .. } = ty.kind() else { return Ok(None) };
        let first = self.bump();
        if first.kind == Kind::Global {
            return Ok(Some(((self.global(first, space)? as u32, 0), true)));
        }
        let is_offset = self.spelling(first) == b"getelementptr";
        while self.word() != b"inrange" && self.eat(Kind::Word) {}
        if depth == MAX_ADDRESS_DEPTH || !is_offset && self.spelling(first) != b"bitcast" || !self.eat_sign(b'(') {
            return Ok(None);
        }
        let source = self.ty()?;
        let base_type = if is_offset { self.expect_sign(b',').and_then(|()| self.ty())? } else { source };
        let Some(((global, base), mut plain)) = self.address(base_type, depth + 1)? else { return Ok(None) };
        if !is_offset {
            self.expect_word("to")?;
            self.ty()?;
            return self.expect_sign(b')').map(|()| Some(((global, base), plain)));
        }
        let mut args = SmallVec::<[Value; 4]>::from_slice(&[self.func.constant(Opcode::Null, base_type)]);
        while self.eat_sign(b',') {
            if self.word() == b"inrange" {
                return Ok(None);
            }
            let ty = self.ty()?;
            let Some(bits) = ty.bits().filter(|_| self.at(Kind::Int)) else { return Ok(None) };
            plain &= integer(self.spelling(self.token)) >> (bits - 1).min(31) == 0;
            args.push(self.constant(ty)?);
        }
        self.expect_sign(b')')?;
        let op = Op::new(Opcode::Gep, self.func.pools.types.insert_full(source).0);
        let offset =
            self.func.gep_offset(op, &args, |_, _| {}).and_then(|step| base.checked_add(step.try_into().ok()?));
        Ok(offset.map(|offset| ((global, offset), plain && offset >= base)))
    }
}
