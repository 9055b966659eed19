//! The bytes of small constant globals.

use super::Parser;
use super::constants::integer;
use crate::ir::{Byte, Type, TypeKind};
use crate::llvm::Result;
use crate::llvm::lexer::Kind;
use crate::llvm::spelling::unescape;

/// The contents of a larger global are not kept.
pub(super) const MAX_CONTENTS: u64 = 256;

impl Parser<'_, '_> {
    /// Reads a constant that has been checked into the start of `bytes`. What is no plain number stays as it is.
    pub(super) fn contents(&mut self, ty: Type, bytes: &mut [Byte]) -> Result<()> {
        let (target, spelling) = (&self.index.target, self.spelling(self.token));
        let size = target.store_size(ty).map_or(0, |size| bytes.len().min(size as usize));
        let bytes = &mut bytes[..size];
        match (self.token.kind, spelling, ty.kind()) {
            (_, b"<", TypeKind::Struct { .. }) => {
                self.bump();
                return self.members(ty, b'}', bytes).and_then(|()| self.expect_sign(b'>'));
            }
            (_, b"{", TypeKind::Struct { .. }) => return self.members(ty, b'}', bytes),
            (_, b"[", TypeKind::Array { .. }) => return self.members(ty, b']', bytes),
            (_, b"undef" | b"poison", _) => bytes.fill(Byte::Undefined),
            (_, b"zeroinitializer", _) | (_, b"null", TypeKind::Ptr { space: 0, .. }) => bytes.fill(Byte::Number(0)),
            (_, b"c", _) => {
                let string = self.spelling(self.ahead().token);
                let content = string.get(1..string.len().saturating_sub(1)).unwrap_or_default();
                bytes.iter_mut().zip(unescape(content).iter()).for_each(|(byte, &it)| *byte = Byte::Number(it));
            }
            (Kind::Int, ..) if ty.bits() == Some(8 * size as u32) => {
                let number = integer(spelling).to_le_bytes();
                bytes.iter_mut().zip(number).for_each(|(byte, it)| *byte = Byte::Number(it));
                if target.big_endian {
                    bytes.reverse();
                }
            }
            _ => {}
        }
        self.skip_constant()
    }

    fn members(&mut self, whole: Type, closer: u8, bytes: &mut [Byte]) -> Result<()> {
        self.bump();
        let mut index = 0;
        self.list(closer, |parser| {
            let (ty, target) = (parser.ty()?, &parser.index.target);
            let offset = match whole.kind() {
                TypeKind::Array { .. } => target.size_of(ty).map(|size| size * index),
                _ => target.field_offset(whole, index),
            };
            index += 1;
            parser.contents(ty, offset.and_then(|offset| bytes.get_mut(offset as usize..)).unwrap_or_default())
        })
    }
}
