//! Calls that differ only in attributes which promise something, and so may be left out.

use std::ops::Range;
use std::sync::Arc;

use super::{Attributes, Effects, Function, Op, Opcode, Promises, Shape, Template};

const DROPPABLE: [&str; 22] = [
    "noundef",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
    "align",
    "range",
    "nofpclass",
    "noalias",
    "nocapture",
    "captures",
    "readonly",
    "readnone",
    "writeonly",
    "memory",
    "nounwind",
    "willreturn",
    "nofree",
    "nosync",
    "nocallback",
    "norecurse",
    "cold",
    "writable",
];
/// With one of these, an alignment is part of the calling convention.
const BY_MEMORY: [&str; 4] = ["byval", "byref", "inalloca", "preallocated"];

/// Where the droppable attributes of a call stand, each with a space beside it.
fn droppable(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::<Range<usize>>::new(), 0);
    if text.contains('"') || BY_MEMORY.iter().any(|word| text.contains(word)) {
        return found;
    }
    let word_end = |start: usize| text[start..].find([' ', '(', ')', ',']).map_or(text.len(), |length| start + length);
    while start < text.len() {
        let mut end = word_end(start);
        let word = &text[start..end];
        if DROPPABLE.contains(&word) {
            match text.as_bytes().get(end) {
                Some(b'(') => end = text[end..].find(')').map_or(text.len(), |length| end + length + 1),
                Some(b' ') if word == "align" => end = word_end(end + 1),
                _ => {}
            }
            let is_first = start == 0 || found.last().is_some_and(|last| last.end == start);
            found.push(if is_first { start..(end + 1).min(text.len()) } else { start - 1..end });
        }
        start = end + 1;
    }
    found
}

/// A template less some stretches of its text.
fn without(template: &Template, cuts: &[Range<usize>]) -> Template {
    let cut_before = |offset: usize| cuts.iter().filter(|cut| cut.end <= offset).map(Range::len).sum::<usize>();
    let kept = template.text.char_indices().filter(|(offset, _)| !cuts.iter().any(|cut| cut.contains(offset)));
    let holes = template.holes.iter().map(|&(offset, hole)| (offset - cut_before(offset as usize) as u32, hole));
    Template { text: kept.map(|(_, c)| c).collect(), holes: holes.collect() }
}

/// Each droppable attribute with its position in the text that is left without any.
fn placed(text: &str) -> Vec<(usize, &str, Range<usize>)> {
    let mut cut = 0;
    let place = |range: Range<usize>| {
        cut += range.len();
        (range.end - cut, text[range.clone()].trim(), range)
    };
    droppable(text).into_iter().map(place).collect()
}

impl Attributes {
    /// What holds of a value that has either set of attributes.
    fn either(self, other: Attributes) -> Attributes {
        let cautions = Promises::MAY_POISON | Promises::FIXED;
        Attributes {
            promises: self.promises & other.promises | (self.promises | other.promises) & cautions,
            dereferenceable: self.dereferenceable.min(other.dereferenceable),
            align_log2: self.align_log2.min(other.align_log2),
            range: self.range.filter(|_| self.range == other.range),
        }
    }
}

impl Function {
    /// Whether two instructions do the same to the same operands, whatever is promised about them.
    pub(crate) fn is_similar(&self, a: super::Value, b: super::Value) -> bool {
        let (first, second) = (&self[a], &self[b]);
        let bare = |op| self.shape(op).map(|shape| without(&shape.template, &droppable(&shape.template.text)));
        first.op == second.op
            || (first.op.code, second.op.code) == (Opcode::Call, Opcode::Call)
                && first.args[0] == second.args[0]
                && !(self.effects(first.op) | self.effects(second.op)).intersects(Effects::IMMOVABLE)
                && bare(first.op) == bare(second.op)
    }

    /// The call that promises only what two similar ones both do.
    pub(crate) fn common_call(&mut self, a: Op, b: Op) -> Op {
        let (Some(first), Some(second), true) = (self.shape(a), self.shape(b), a != b) else { return a };
        let theirs = placed(&second.template.text);
        let is_shared =
            |ours: &(usize, &str, Range<usize>)| theirs.iter().any(|other| (other.0, other.1) == (ours.0, ours.1));
        let cuts: Vec<_> =
            placed(&first.template.text).into_iter().filter(|ours| !is_shared(ours)).map(|ours| ours.2).collect();
        let common = Shape {
            template: without(&first.template, &cuts),
            effects: (first.effects | second.effects) - (Effects::NO_RETURN - (first.effects & second.effects)),
            result: first.result.either(second.result),
            operands: first.operands.iter().zip(&second.operands).map(|(a, &b)| a.either(b)).collect(),
            ..first.clone()
        };
        Op::new(a.code, self.pools.shapes.insert_full(Arc::new(common)).0)
    }
}
