//! An equality-saturation optimizer for LLVM IR.

pub mod ir;

mod collections;
mod diagnostic;

pub use diagnostic::Diagnostic;
