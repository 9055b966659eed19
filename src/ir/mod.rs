//! Functions in SSA form, as LLVM defines them.
//!
//! A [`Function`] stands alone: it carries its target, its types and the facts that it needs about
//! callees and globals. Parameters, constants and instructions are all [`Value`]s of one arena.
//! Phi inputs are keyed by [`Edge`], not by predecessor block.
//!
//! A [`Builder`] makes a function without text, and [`Function::view`] reads one in the same words.

mod builder;
mod cfg;
mod frequency;
mod function;
mod known;
mod layout;
mod metadata;
mod op;
mod shape;
mod similar;
mod target;
mod types;
mod verify;
mod view;

pub use builder::*;
pub use cfg::*;
pub use frequency::*;
pub use function::*;
pub use known::*;
pub use metadata::*;
pub use op::*;
pub use shape::*;
pub use target::*;
pub use types::*;
pub use verify::{VerifyError, verify};
pub use view::*;

/// An interned string. Its order depends on the order of interning, so never sort by it.
pub type Symbol = symbol_table::GlobalSymbol;
