//! Examples that are a diff of LLVM IR.

use super::{ExampleError, TARGET, Trial, interpret};
use crate::check::Context;
use crate::ir::{Cfg, Function};
use crate::llvm::{Module, parse_function};
use crate::rewrite::sexp::Sexp;

impl Trial<'_> {
    pub(super) fn run_listing(&self, diff: &Sexp) -> Result<(), ExampleError> {
        let (input, stated) = (self.side(diff, '-'), self.side(diff, '+'));
        let locate = |diagnostic: crate::Diagnostic| diagnostic.in_file(self.example.file().display());
        let (before, expected) = (parse_function(&input).map_err(locate)?, parse_function(&stated).map_err(locate)?);
        let result = self.optimize(&before)?;
        // The validator is to see what would be written, with any new tables and declarations.
        let (module, mut output) = (Module::parse(input.as_bytes())?, Vec::new());
        module.write(&[Some(module.print_function(0, &result))], &mut output).expect("a vector takes any bytes");
        let (after, output) = (parse_function(&output)?, String::from_utf8_lossy(&output));
        interpret(&before, &after, Some([&Context::new(&input), &Context::new(&output)]))?;
        let text = result.to_string();
        let words = |text: &str| text.split_whitespace().collect::<String>();
        let mut tables = text.lines().filter(|line| line.starts_with('@'));
        if plain(after) != plain(expected) || !tables.all(|table| words(&stated).contains(&words(table))) {
            return Err(ExampleError::Differs(text.trim_end().to_owned()));
        }
        Ok(())
    }

    /// The lines of a diff that have this mark or none, each at the place that it has in its file.
    fn side(&self, diff: &Sexp, mark: char) -> String {
        let above = &self.example.source.1[..self.example.span.start + diff.span.start];
        let mut text = if diff.atom.contains("target ") { String::new() } else { TARGET.to_owned() };
        text.extend(above.matches('\n'));
        for line in diff.atom[1..diff.atom.len() - 1].lines() {
            match line.trim_start().chars().next() {
                Some(first) if first == mark => text += &line.replacen(mark, " ", 1),
                Some('-' | '+') => {}
                _ => text += line,
            }
            text.push('\n');
        }
        text
    }
}

/// The text of a function apart from its names, the order of its blocks and the order of the inputs of its phis.
fn plain(mut func: Function) -> String {
    let cfg = Cfg::new(&func);
    func.layout.sort_by_key(|&block| (!cfg.is_reachable(block), cfg.rank(block)));
    for block in func.layout.clone() {
        let mut preds = func[block].preds.clone();
        preds.sort_by_key(|&edge| cfg.rank(func[edge].from));
        for phi in func.phis(block).to_vec() {
            func[phi].args = preds.iter().map(|&edge| func.input(phi, edge)).collect();
        }
        func[block].preds = preds;
        func[block].name = func[block].name.filter(|_| func[block].address_taken);
        func[block].insts.clone().into_iter().for_each(|inst| func[inst].name = None);
    }
    func.to_string()
}
