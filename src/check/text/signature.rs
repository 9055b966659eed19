//! The attributes of a header, a declaration or a call, by position.

use super::{Behaviour, Context, Promise, fields, inside, items, listed};
use crate::ir::{Hole, Target, Template};

const TYPES: &str = "void ptr half bfloat float double x86_fp80 fp128 ppc_fp128 x86_mmx x86_amx token metadata label
    target addrspace ... *";

/// All that is promised about a function or a call.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub behaviour: Behaviour,
    pub result: Promise,
    pub params: Vec<Promise>,
    pub variadic: bool,
    /// The words that give its personality, prefix and prologue.
    pub constants: Vec<String>,
    /// The tag of each operand bundle, with its number of operands.
    pub bundles: Vec<(String, usize)>,
}

impl Signature {
    /// The text of a call with a made-up name in each hole.
    pub fn spell(template: &Template) -> String {
        let mut text = template.text.clone();
        for &(at, hole) in template.holes.iter().rev() {
            text.insert_str(at as usize, if hole == Hole::Operand(0) { " @callee " } else { " %operand " });
        }
        text
    }

    /// Adds what `text` promises, in which the first name with an `@` stands before the parameters.
    pub fn learn(&mut self, text: &str, context: &Context, target: &Target) {
        let all: Vec<&str> = items(text).collect();
        let Some(name) = all.windows(2).position(|pair| pair[0].starts_with('@') && pair[1].starts_with('(')) else {
            return;
        };
        for (word, argument) in attributes(&all[..name]) {
            if Behaviour::owns(word) {
                self.behaviour.learn(word, argument);
            } else {
                self.result.learn(word, argument, context, target);
            }
        }
        for (index, param) in fields(all[name + 1]).iter().enumerate() {
            if param == &["..."] {
                self.variadic = true;
                continue;
            }
            self.params.resize(self.params.len().max(index + 1), Promise::default());
            attributes(param).for_each(|(word, argument)| self.params[index].learn(word, argument, context, target));
        }
        // What follows one of these words is a constant.
        let suffix = all[name + 2..].split(|word| listed("personality prefix prologue", word)).next().unwrap_or(&[]);
        let constants = all[name + 2 + suffix.len()..].iter().take_while(|item| !item.starts_with('!'));
        self.constants.extend(constants.map(|&item| item.to_owned()));
        for (word, argument) in attributes(suffix) {
            match context.get(word) {
                Some(group) => {
                    let group: Vec<&str> = items(inside(group)).collect();
                    attributes(&group).for_each(|(word, argument)| self.behaviour.learn(word, argument));
                }
                None => self.behaviour.learn(word, argument),
            }
        }
        for bundle in suffix.iter().filter(|item| item.starts_with('[')).flat_map(|list| fields(list)) {
            if let [tag, operands] = *bundle {
                self.bundles.push((inside(tag).to_owned(), fields(operands).len()));
            }
        }
    }

    /// Whether it promises all that `other` does, apart from what can be checked on values.
    pub fn implies(&self, other: &Signature) -> bool {
        self.behaviour.implies(&other.behaviour)
            && self.result.implies(&other.result)
            && std::iter::zip(&self.params, &other.params).all(|(mine, theirs)| mine.implies(theirs))
    }

    /// An attribute that is not modelled, if it has any.
    pub fn unknown(&self) -> Option<&String> {
        let promises = self.params.iter().chain([&self.result]).flat_map(|promise| &promise.unknown);
        self.behaviour.unknown.iter().chain(promises).next()
    }
}

/// Each attribute with its argument, without the types and names around them.
fn attributes<'a>(mut rest: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    std::iter::from_fn(move || {
        loop {
            let (word, argument, length) = match *rest {
                [] => return None,
                [word, "=", value, ..] => (word, value, 3),
                [word, next, ..] if next.starts_with('(') || listed("align cc section partition gc", word) => {
                    (word, next, 2)
                }
                [word, ..] => (word, "", 1),
            };
            rest = &rest[length..];
            let is_integer_type = word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
            let is_word = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '"' || c == '#');
            if is_word && !is_integer_type && !listed(TYPES, word) {
                return Some((word, argument));
            }
        }
    })
}
