//! The fuzzer's own reading of rule text, for building instances of patterns and for mutating rules.

use std::fmt;

/// An atom, or a list if `atom` is empty.
#[derive(Clone, Debug, Default)]
pub struct Sexp {
    pub atom: String,
    pub items: Vec<Sexp>,
    /// Whether `...` follows it.
    pub repeated: bool,
}

impl Sexp {
    /// Reads the expressions of a well-formed text.
    pub fn read(text: &str) -> Vec<Sexp> {
        let code: Vec<&str> = text.lines().filter_map(|line| line.split(';').next()).collect();
        let spaced = code.join(" ").replace('(', " ( ").replace(')', " ) ").replace("...", " ... ");
        let (mut outer, mut items) = (Vec::new(), Vec::<Sexp>::new());
        for word in spaced.split_whitespace() {
            match word {
                "(" => outer.push(std::mem::take(&mut items)),
                ")" => {
                    let list = std::mem::replace(&mut items, outer.pop().unwrap_or_default());
                    items.push(Sexp { items: list, ..Sexp::default() });
                }
                "..." => items.last_mut().into_iter().for_each(|last| last.repeated = true),
                _ => items.push(Sexp { atom: word.to_owned(), ..Sexp::default() }),
            }
        }
        items
    }

    /// The atom itself, or the one that opens the list.
    pub fn head(&self) -> &str {
        &self.items.first().unwrap_or(self).atom
    }

    /// Itself and all that is inside it, in the order of the text.
    pub fn parts(&self) -> Vec<&Sexp> {
        [self].into_iter().chain(self.items.iter().flat_map(Sexp::parts)).collect()
    }

    /// The part at this position in [`Sexp::parts`].
    pub fn part_mut(&mut self, position: usize) -> &mut Sexp {
        let Some(mut rest) = position.checked_sub(1) else { return self };
        for item in &mut self.items {
            match rest.checked_sub(item.parts().len()) {
                Some(beyond) => rest = beyond,
                None => return item.part_mut(rest),
            }
        }
        panic!("there is no part {position}")
    }

    /// Puts `new` wherever `atom` stands.
    pub fn replace(&mut self, atom: &str, new: &Sexp) {
        if self.atom == atom {
            *self = Sexp { repeated: self.repeated, ..new.clone() };
        } else {
            self.items.iter_mut().for_each(|item| item.replace(atom, new));
        }
    }
}

impl fmt::Display for Sexp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dots = if self.repeated { "..." } else { "" };
        if self.atom.is_empty() {
            write!(f, "({}){dots}", self.items.iter().map(Sexp::to_string).collect::<Vec<_>>().join(" "))
        } else {
            write!(f, "{}{dots}", self.atom)
        }
    }
}
