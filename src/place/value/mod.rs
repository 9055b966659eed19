//! New values: from the results of place rules, and from the nodes of the e-graph.

pub(super) mod carry;
mod fold;
mod make;
mod motion;
pub(super) mod pin;
mod plan;
mod poison;
