//! Two versions of a function as a diff, in which each changed line names the steps behind it.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

use super::{Item, Names, Step};
use crate::collections::{HashMap, HashSet};
use crate::ir::{Block, Function, Location, Opcode, Traits, Value};
use crate::llvm::instruction_texts;

/// This many unchanged lines stand on either side of a change.
const CONTEXT: usize = 3;
/// The numbers of steps are lined up, but no further right than this.
const MAX_COLUMN: usize = 80;
/// A line names this many steps.
const MAX_MARKS: usize = 6;

/// Positions in the list of steps.
type Steps = BTreeSet<usize>;

pub struct Diff {
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    pub text: String,
    /// The steps behind its lines.
    pub steps: Steps,
}

/// One version of the function.
struct Listing {
    func: Function,
    lines: Vec<String>,
    /// The block of each line, and its instruction unless it is the label.
    owners: Vec<(Block, Option<Value>)>,
}

impl Listing {
    fn new(mut func: Function, names: &mut Names) -> Listing {
        names.apply(&mut func);
        func.values.values_mut().for_each(|data| data.location = Location::None);
        let (mut lines, mut owners, mut texts) = (Vec::new(), Vec::new(), instruction_texts(&func).into_iter());
        for &block in &func.layout {
            lines.push(format!("{}:", &names.block(&func, block)[1..]));
            owners.push((block, None));
            for (&inst, text) in func[block].insts.iter().zip(&mut texts) {
                lines.extend(text.lines().map(str::to_owned));
                owners.resize(lines.len(), (block, Some(inst)));
            }
        }
        Listing { func, lines, owners }
    }
}

/// Finds the steps behind a line.
struct Causes<'c> {
    by_item: HashMap<Item, Steps>,
    input: &'c Function,
    /// The instructions of the result.
    kept: HashSet<Value>,
    /// For an instruction that is gone, the steps behind the instructions that used it.
    of_users: HashMap<Value, Steps>,
}

impl<'c> Causes<'c> {
    fn new(input: &'c Function, result: &Function, steps: &[Step]) -> Causes<'c> {
        let mut by_item: HashMap<Item, Steps> = HashMap::default();
        for (index, step) in steps.iter().enumerate() {
            for item in step.items.iter().copied().chain(step.made.iter().map(|&value| Item::Value(value))) {
                by_item.entry(item).or_default().insert(index);
            }
        }
        // A block that is gone, and that no step names, has gone with the edges into it.
        let stays: HashSet<Block> = result.layout.iter().copied().collect();
        for &block in input.layout.iter().filter(|&block| !stays.contains(block)) {
            let preds = input[block].preds.iter().map(|&edge| Item::Block(input[edge].from));
            let steps =
                [Item::Block(block), Item::Phis(block)].into_iter().chain(preds).find_map(|it| by_item.get(&it));
            by_item.extend(steps.cloned().map(|steps| (Item::Block(block), steps)));
        }
        let mut causes = Causes { by_item, input, kept: result.instructions().collect(), of_users: HashMap::default() };
        for inst in input.instructions().collect::<Vec<_>>().into_iter().rev() {
            let steps: Vec<usize> =
                causes.of(input, input[inst].block, Some(inst)).into_iter().take(MAX_MARKS).collect();
            let gone = input[inst].args.iter().filter(|&arg| !causes.kept.contains(arg));
            gone.for_each(|&arg| causes.of_users.entry(arg).or_default().extend(&steps));
        }
        causes
    }

    fn named(&self, items: impl IntoIterator<Item = Item>) -> Option<Steps> {
        let steps: Steps = items.into_iter().filter_map(|item| self.by_item.get(&item)).flatten().copied().collect();
        (!steps.is_empty()).then_some(steps)
    }

    /// The steps that name an instruction; failing those, the ones that name what is nearest to it.
    fn of(&self, func: &Function, block: Block, inst: Option<Value>) -> Steps {
        let of_block = || self.named([Item::Block(block)]);
        let Some(inst) = inst else {
            return of_block().or_else(|| self.named([Item::Phis(block)])).unwrap_or_default();
        };
        let code = func.code(inst);
        // Values keep their numbers, so this is the same instruction, with the operands that it had.
        let old = self.input.values.get(inst).unwrap_or(&func[inst]);
        let exits = [Item::Exit(block), Item::Exit(old.block)].into_iter().filter(|_| code.is(Traits::TERMINATOR));
        let phis =
            old.args.iter().filter(|&&arg| self.input.values.get(arg).is_some_and(|it| it.op.code == Opcode::Phi));
        self.named(exits.chain([Item::Value(inst)]))
            .or_else(|| self.named((code == Opcode::Phi).then_some(Item::Phis(block))))
            .or_else(|| self.named(old.args.iter().map(|&arg| Item::Value(arg))))
            .or_else(|| self.of_users.get(&inst).filter(|steps| !steps.is_empty()).cloned())
            .or_else(|| self.named([Item::Block(old.block)]))
            .or_else(|| self.named(phis.map(|&phi| Item::Phis(self.input[phi].block))))
            .or_else(of_block)
            .unwrap_or_default()
    }
}

impl Diff {
    pub fn new(input: Function, result: Function, names: &mut Names, steps: &[Step]) -> Diff {
        let (old, new) = (Listing::new(input, names), Listing::new(result, names));
        let causes = Causes::new(&old.func, &new.func, steps);
        let groups = group_diff_ops(capture_diff_slices(Algorithm::Patience, &old.lines, &new.lines), CONTEXT);
        let hunk = |group: &Vec<similar::DiffOp>| {
            let block = old.owners[group[0].old_range().start].0;
            let mut hunk = Hunk { text: format!("@@ {} @@\n", names.block(&old.func, block)), steps: Steps::new() };
            let changes: Vec<_> = group.iter().flat_map(|op| op.iter_changes(&old.lines, &new.lines)).collect();
            let widths = changes.iter().filter(|it| it.tag() != ChangeTag::Equal).map(|it| it.value_ref().len());
            let column = widths.filter(|&width| width <= MAX_COLUMN).max().unwrap_or(0);
            let mut last = None;
            for change in &changes {
                let (tag, line) = (change.tag(), change.value_ref());
                let (side, index) = change.old_index().map_or((&new, change.new_index().unwrap_or(0)), |it| (&old, it));
                let (block, inst) = side.owners[index];
                let is_news = tag != ChangeTag::Equal && last.replace((tag, block, inst)) != Some((tag, block, inst));
                let steps = if is_news { causes.of(&side.func, block, inst) } else { Steps::new() };
                let mut marks: Vec<String> =
                    steps.iter().take(MAX_MARKS).map(|index| (index + 1).to_string()).collect();
                marks.extend((steps.len() > MAX_MARKS).then(|| "…".to_owned()));
                _ = match marks.is_empty() {
                    true if is_news && inst.is_some_and(|inst| !causes.kept.contains(&inst)) => {
                        writeln!(hunk.text, "{tag}{line:column$}  ; unused")
                    }
                    true => writeln!(hunk.text, "{tag}{line}"),
                    false => writeln!(hunk.text, "{tag}{line:column$}  ; [{}]", marks.join(", ")),
                };
                hunk.steps.extend(steps);
            }
            hunk
        };
        Diff { hunks: groups.iter().map(hunk).collect() }
    }
}
