//! The extraction problem.
