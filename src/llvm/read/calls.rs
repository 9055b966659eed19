//! Calls, and the facts that their shapes carry.

use super::attributes::Parameter;
use super::body::Body;
use super::declarations::Header;
use super::instructions::Typed;
use super::opaque::{ALL_MEMORY, PINNED};
use super::types::FunctionType;
use super::{FunctionAttributes, intrinsics};
use crate::ir::{
    Attributes, Effects, Flags, Literal, Op, Opcode, Promises, Role, Shape, Traits, Type, TypeKind, Value,
};
use crate::llvm::Result;
use crate::llvm::lexer::{Kind, Lexer, Token};
use crate::llvm::spelling::{key, normalize};

/// What the text of a call says besides its arguments.
struct Site {
    /// `musttail `, `notail ` or nothing.
    marker: &'static str,
    result: (Type, Parameter),
    /// The function type, if it is spelled out.
    stated: Option<FunctionType>,
    callee: Token,
    attributes: FunctionAttributes,
    has_bundles: bool,
}

impl Body<'_, '_> {
    /// Reads a `call`, an `invoke` or a `callbr` after its first keyword.
    pub(super) fn call(&mut self, keyword: &[u8]) -> Result<Typed> {
        let (code, marker) = match keyword {
            b"invoke" => (Opcode::Invoke, ""),
            b"callbr" => (Opcode::OpaqueExit, ""),
            b"musttail" => (Opcode::Call, "musttail "),
            b"notail" => (Opcode::Call, "notail "),
            _ => (Opcode::Call, ""),
        };
        if keyword.ends_with(b"tail") {
            self.inst.flags.set(Flags::TAIL, marker.is_empty());
            self.expect_word("call")?;
        }
        while self.flag(code.flags()) {}
        let start = if code == Opcode::OpaqueExit { self.inst.start } else { self.token.start };
        let (site, callee) = self.call_site(marker)?;
        let ty = site.result.0;
        if code == Opcode::Call
            && let Some(code) = self.modelled_intrinsic(&site)
        {
            return Ok((code.into(), ty));
        }
        if code == Opcode::OpaqueExit {
            self.expect_word("to")?;
            self.label()?;
            self.labels()?;
        }

        let context = [marker.len() as u8, self.is_plain_block_access().into(), self.ends_with_alloca().into()];
        let op = self.shaped(code, start..self.previous_end, [&context, callee], |body, shape| {
            body.describe_call(&site, shape);
            if code == Opcode::OpaqueExit {
                shape.effects |= ALL_MEMORY | PINNED;
            }
        });
        if code == Opcode::Invoke {
            self.expect_word("to")?;
            self.label()?;
            self.expect_word("unwind")?;
            self.label()?;
        }
        Ok((op, ty))
    }
}

