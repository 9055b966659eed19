//! Sets of rules, read from files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fs, io};

use include_dir::{Dir, include_dir};

use super::compile::compile;
use super::index::Index;
use super::sexp::{self, Complaint, Sexp};
use super::{Hints, Rule, RuleId, Screen, Stage};
use crate::Diagnostic;
use crate::ir::Op;

/// A rule with `:for` may stand for this many.
const MAX_INSTANCES: usize = 1024;
const EXTENSION: &str = "rules";

static SHIPPED_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");
static SHIPPED: LazyLock<Rules> =
    LazyLock::new(|| Rules::parse(Rules::shipped_files()).expect("the tests read the shipped rules"));

/// A set of rewrite rules. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Rules(Arc<Set>);

#[derive(Debug)]
struct Set {
    declared: Vec<RuleInfo>,
    instances: Vec<Rule>,
    index: Index,
}

/// Where a rule was declared, and what its author says of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleInfo {
    /// Its name, unique in its set.
    pub name: String,
    /// The comment above it or above its group.
    pub description: String,
    /// The file that holds it.
    pub file: PathBuf,
    /// Its first line, counting from 1.
    pub line: usize,
    /// Its text.
    pub text: String,
}

/// Why rules could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// Which one.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// A rule is malformed.
    #[error(transparent)]
    Malformed(#[from] Diagnostic),
    /// A name is that of no rule and no file.
    #[error("there is no rule or rule file named `{0}`")]
    Unknown(String),
}

impl Default for Rules {
    fn default() -> Rules {
        Rules::shipped()
    }
}

impl Rules {
    /// The rules that phisat was built with.
    pub fn shipped() -> Rules {
        SHIPPED.clone()
    }

    /// No rules at all.
    pub fn none() -> Rules {
        static NONE: LazyLock<Rules> = LazyLock::new(|| Rules::new(Vec::new(), Vec::new()));
        NONE.clone()
    }

    /// The name and text of each shipped rule file.
    pub fn shipped_files() -> Vec<(&'static Path, &'static str)> {
        let files = SHIPPED_FILES.files().filter(|file| is_rule_file(file.path()));
        let mut files: Vec<_> = files.filter_map(|file| Some((file.path(), file.contents_utf8()?))).collect();
        files.sort_unstable();
        files
    }

    /// Reads every `*.rules` file of a folder, in the order of their names, or one file.
    pub fn load(path: impl AsRef<Path>) -> Result<Rules, RuleError> {
        let path = path.as_ref();
        let unreadable = |path: &Path| {
            let path = path.to_owned();
            move |cause| RuleError::Unreadable { path, cause }
        };
        let mut paths = vec![path.to_owned()];
        if !path.is_file() {
            let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            paths = entries.map_err(unreadable(path))?;
            paths.retain(|path| is_rule_file(path));
            paths.sort_unstable();
        }
        let texts = paths.iter().map(|path| fs::read(path).map_err(unreadable(path)));
        let texts = texts.collect::<Result<Vec<_>, _>>()?;
        Rules::parse(paths.iter().zip(texts.iter().map(|bytes| String::from_utf8_lossy(bytes))))
    }

    /// Reads rules from texts, each with a file name for messages.
    ///
    /// ```
    /// let rules = phisat::Rules::parse([("mine.rules", "(rule sub-self (sub ?x ?x) = 0)")])?;
    /// assert_eq!(rules.list()[0].name, "sub-self");
    /// # Ok::<(), phisat::RuleError>(())
    /// ```
    pub fn parse(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>) -> Result<Rules, RuleError> {
        let (mut declared, mut instances) = (Vec::new(), Vec::new());
        for (path, text) in files {
            let (path, text) = (path.as_ref(), text.as_ref());
            read_file(path, text, &mut declared, &mut instances).map_err(|complaint| {
                let diagnostic = Diagnostic::new(text, complaint.span, complaint.message).in_file(path.display());
                complaint.help.into_iter().fold(diagnostic, Diagnostic::with_help)
            })?;
        }
        Ok(Rules::new(declared, instances))
    }

    fn new(declared: Vec<RuleInfo>, instances: Vec<Rule>) -> Rules {
        Rules(Arc::new(Set { index: Index::new(&instances), declared, instances }))
    }

    /// The same set less one rule, or less a file named with or without its extension.
    pub fn without(&self, name: &str) -> Result<Rules, RuleError> {
        let is_file = |file: &Path| [file.file_name(), file.file_stem()].contains(&Some(name.as_ref()));
        let rest = self.filter(|rule| rule.name != name && !is_file(&rule.file));
        if rest.list().len() == self.list().len() { Err(RuleError::Unknown(name.to_owned())) } else { Ok(rest) }
    }

    /// The rules that pass a test.
    pub fn filter(&self, mut keep: impl FnMut(&RuleInfo) -> bool) -> Rules {
        let mut declared = Vec::new();
        let mut renumber = |rule: &RuleInfo| {
            keep(rule).then(|| {
                declared.push(rule.clone());
                RuleId(declared.len() as u32 - 1)
            })
        };
        let ids: Vec<_> = self.list().iter().map(&mut renumber).collect();
        let kept =
            self.0.instances.iter().filter_map(|rule| Some(Rule { id: ids[rule.id.0 as usize]?, ..rule.clone() }));
        Rules::new(declared, kept.collect())
    }

    /// Every rule, in the order they are tried.
    pub fn list(&self) -> &[RuleInfo] {
        &self.0.declared
    }

