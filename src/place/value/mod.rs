//! New values: from the results of place rules, and from the nodes of the e-graph.

mod make;
mod motion;
mod plan;
mod poison;
