//! Reads the rules and examples of one file.

use std::path::Path;
use std::sync::Arc;

use super::compile::compile;
use super::sexp::{self, Complaint, Sexp};
use super::{Phase, Rule, RuleId, RuleInfo};
use crate::Example;

/// A rule with `:for` may stand for this many.
const MAX_INSTANCES: usize = 1024;
const USAGE: &str = "write `(rule NAME PATTERN => RESULT :if GUARD …)`, with `=` for an equality";

/// What some files hold.
#[derive(Debug, Default)]
pub struct Contents {
    pub declared: Vec<RuleInfo>,
    pub instances: Vec<Rule>,
    pub examples: Vec<Example>,
}

impl Contents {
    pub fn read(&mut self, path: &Path, text: &str) -> Result<(), Complaint> {
        let (mut line, mut counted, mut previous_end) = (1, 0, 0);
        let mut description = String::new();
        let source = Arc::new((path.to_owned(), text.to_owned()));
        for item in sexp::read(text, Some("example"))? {
            let above = &text[previous_end..item.span.start];
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..item.span.start]).count();
            (counted, previous_end) = (item.span.start, item.span.end);
            if item.items.first().is_some_and(|keyword| keyword.atom == "example") {
                self.examples.push(Example::declare(&source, line, &item)?);
                continue;
            }
            let (name, phase) = self.read_rule(&item)?;
            description = last_comment(above).unwrap_or(description);
            self.declared.push(RuleInfo {
                name: name.to_owned(),
                description: description.clone(),
                file: path.to_owned(),
                line,
                phase,
                offset: item.span.start,
                text: text[item.span.clone()].to_owned(),
            });
        }
        Ok(())
    }

    /// Compiles the instances of a rule, and returns its name and its phase.
    fn read_rule<'a>(&mut self, item: &Sexp<'a>) -> Result<(&'a str, Phase), Complaint> {
        let misplaced = |part: &Sexp| Complaint::new(&part.span, "this does not belong here", USAGE);
        if let Some(keyword) = item.items.first().filter(|keyword| keyword.atom != "rule") {
            return Err(misplaced(keyword).suggest(keyword.atom, ["rule", "example"]));
        }
        let [_, name, lhs, arrow, rhs, clauses @ ..] = &item.items[..] else {
            return Err(Complaint::new(&item.span, "expected a rule", USAGE));
        };
        if name.is_list() || !matches!(arrow.atom, "=" | "=>") {
            return Err(misplaced(if name.is_list() { name } else { arrow }));
        }
        if let Some(first) = self.declared.iter().find(|rule| rule.name == name.atom) {
            let help = format!("rename one of them; the first is at {}:{}", first.file.display(), first.line);
            return Err(Complaint::new(&name.span, format!("duplicate rule name `{}`", name.atom), help));
        }
        let id = RuleId(self.declared.len() as u32);
        let (guards, choices, phase) = read_clauses(clauses)?;
        for choice in choices {
            let guards: Vec<Sexp> = guards.iter().map(|guard| guard.substitute(&choice)).collect();
            let (lhs, rhs) = (lhs.substitute(&choice), rhs.substitute(&choice));
            self.instances.push(compile(id, arrow.atom == "=", &lhs, &rhs, &guards)?);
        }
        Ok((name.atom, phase))
    }
}

/// The comment that a text ends with, as one line.
fn last_comment(text: &str) -> Option<String> {
    let lines = text.lines().rev().skip_while(|line| line.trim().is_empty());
    let comment: Vec<&str> =
        lines.map_while(|line| line.trim_start_matches(sexp::is_blank).strip_prefix(';')).collect();
    let words: Vec<&str> = comment.iter().rev().map(|line| line.trim_start_matches(';').trim()).collect();
    (!words.is_empty()).then(|| words.join(" "))
}

/// What each placeholder stands for in one instance of a rule.
type Choice<'s, 'a> = Vec<(&'a str, &'s Sexp<'a>)>;

/// The guards after `:if`, every combination of the rows after each `:for`, and the phase after `:when`.
type Clauses<'s, 'a> = (Vec<&'s Sexp<'a>>, Vec<Choice<'s, 'a>>, Phase);

fn read_clauses<'s, 'a>(clauses: &'s [Sexp<'a>]) -> Result<Clauses<'s, 'a>, Complaint> {
    let mut phase = Phase::Always;
    let (mut guards, mut choices) = (Vec::new(), vec![Choice::new()]);
    for clause in clauses.chunk_by(|_, next| !next.atom.starts_with(':')) {
        match (clause[0].atom, &clause[1..]) {
            (":if", conditions @ [_, ..]) => guards.extend(conditions),
            (":when", [word]) if word.atom == "size" => phase = Phase::Size,
            (":when", [word]) if word.atom == "last" => phase = Phase::Last,
            (":when", [word]) if word.atom == "speed" => phase = Phase::Speed,
            (":when", _) => {
                return Err(Complaint::new(
                    &clause[0].span,
                    "expected a phase",
                    "write `:when size`, `:when last` or `:when speed`",
                ));
            }
            (":for", [names, rows @ ..]) if !rows.is_empty() && choices.len() * rows.len() <= MAX_INSTANCES => {
                let cells =
                    |row: &'s Sexp<'a>| if names.is_list() { &row.items[..] } else { std::slice::from_ref(row) };
                let placeholders = if names.is_list() { &names.items[..] } else { std::slice::from_ref(names) };
                if let Some(name) = placeholders.iter().find(|name| !name.atom.starts_with('$')) {
                    return Err(Complaint::new(
                        &name.span,
                        "the name of a placeholder starts with `$`",
                        "write `:for $op add sub`",
                    ));
                }
                if let Some(row) = rows.iter().find(|row| cells(row).len() != placeholders.len()) {
                    return Err(Complaint::new(
                        &row.span,
                        format!("expected a list of {}", placeholders.len()),
                        "give each placeholder one term",
                    ));
                }
                let extend = |choice: &Choice<'s, 'a>, row| {
                    choice.iter().copied().chain(placeholders.iter().map(|name| name.atom).zip(cells(row))).collect()
                };
                choices = choices.iter().flat_map(|choice| rows.iter().map(move |row| extend(choice, row))).collect();
            }
            _ => {
                let expected =
                    format!("expected `:if GUARD …` or `:for $NAME CHOICE …` with at most {MAX_INSTANCES} choices");
                return Err(Complaint::new(&clause[0].span, expected, USAGE));
            }
        }
    }
    Ok((guards, choices, phase))
}
