//! An equality-saturation optimizer for LLVM IR.

pub mod check;
pub mod ir;

mod collections;
mod diagnostic;

pub use diagnostic::Diagnostic;