impl<'a> Body<'_, 'a> {
    /// Reads from the calling convention through the bundles. Also returns the text of a constant callee.
    fn call_site(&mut self, marker: &'static str) -> Result<(Site, &'a [u8])> {
        let result = self.parameter_attributes()?;
        let space = self.address_space()?;
        let ty = self.result_type()?;
        let stated = if self.at_sign(b'(') { Some(self.function_type(ty)?) } else { None };

        // The type of the callee follows from the arguments, so it is read after them.
        let at_callee = self.lexer;
        if !self.eat(Kind::Local) && !self.eat(Kind::Global) {
            self.skip_constant()?;
        }
        let callee = Token { end: self.previous_end, ..at_callee.token };
        self.push_operand(Value::from_u32(0), callee.start);
        self.arguments()?;
        let attributes = FunctionAttributes::default();
        let mut site = Site { marker, result: (ty, result), stated, callee, attributes, has_bundles: false };
        site.attributes.read(&mut self.parser.lexer, &self.parser.index.groups)?;
        site.has_bundles = self.bundles()?;
        if let Some(stated) = &site.stated {
            let mut passed = self.inst.arguments.iter().map(|argument| argument.0);
            if !stated.params.iter().all(|&ty| passed.next() == Some(ty)) || !stated.variadic && passed.len() > 0 {
                return Err(self.error(callee, &format!("the arguments do not match `{}`", stated.to_type())));
            }
        }

        let pointee = match &site.stated {
            _ if !self.index.target.typed_pointers => ty,
            Some(stated) => stated.to_type(),
            None => {
                let params = self.inst.arguments.iter().map(|argument| argument.0).collect();
                FunctionType { result: ty, params, variadic: false }.to_type()
            }
        };
        let space = space.unwrap_or(self.index.spaces.program);
        let pointer = self.pointer_to(pointee, space);
        self.inst.args[0] = self.callee(at_callee, pointer, space)?;
        Ok((site, if callee.kind == Kind::Local { &[] } else { self.spelling(callee) }))
    }

    fn callee(&mut self, at: Lexer<'a>, ty: Type, space: u32) -> Result<Value> {
        match at.token.kind {
            Kind::Local => self.use_value(at.token, ty),
            Kind::Global => {
                let op = Op::new(Opcode::Global, self.global(at.token, space)?);
                Ok(self.func.constant(op, ty))
            }
            _ => {
                let after = std::mem::replace(&mut self.lexer, at);
                let value = self.constant(ty);
                self.lexer = after;
                value
            }
        }
    }

    fn arguments(&mut self) -> Result<()> {
        self.inst.arguments.clear();
        self.expect_sign(b'(')?;
        let mut first = true;
        // `...` passes on the variable arguments of a caller.
        while self.next_item(b')', &mut first)? {
            if !self.eat(Kind::Dots) {
                let (ty, parameter) = (self.ty()?, self.parameter_attributes()?);
                self.argument(ty)?;
                self.inst.arguments.push((ty, parameter));
            }
        }
        Ok(())
    }

    /// Reads one operand, which may be metadata.
    #[inline]
    pub(super) fn argument(&mut self, ty: Type) -> Result<()> {
        let TypeKind::Other(name) = ty.kind() else { return self.operand(ty) };
        let start = self.token.start;
        match name.as_str() {
            "metadata" if !self.at_metadata() => {
                let wrapped = self.ty()?;
                let token = self.token;
                if token.kind != Kind::Local || self.resolve(token)?.is_some() {
                    return self.operand(wrapped);
                }
                // Unlike an operand, metadata may name a value before it is computed.
                self.value(wrapped).map(|_| self.freeze_if(true))?;
            }
            "metadata" => _ = self.skip_metadata()?,
            // Only a terminator can have a hole for a label.
            "label" => self.use_block().map(|_| self.freeze_if(true))?,
            _ => return self.operand(ty),
        }
        let text = normalize(self.text, start..self.previous_end, &[]).text.into();
        let value = self.add_literal(Literal { text, defined: true, traps: false, address: None, number: None }, ty);
        self.push_operand(value, start);
        Ok(())
    }

    fn bundles(&mut self) -> Result<bool> {
        if !self.eat_sign(b'[') {
            return Ok(false);
        }
        let mut first_bundle = true;
        while self.next_item(b']', &mut first_bundle)? {
            self.expect(Kind::String, "the tag of an operand bundle")?;
            self.expect_sign(b'(')?;
            let mut first = true;
            while self.next_item(b')', &mut first)? {
                let ty = self.ty()?;
                self.argument(ty)?;
            }
        }
        Ok(true)
    }

    /// Turns a call of `llvm.smin` and its kin into an operation.
    fn modelled_intrinsic(&mut self, site: &Site) -> Option<Opcode> {
        let name = self.spelling(site.callee).strip_prefix(b"@llvm.")?;
        let codes = [Opcode::SMin, Opcode::SMax, Opcode::UMin, Opcode::UMax, Opcode::Abs];
        let code = codes.into_iter().find(|code| code.name().as_bytes() == intrinsics::stem(name))?;
        let ty = site.result.0;
        let &[_, left, right] = &self.inst.args[..] else { return None };
        let plain = site.marker.is_empty() && !site.has_bundles && !site.attributes.restricts();
        let second = if code == Opcode::Abs { Type::bool() } else { ty };
        if !plain || ty.bits().is_none() || (self.func[left].ty, self.func[right].ty) != (ty, second) {
            return None;
        }
        self.inst.flags =
            if code == Opcode::Abs && self.func.as_int(right)? == 1 { Flags::NSW } else { Flags::empty() };
        self.inst.args = [left, right][..if code == Opcode::Abs { 1 } else { 2 }].into();
        Some(code)
    }

    /// Whether the arguments are those of an `llvm.memcpy` or its kin that is not volatile.
    fn is_plain_block_access(&self) -> bool {
        matches!(self.inst.args[..], [_, _, _, _, volatile] if self.func.as_int(volatile) == Some(0))
    }

    fn ends_with_alloca(&self) -> bool {
        self.inst.args.last().is_some_and(|&last| self.func.code(last) == Opcode::Alloca)
    }

    /// The header of the callee, if the call has its type.
    fn matching_header(&self, site: &Site) -> Option<&Header> {
        let name = (site.callee.kind == Kind::Global).then(|| key(self.text, site.callee))?;
        let header = self.index.globals.get(&name)?.declared.header.as_deref()?;
        let declared = header.params.iter().map(|param| param.0);
        let matches = match &site.stated {
            Some(stated) => stated.variadic == header.variadic && declared.eq(stated.params.iter().copied()),
            None => !header.variadic && declared.eq(self.inst.arguments.iter().map(|argument| argument.0)),
        };
        (matches && header.result.0 == site.result.0).then_some(header)
    }

    fn describe_call(&self, site: &Site, shape: &mut Shape) {
        shape.template.text.insert_str(0, site.marker);
        shape.template.holes.iter_mut().for_each(|(offset, _)| *offset += site.marker.len() as u32);

        let header = self.matching_header(site);
        let name = (site.callee.kind == Kind::Global).then(|| key(self.text, site.callee));
        let intrinsic = name.as_deref().and_then(|name| name.strip_prefix(b"llvm.")).map(intrinsics::stem);
        let known = intrinsic.and_then(intrinsics::lookup);
        let mut attributes = site.attributes.and(header.map(|header| header.attributes).unwrap_or_default());
        attributes = attributes.and(known.map(|known| known.attributes).unwrap_or_default());
        shape.effects = attributes.effects();
        shape.result = header.map_or(site.result.1, |header| site.result.1.and(&header.result.1)).attributes;
        shape.role =
            known.map_or(if intrinsic.is_some() { Role::Intrinsic } else { Role::Unknown }, |known| known.role);

        let count = self.inst.arguments.len();
        for (position, &(ty, mut parameter)) in self.inst.arguments.iter().enumerate() {
            if let Some((_, declared, _)) = header.and_then(|header| header.params.get(position)) {
                parameter = parameter.and(declared);
            }
            let operand = &mut shape.operands[position + 1];
            *operand = parameter.passed();
            operand.promises |= known.map_or(Promises::empty(), |known| known.promises(position));
            if matches!(ty.kind(), TypeKind::Token | TypeKind::Other(_)) {
                operand.promises |= Promises::FIXED;
            }
            if parameter.by_value.is_some() {
                shape.effects |= Effects::READS_ARGS;
            }
        }
        if self.func.code(self.inst.args[0]).is(Traits::CONSTANT) && site.callee.kind != Kind::Local {
            shape.operands[0].promises |= Promises::FIXED | Promises::CONSTANT;
        }
        if shape.operands.iter().chain([&shape.result]).any(|value| value.promises.contains(Promises::NOUNDEF)) {
            shape.effects |= Effects::TRAPS;
        }

        let fix = |operands: &mut [Attributes]| operands.iter_mut().for_each(|it| it.promises |= Promises::FIXED);
        match shape.role {
            Role::LifetimeStart | Role::LifetimeEnd if count > 0 => {
                fix(&mut shape.operands);
                let pointer = &mut shape.operands[count].promises;
                *pointer |= Promises::NOCAPTURE;
                pointer.set(Promises::ALLOCA, self.ends_with_alloca() && !site.has_bundles);
                shape.effects -= Effects::READS;
            }
            Role::MemoryBlock if !self.is_plain_block_access() => {
                fix(&mut shape.operands);
                (shape.role, shape.effects) = (Role::Intrinsic, shape.effects | ALL_MEMORY | Effects::DIVERGES);
            }
            Role::Assume if count == 1 => {}
            Role::Assume | Role::LifetimeStart | Role::LifetimeEnd => shape.role = Role::Intrinsic,
            _ => {}
        }
        if intrinsic.is_some() && known.is_none() {
            fix(&mut shape.operands);
            shape.effects |= if shape.effects.intersects(Effects::ORDERED) { PINNED } else { Effects::NO_MERGE };
        }
        let mut callee = Lexer::new(self.text, site.callee.start);
        if callee.eat_word("asm") {
            fix(&mut shape.operands);
            shape.effects |= Effects::NO_MERGE | Effects::TRAPS;
            if callee.word() == b"sideeffect" {
                shape.effects |= Effects::HIDDEN;
            }
        }
        if site.has_bundles {
            // An `llvm.assume` with bundles must keep the condition `true`.
            fix(&mut shape.operands[if shape.role == Role::Assume { 1 } else { count + 1 }..]);
            if shape.role != Role::Assume {
                shape.effects |= ALL_MEMORY | Effects::NO_MERGE;
            }
        }
        if intrinsic.is_some_and(|name| name.starts_with(b"experimental.deoptimize")) {
            // Two blocks that deoptimize in the same way may be one.
            shape.effects = (shape.effects | Effects::ENDS_BLOCK) - Effects::NO_MERGE;
        } else if site.marker == "musttail " {
            shape.effects |= Effects::ENDS_BLOCK | PINNED;
        }
        if *site.result.0.kind() == TypeKind::Token {
            shape.effects |= PINNED;
        }
    }
}