    /// A rule once for each choice of its `:for`.
    pub(crate) fn instances(&self, id: RuleId) -> impl Iterator<Item = &Rule> {
        self.0.instances.iter().filter(move |rule| rule.id == id)
    }

    pub(crate) fn info(&self, id: RuleId) -> &RuleInfo {
        &self.0.declared[id.0 as usize]
    }

    pub(crate) fn has_any(&self, stage: Stage, op: Op, hints: Hints) -> bool {
        self.0.index.has_any(stage, op, hints)
    }

    /// The rules that may match a node.
    pub(crate) fn candidates(&self, stage: Stage, op: Op, subject: &Screen) -> impl Iterator<Item = &Rule> {
        self.0.index.candidates(stage, op, subject).map(|position| &self.0.instances[position])
    }
}

/// Editors and macOS leave hidden files with the same extension.
fn is_rule_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
        && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn read_file(
    path: &Path,
    text: &str,
    declared: &mut Vec<RuleInfo>,
    instances: &mut Vec<Rule>,
) -> Result<(), Complaint> {
    let (mut line, mut counted, mut previous_end) = (1, 0, 0);
    let mut description = String::new();
    for item in sexp::read(text)? {
        let usage = "write `(rule NAME PATTERN => RESULT :if GUARD …)`, with `=` for an equality";
        let [keyword, name, lhs, arrow, rhs, clauses @ ..] = &item.items[..] else {
            return Err(Complaint::new(&item.span, "expected a rule").help(usage));
        };
        let misplaced =
            [(keyword, keyword.atom == "rule"), (name, !name.is_list()), (arrow, matches!(arrow.atom, "=" | "=>"))];
        if let Some((part, _)) = misplaced.iter().find(|(_, fits)| !fits) {
            return Err(Complaint::new(&part.span, "this does not belong here").help(usage));
        }
        if let Some(first) = declared.iter().find(|rule| rule.name == name.atom) {
            let complaint = Complaint::new(&name.span, format!("duplicate rule name `{}`", name.atom));
            return Err(complaint.help(format!("the first is at {}:{}", first.file.display(), first.line)));
        }
        let id = RuleId(declared.len() as u32);
        let (guards, choices) = read_clauses(clauses)?;
        for choice in choices {
            let guards: Vec<Sexp> = guards.iter().map(|guard| guard.substitute(&choice)).collect();
            instances.push(compile(
                id,
                arrow.atom == "=",
                &lhs.substitute(&choice),
                &rhs.substitute(&choice),
                &guards,
            )?);
        }
        let comment: Vec<&str> = text[previous_end..item.span.start]
            .lines()
            .rev()
            .skip_while(|line| line.trim().is_empty())
            .map_while(|line| line.trim_start_matches(sexp::is_blank).strip_prefix(';'))
            .collect();
        if !comment.is_empty() {
            description =
                comment.iter().rev().map(|line| line.trim_start_matches(';').trim()).collect::<Vec<_>>().join(" ");
        }
        line += text[counted..item.span.start].matches('\n').count();
        (counted, previous_end) = (item.span.start, item.span.end);
        declared.push(RuleInfo {
            name: name.atom.to_owned(),
            description: description.clone(),
            file: path.to_owned(),
            line,
            text: text[item.span.clone()].to_owned(),
        });
    }
    Ok(())
}

/// What each placeholder stands for in one instance of a rule.
type Choice<'s, 'a> = Vec<(&'a str, &'s Sexp<'a>)>;

/// The guards after `:if`, and every combination of the rows after each `:for`.
fn read_clauses<'s, 'a>(clauses: &'s [Sexp<'a>]) -> Result<(Vec<&'s Sexp<'a>>, Vec<Choice<'s, 'a>>), Complaint> {
    let (mut guards, mut choices) = (Vec::new(), vec![Choice::new()]);
    for clause in clauses.chunk_by(|_, next| !next.atom.starts_with(':')) {
        match (clause[0].atom, &clause[1..]) {
            (":if", conditions @ [_, ..]) => guards.extend(conditions),
            (":for", [names, rows @ ..]) if !rows.is_empty() && choices.len() * rows.len() <= MAX_INSTANCES => {
                let cells =
                    |row: &'s Sexp<'a>| if names.is_list() { &row.items[..] } else { std::slice::from_ref(row) };
                let placeholders = if names.is_list() { &names.items[..] } else { std::slice::from_ref(names) };
                if let Some(name) = placeholders.iter().find(|name| !name.atom.starts_with('$')) {
                    return Err(Complaint::new(&name.span, "the name of a placeholder starts with `$`"));
                }
                if let Some(row) = rows.iter().find(|row| cells(row).len() != placeholders.len()) {
                    return Err(Complaint::new(&row.span, format!("expected a list of {}", placeholders.len())));
                }
                let extend = |choice: &Choice<'s, 'a>, row| {
                    choice.iter().copied().chain(placeholders.iter().map(|name| name.atom).zip(cells(row))).collect()
                };
                choices = choices.iter().flat_map(|choice| rows.iter().map(move |row| extend(choice, row))).collect();
            }
            _ => {
                let expected =
                    format!("expected `:if GUARD …` or `:for $NAME CHOICE …` with at most {MAX_INSTANCES} choices");
                return Err(Complaint::new(&clause[0].span, expected));
            }
        }
    }
    Ok((guards, choices))
}
