//! Equality by induction over the turns of loops.

use crate::ir::{Opcode, Value};
use crate::place::{Marks, Scene};

/// A proof may assume this many pairs, and look at this many in all.
const MAX_ASSUMED: usize = 24;
const MAX_STEPS: usize = 96;

impl Scene<'_, '_> {
    /// Whether `new` always equals `old` and is poison no more often. If only flags are in the way,
    /// they go at the end of the round.
    pub(in crate::place) fn is_congruent(&mut self, old: Value, new: Value) -> bool {
        let func = self.func();
        let may_be_new = |&input: &Value| {
            func.resolve(input) == new || matches!(func.code(input), Opcode::Phi | Opcode::Poison | Opcode::Copy)
        };
        if func.code(old) == Opcode::Phi && func.code(new) != Opcode::Phi && !func[old].args.iter().all(may_be_new) {
            return false;
        }
        let Some(mut pairs) = self.bisimulate(old, new) else { return false };
        let func = self.func();
        pairs.retain(|&(old, new)| func[old].op == func[new].op && !func[old].flags.contains(func[new].flags));
        self.weakenings.extend(pairs.iter().map(|&(old, new)| (new, old)));
        pairs.is_empty()
    }

    /// The pairs whose equality shows that of `old` and `new`. Each may be assumed while it is being
    /// shown, for a cycle always passes a phi and so goes back to an earlier turn.
    fn bisimulate(&self, old: Value, new: Value) -> Option<Vec<(Value, Value)>> {
        let func = self.func();
        let (mut pairs, mut next, mut steps) = (vec![(old, new)], 0, 0);
        while let Some(&(old, new)) = pairs.get(next) {
            next += 1;
            let (a, b) = (&func[old], &func[new]);
            let is_alike = a.op == b.op && a.ty == b.ty && a.args.len() == b.args.len();
            let mut operands: Vec<(Value, Value)> = match a.op.code {
                _ if self.is(old, Marks::PRIVATE) || a.args.len() > MAX_STEPS && next > 1 => return None,
                Opcode::Phi if is_alike && a.block == b.block => {
                    a.args.iter().copied().zip(b.args.iter().copied()).collect()
                }
                // A phi equals what does not change in its block if all its inputs do.
                Opcode::Phi if self.is_above(new, a.block) => a.args.iter().map(|&input| (input, new)).collect(),
                _ if is_alike && func.is_pure(a.op) && a.attachments == b.attachments => {
                    a.args.iter().copied().zip(b.args.iter().copied()).collect()
                }
                _ => return None,
            };
            operands.iter_mut().for_each(|pair| *pair = (func.resolve(pair.0), func.resolve(pair.1)));
            if let [(a0, b0), (a1, b1)] = operands[..]
                && a.op.mirrored() == Some(a.op)
                && (a0 == b1 || a1 == b0)
            {
                operands = vec![(a0, b1), (a1, b0)];
            }
            for pair in operands.into_iter().filter(|pair| pair.0 != pair.1 && func.code(pair.0) != Opcode::Poison) {
                steps += 1;
                if !pairs.contains(&pair) {
                    pairs.push(pair);
                }
                if pairs.len() > MAX_ASSUMED || steps > MAX_STEPS + a.args.len() {
                    return None;
                }
            }
        }
        Some(pairs)
    }
}
