//! Types.

use std::fmt::Write;

use super::Parser;
use crate::ir::{FloatKind, MAX_INT_BITS, Symbol, Type, TypeKind};
use crate::llvm::lexer::{Kind, Lexer, Token, decimal};
use crate::llvm::spelling::{key, normalize, spell};
use crate::llvm::{MAX_TYPE_DEPTH, Result};

/// Abbreviations of abbreviations could otherwise double a spelling at each step.
const MAX_ABBREVIATED_BYTES: usize = 4096;

/// Where in a type the parser is.
#[derive(Default)]
pub(super) struct Nesting {
    depth: u32,
    deepest: u32,
    /// The named types whose definitions are being read.
    resolving: Vec<usize>,
    /// Whether this is the pointee of a typed pointer in such a definition. Only its spelling
    /// counts, which lets a structure point to itself.
    in_pointee: bool,
}

/// What a function takes and returns.
pub(super) struct FunctionType {
    pub result: Type,
    pub params: Vec<Type>,
    pub variadic: bool,
}

impl FunctionType {
    pub fn to_type(&self) -> Type {
        let mut text = format!("{} (", self.result);
        for (position, param) in self.params.iter().enumerate() {
            let _ = write!(text, "{}{param}", if position == 0 { "" } else { ", " });
        }
        text += match (self.variadic, self.params.is_empty()) {
            (false, _) => ")",
            (true, true) => "...)",
            (true, false) => ", ...)",
        };
        Type::new(TypeKind::Other(text.into()))
    }
}

/// Whether what comes next makes a typed pointer of the type before it.
fn pointer_follows(lexer: &Lexer) -> bool {
    if !lexer.at_sign(b'(') && lexer.word() != b"addrspace" {
        return lexer.at_sign(b'*');
    }
    let mut lexer = *lexer;
    while lexer.eat_word("addrspace") || lexer.at_sign(b'(') {
        if lexer.skip_brackets().is_err() {
            return false;
        }
    }
    lexer.at_sign(b'*')
}

impl Parser<'_, '_> {
    pub(super) fn intern(&mut self, kind: TypeKind) -> Type {
        *self.cache.types.entry(kind).or_insert_with_key(|kind| Type::new(kind.clone()))
    }

    /// The pointer to a type, in the module's dialect.
    pub(super) fn pointer_to(&mut self, pointee: Type, space: u32) -> Type {
        if self.index.target.typed_pointers {
            let new = || Type::new(TypeKind::Ptr { space, pointee: Some(pointee.as_str().into()) });
            *self.cache.typed_pointers.entry((pointee, space)).or_insert_with(new)
        } else if space == 0 {
            Type::ptr()
        } else {
            self.intern(TypeKind::Ptr { space, pointee: None })
        }
    }

    /// `lane`, or a vector of it as long as `like` if that is a vector.
    pub(super) fn shaped_like(&mut self, lane: Type, like: Type) -> Type {
        match *like.kind() {
            TypeKind::Vector { len, scalable, .. } => self.intern(TypeKind::Vector { element: lane, len, scalable }),
            _ => lane,
        }
    }

