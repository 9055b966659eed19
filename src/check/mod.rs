//! What programs mean, and the checks that are built on it.
//!
//! [`semantics`] defines the pure operations over any [`Domain`]: [`Concrete`] numbers for the constant folder, and
//! [`term::Symbolic`] formulas, which a [`Solver`] decides. [`validate`] runs whole functions on formulas.

mod concrete;
mod domain;
mod exec;
mod program;
pub mod prove;
mod refine;
mod report;
pub mod semantics;
mod smt;
pub mod term;
mod text;
mod validate;
mod world;

pub use concrete::{Concrete, Word};
pub use domain::{Binary, Domain, FloatOp};
pub use semantics::{fold, fold_float};
pub use smt::{Answer, Model, Solver};
pub use text::Context;
pub use validate::{ValidateOptions, Verdict, validate};
