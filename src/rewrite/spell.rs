//! Terms as text again.

use std::fmt::Write as _;

use super::vocabulary::{FLAGS, spelling};
use super::{Kind, Rule, Sort, Term};
use crate::ir::Flags;

impl Rule {
    /// A term with its placeholders filled in and its shorthands written out.
    pub fn spell(&self, term: &Term) -> String {
        self.spell_with(term, &mut |_| None)
    }

    /// Likewise, but `special` may give any part a text of its own.
    pub fn spell_with(&self, term: &Term, special: &mut dyn FnMut(&Term) -> Option<String>) -> String {
        if let Some(text) = special(term) {
            return text;
        }
        let variable = |slot| self.variables[usize::from(slot)].clone();
        let args: Vec<String> = term.args.iter().map(|arg| self.spell_with(arg, special)).collect();
        let head = match term.kind {
            Kind::Wild => return "_".to_owned(),
            Kind::Var(slot) | Kind::List(slot) => return variable(slot),
            Kind::Number(number) => return number.to_string(),
            Kind::Repeat(_) if args.len() == 1 => return format!("{}...", args[0]),
            Kind::Repeat(_) => return format!("(case {})...", args.join(" ")),
            Kind::OpVar { slot, inverse: true } => format!("(inverse {})", variable(slot)),
            Kind::OpVar { slot, .. } => variable(slot),
            Kind::Op(op, flags) => with_flags(spelling(op), flags),
            Kind::Form(form, flags) => with_flags(form.name(), flags),
        };
        if args.is_empty() && term.sort != Sort::Exit {
            head
        } else {
            format!("({})", [vec![head], args].concat().join(" "))
        }
    }
}

/// An operator with those of its flags that rules can name.
pub fn with_flags(name: &str, flags: Flags) -> String {
    let mut head = name.to_owned();
    FLAGS.iter().filter(|flag| flags.contains(flag.1)).for_each(|flag| _ = write!(head, ".{}", flag.0));
    head
}