    /// Reads `addrspace(N)`, if it stands here.
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.expect_sign(b'(')?;
        let named = match self.spelling(self.token) {
            b"\"A\"" => Some(self.index.spaces.stack),
            b"\"P\"" => Some(self.index.spaces.program),
            b"\"G\"" => Some(self.index.target.globals_space),
            _ => None,
        };
        let space = match named {
            Some(space) if self.eat(Kind::String) => space,
            _ => self.unsigned()?,
        };
        self.expect_sign(b')').map(|()| Some(space))
    }

    /// Reads a type that a value can have.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let first = self.token;
        let ty = self.result_type()?;
        if ty.is_void() { Err(self.error(first, "only the result of a function can be `void`")) } else { Ok(ty) }
    }

    /// Reads any type, but leaves the parameters of a function type unless it is a pointee.
    #[inline]
    pub(super) fn result_type(&mut self) -> Result<Type> {
        let common = match self.word() {
            b"ptr" if self.peek() != b'a' => Some(Type::ptr()),
            [b'i', digits @ ..] => decimal(digits).filter(|bits| (1..=MAX_INT_BITS).contains(bits)).map(Type::int),
            _ => None,
        };
        let Some(ty) = common else { return self.nested_type() };
        self.bump();
        if matches!(self.token.kind, Kind::Sign(b'*' | b'(') | Kind::Word) { self.pointers_to(ty, 1) } else { Ok(ty) }
    }

    /// Reads any type.
    pub(super) fn any_type(&mut self) -> Result<Type> {
        let ty = self.result_type()?;
        if self.at_sign(b'(') { Ok(self.function_type(ty)?.to_type()) } else { Ok(ty) }
    }

    fn nested_type(&mut self) -> Result<Type> {
        let was_in_pointee = self.nesting.in_pointee;
        if !self.nesting.resolving.is_empty() && !was_in_pointee {
            let mut after = self.lexer;
            let passed = after.eat(Kind::Local) || after.at(Kind::Word) || after.skip_brackets().is_ok();
            self.nesting.in_pointee = passed && pointer_follows(&after);
        }
        let (ty, height) = self.measured(|parser| parser.deeper(Parser::base_type))?;
        self.nesting.in_pointee = was_in_pointee;
        self.pointers_to(ty, height)
    }

    /// Also returns how deeply what is read nests.
    fn measured<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, u32)> {
        let outer = std::mem::replace(&mut self.nesting.deepest, self.nesting.depth);
        let result = read(self)?;
        let height = self.nesting.deepest - self.nesting.depth;
        self.nesting.deepest = self.nesting.deepest.max(outer);
        Ok((result, height))
    }

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(self.token, 1)?;
        self.nesting.depth += 1;
        let result = read(self);
        self.nesting.depth -= 1;
        result
    }

    fn reach(&mut self, token: Token, levels: u32) -> Result<()> {
        self.nesting.deepest = self.nesting.deepest.max(self.nesting.depth + levels);
        if self.nesting.depth + levels > MAX_TYPE_DEPTH {
            return Err(self.error(token, &format!("types may nest at most {MAX_TYPE_DEPTH} deep")));
        }
        Ok(())
    }

    fn pointers_to(&mut self, mut ty: Type, mut levels: u32) -> Result<Type> {
        while pointer_follows(self) {
            levels += 1;
            self.reach(self.token, levels)?;
            if self.at_sign(b'(') {
                let was_in_pointee = self.nesting.in_pointee;
                self.nesting.in_pointee = !self.nesting.resolving.is_empty();
                ty = self.deeper(|parser| parser.function_type(ty))?.to_type();
                self.nesting.in_pointee = was_in_pointee;
            } else if ty.is_void() {
                return Err(self
                    .error(self.token, "there are no pointers to `void`")
                    .with_help("write `ptr` or `i8*`"));
            } else {
                let space = self.address_space()?.unwrap_or(0);
                self.expect_sign(b'*')?;
                ty = self.pointer_to(ty, space);
            }
        }
        Ok(ty)
    }

    /// Reads the parameters of a function type.
    pub(super) fn function_type(&mut self, result: Type) -> Result<FunctionType> {
        let mut function = FunctionType { result, params: Vec::new(), variadic: false };
        self.expect_sign(b'(')?;
        self.list(b')', |parser| {
            function.variadic = parser.eat(Kind::Dots);
            if !function.variadic {
                function.params.push(parser.ty()?);
            }
            Ok(())
        })?;
        Ok(function)
    }

    fn base_type(&mut self) -> Result<Type> {
        let before = self.lexer;
        let first = self.bump();
        let kind = match (first.kind, self.spelling(first)) {
            (Kind::Local, _) => return self.named_type(first),
            (_, b"void") => return Ok(Type::void()),
            (_, b"ptr") => TypeKind::Ptr { space: self.address_space()?.unwrap_or(0), pointee: None },
            (_, b"float") => TypeKind::Float(FloatKind::Float),
            (_, b"double") => TypeKind::Float(FloatKind::Double),
            (_, b"half") => TypeKind::Float(FloatKind::Half),
            (_, b"bfloat") => TypeKind::Float(FloatKind::BFloat),
            (_, b"x86_fp80") => TypeKind::Float(FloatKind::X86Fp80),
            (_, b"fp128") => TypeKind::Float(FloatKind::Fp128),
            (_, b"ppc_fp128") => TypeKind::Float(FloatKind::PpcFp128),
            (_, b"token") => TypeKind::Token,
            (_, word @ (b"label" | b"metadata" | b"x86_mmx" | b"x86_amx")) => TypeKind::Other(self.symbol(word.into())),
            (_, b"target") => {
                self.checked_brackets()?;
                TypeKind::Other(normalize(self.text, first.start..self.previous_end, &[]).text.into())
            }
            (Kind::Word, [b'i', digits @ ..]) if decimal::<u64>(digits).is_some() => {
                let bits = decimal(digits).filter(|bits| (1..=1 << 23).contains(bits));
                TypeKind::Int(bits.ok_or_else(|| self.error(first, "an integer has from 1 to 8388608 bits"))?)
            }
            (_, b"{") => TypeKind::Struct { name: None, fields: self.fields()?, packed: false },
            (_, b"<") if self.eat_sign(b'{') => {
                let fields = self.fields()?;
                self.expect_sign(b'>')?;
                TypeKind::Struct { name: None, fields, packed: true }
            }
            (_, b"<") => self.vector(first)?,
            (_, b"[") => {
                let len = self.unsigned()?;
                self.expect_word("x")?;
                let element = self.ty()?;
                self.expect_sign(b']')?;
                TypeKind::Array { element, len }
            }
            _ => return Err(before.expected("a type")),
        };
        Ok(self.intern(kind))
    }

    fn fields(&mut self) -> Result<Box<[Type]>> {
        let mut fields = Vec::new();
        self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
        Ok(fields.into())
    }

    fn vector(&mut self, first: Token) -> Result<TypeKind> {
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect_sign(b'>')?;
        if len == 0
            || matches!(element.kind(), TypeKind::Vector { .. } | TypeKind::Array { .. } | TypeKind::Struct { .. })
        {
            let whole = Token { end: self.previous_end, ..first };
            return Err(self.error(whole, "a vector has at least one lane, of integers, floats or pointers"));
        }
        Ok(TypeKind::Vector { element, len, scalable })
    }

    pub(super) fn named_type(&mut self, token: Token) -> Result<Type> {
        let index = self.index;
        let found = index.types.get_full(&key(index.text, token));
        let (position, name, entry) = found.ok_or_else(|| self.error(token, "the type {} is not defined"))?;
        let name = || Symbol::from(spell("%", name));
        let is_struct = || {
            let body = Lexer::new(index.text, entry.body.start);
            body.at_sign(b'{') || body.at_sign(b'<') && body.peek() == b'{'
        };
        if self.nesting.in_pointee && is_struct() {
            return Ok(self.intern(TypeKind::Other(name())));
        } else if let Some(&(ty, height)) = entry.resolved.get() {
            return self.reach(token, height).map(|()| ty);
        } else if self.nesting.resolving.contains(&position) {
            return Err(self.error(token, "the type {} contains itself"));
        }

        let resume = (self.lexer, std::mem::take(&mut self.nesting.in_pointee));
        self.seek(entry.body.start);
        self.nesting.resolving.push(position);
        let resolved =
            self.measured(|parser| {
                if parser.eat_word("opaque") {
                    return Ok(parser.intern(TypeKind::Other(name())));
                }
                // A definition that is no structure only abbreviates a type.
                let ty = if is_struct() { parser.base_type()? } else { parser.any_type()? };
                match ty.kind() {
                    TypeKind::Struct { fields, packed, .. } if is_struct() => {
                        Ok(Type::new(TypeKind::Struct { name: Some(name()), fields: fields.clone(), packed: *packed }))
                    }
                    _ if ty.as_str().len() <= MAX_ABBREVIATED_BYTES => Ok(ty),
                    _ => Err(parser
                        .error(token, &format!("{{}} stands for more than {MAX_ABBREVIATED_BYTES} bytes of text"))),
                }
            })?;
        self.expect_end(entry.body.end)?;
        self.nesting.resolving.pop();
        (self.lexer, self.nesting.in_pointee) = resume;
        Ok(entry.resolved.get_or_init(|| resolved).0)
    }
}
