//! Phis and terminators.

use super::{BuildError, Builder, Caller};
use crate::collections::{HashMap, HashSet};
use crate::ir::{Block, Opcode, Type, Value};

impl Builder {
    /// Adds a phi to any block but the entry, even one that has ended. It needs an [input](Builder::add_input)
    /// from each block that branches there.
    #[track_caller]
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        self.check_type(ty);
        if block == self.entry() {
            self.fail("the entry block can have no phi");
        }
        let block = if self.check_block(block) { block } else { self.entry() };
        self.prepend(block, Opcode::Phi, ty)
    }

    /// Says what a phi yields when its block is entered from `from`, before or after that branch is built.
    #[track_caller]
    pub fn add_input(&mut self, phi: Value, from: Block, input: Value) {
        if !(self.check_value(phi) && self.check_block(from) && self.check_value(input)) {
            return;
        }
        let (wanted, given) = (self.type_of(phi), self.type_of(input));
        if self.func.code(phi) != Opcode::Phi {
            self.fail(format!("only a phi has inputs, and this is `{}`", self.func.code(phi).name()));
        } else if wanted != given {
            self.fail(format!("a phi of `{wanted}` cannot take `{given}`"));
        } else if self.inputs.insert((phi, from), (input, Caller::caller())).is_some_and(|old| old.0 != input) {
            self.fail(format!("the phi has another input from {} already", self.describe(from)));
        }
    }

    /// Ends the current block with a jump.
    #[track_caller]
    pub fn jump(&mut self, to: Block) {
        self.end(Opcode::Jump, &[], [to]);
    }

    /// Ends the current block with a branch on an `i1`.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.end(Opcode::Br, &[condition], [if_true, if_false]);
    }

    /// Ends the current block with a switch on an integer. Each case is a number as for [`Builder::int`].
    #[track_caller]
    pub fn switch(&mut self, scrutinee: Value, default: Block, cases: &[(i128, Block)]) {
        self.check_value(scrutinee);
        let mut args = vec![scrutinee];
        for &(number, _) in cases {
            args.push(self.int(self.type_of(scrutinee), number));
        }
        self.end(Opcode::Switch, &args, [default].into_iter().chain(cases.iter().map(|case| case.1)));
    }

    /// Ends the current block with a return; of `None` if the function returns `void`.
    #[track_caller]
    pub fn ret(&mut self, result: Option<Value>) {
        self.end(Opcode::Ret, result.as_slice(), []);
    }

    /// Ends the current block with the promise that its end is never reached.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.end(Opcode::Unreachable, &[], []);
    }

    /// Says how often the current block, which has ended, takes each exit: true then false, or the default
    /// then each case.
    #[track_caller]
    pub fn set_weights(&mut self, weights: &[u32]) {
        let (block, exits) = (self.current, self.func[self.current].exits.len());
        match exits == weights.len() {
            true => self.func[block].weights = weights.to_vec(),
            false => self.fail(format!("{} has {exits} exits, not {}", self.describe(block), weights.len())),
        }
    }

    #[track_caller]
    fn end(&mut self, code: Opcode, args: &[Value], targets: impl IntoIterator<Item = Block>) {
        self.append(code, Type::void(), args);
        let (from, mut edges) = (self.current, HashMap::default());
        for to in targets {
            if self.check_block(to) {
                let edge = *edges.entry(to).or_insert_with(|| self.func.connect(from, to));
                self.func[from].exits.push(edge);
            }
        }
    }

    /// Gives each phi its inputs in the order of its block's edges.
    pub(super) fn complete_phis(&mut self) -> Result<(), BuildError> {
        let joined: HashSet<_> = self.func.edges.values().map(|edge| (edge.from, edge.to)).collect();
        for (&(phi, from), &(_, call)) in &self.inputs {
            let to = self.func[phi].block;
            if !joined.contains(&(from, to)) {
                let cause = format!("{} does not branch to {}", self.describe(from), self.describe(to));
                return Err(BuildError { cause, call });
            }
        }
        for block in self.func.blocks.keys().skip(1) {
            for &phi in &self.heads[block] {
                let input = |from: Block| {
                    self.inputs.get(&(phi, from)).map(|input| input.0).ok_or_else(|| BuildError {
                        cause: format!("the phi has no input from {}", self.describe(from)),
                        call: self.value_calls[phi].unwrap_or(self.block_calls[0]),
                    })
                };
                let inputs = self.func[block].preds.iter().map(|&edge| input(self.func[edge].from));
                self.func[phi].args = inputs.collect::<Result<_, _>>()?;
            }
        }
        Ok(())
    }
}
