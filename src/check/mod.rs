//! What programs mean, and the checks that are built on it.

mod concrete;
mod domain;
pub mod semantics;

pub use concrete::{Concrete, Word};
pub use domain::{Binary, Domain, FloatOp};
pub use semantics::{fold, fold_float};
