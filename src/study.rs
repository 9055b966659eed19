//! All that there is to show of one function's optimization.

use phisat_extract::Problem;

use crate::choose::Album;
use crate::ir::{self, Function};
use crate::llvm::InputNames;
use crate::trail::Trail;
use crate::{Error, Optimizer, Report};

/// A function before and after, and the e-graphs in between, spelled out in the input's own names.
///
/// Unlike in a finished text, numbered values keep their numbers, and new ones continue after the last.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct Study {
    /// How it went.
    #[cfg_attr(feature = "json", serde(skip))]
    pub report: Report,
    /// The choice that the first round posed, for other extractors to try.
    #[cfg_attr(feature = "json", serde(skip))]
    pub problem: Option<Problem>,
    /// The input.
    pub before: Listing,
    /// The result, if it differs.
    pub after: Option<Listing>,
    /// The e-graph of the first round, and of each later one that had a choice to make.
    pub rounds: Vec<RoundGraph>,
}

/// The text of a function, without its debug records.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct Listing {
    /// From `define` up to the opening brace.
    pub header: String,
    /// Its blocks, the entry first.
    pub blocks: Vec<ListedBlock>,
    /// The definitions of its new constant arrays.
    pub tables: Vec<String>,
}

/// A block of a [`Listing`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct ListedBlock {
    /// Its number, which is the same before and after.
    pub id: u32,
    /// Its label, without a `%`.
    pub name: String,
    /// The number and the text of each instruction. One that stays keeps its number.
    pub lines: Vec<(u32, String)>,
    /// The number of each block that it leads to, with what leads there, such as `T` or a switch's case.
    pub exits: Vec<(u32, String)>,
}

/// The e-graph of one round, with what the extractor took from it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct RoundGraph {
    /// Its number, from 1.
    pub round: u32,
    /// Whether `classes` is all of it. Of a large function it has those with a choice, and what their nodes need.
    pub is_whole: bool,
    /// How many alternatives the rules offered.
    pub offered: usize,
    /// How many of them the extractor took.
    pub taken: usize,
    /// Its classes.
    pub classes: Vec<GraphClass>,
}

/// Something that the function needs, with the ways to supply it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct GraphClass {
    /// What it stands for, such as `%sum`, `end of %loop` or `%a → %b`.
    pub title: String,
    /// Whether it is a block, an edge or a terminator, and no value.
    pub is_control: bool,
    /// Whether it is there only because another class needs it, so that its own needs are left out.
    pub is_context: bool,
    /// Its nodes.
    pub nodes: Vec<GraphNode>,
}

/// One way to supply a [`GraphClass`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct GraphNode {
    /// What it does, in short.
    pub text: String,
    /// The rule that found it, if it is an alternative.
    pub rule: Option<String>,
    /// Its own cost, in the cost model's unit. A term that is equal but was not offered at this place has none.
    pub cost: Option<f64>,
    /// Whether it is part of the extracted program.
    pub is_extracted: bool,
    /// The classes that it needs, by their positions in [`RoundGraph::classes`], each with whether the extracted
    /// program has that need. An extracted phi does not need its input on an edge that is gone.
    pub children: Vec<(usize, bool)>,
}

impl Optimizer {
    /// Optimizes a function as [`Optimizer::optimize`] does, and keeps what `phisat report` shows.
    pub fn study(&self, func: &Function) -> Result<Study, Error> {
        ir::verify(func).map_err(Error::InvalidInput)?;
        let trail = Trail { album: Some(Album::new(InputNames::new(func)).into()), ..Trail::default() };
        let (better, report) = self.improve_with(func.clone(), None, Some(&trail))?;
        let Album { names, problem, rounds, .. } = trail.album.expect("it was put there above").into_inner();
        let after = better.map(|better| names.listing(&better));
        Ok(Study { report, problem, before: names.listing(func), after, rounds })
    }
}
