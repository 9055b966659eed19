//! An equality-saturation optimizer for LLVM IR.

pub mod check;
pub mod ir;
pub mod llvm;

mod collections;
mod diagnostic;

pub use diagnostic::Diagnostic;
