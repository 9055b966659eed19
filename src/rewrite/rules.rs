//! Sets of rules, read from files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fs, io};

use include_dir::{Dir, include_dir};

use super::file::Contents;
use super::index::Index;
use super::{Hints, Rule, RuleId, Screen, Stage};
use crate::collections::HashSet;
use crate::ir::Op;
use crate::{Diagnostic, Example, suggestion};

const EXTENSION: &str = "rules";

static SHIPPED_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");
static SHIPPED: LazyLock<Rules> =
    LazyLock::new(|| Rules::parse(Rules::shipped_files()).expect("the tests read the shipped rules"));

/// A set of rewrite rules. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Rules(Arc<Set>);

#[derive(Clone, Debug)]
struct Set {
    declared: Arc<[RuleInfo]>,
    instances: Arc<[Rule]>,
    examples: Arc<[Example]>,
    index: Index,
    /// The phase that the index is for.
    phase: Phase,
    /// The same rules, indexed for each of [`LATER_PHASES`].
    phases: [OnceLock<Option<Rules>>; 3],
}

/// When a rule is applied, as its `:when` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Under every cost model.
    Always,
    /// Beside those, under a model with extras.
    Size,
    /// Under such a model, alone, once the others are done.
    Last,
    /// Under a model that prices time, alone, on a function with a loop that the others are done with.
    Speed,
}

const LATER_PHASES: [Phase; 3] = [Phase::Size, Phase::Last, Phase::Speed];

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
    /// Where that starts in its file, in bytes.
    pub offset: usize,
    /// When it is applied.
    pub phase: Phase,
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
    #[error("there is no rule or rule file named `{name}`; {help}")]
    Unknown {
        /// The name.
        name: String,
        /// What may have been meant.
        help: String,
    },
}

impl RuleError {
    pub(crate) fn unknown<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> RuleError {
        let help = suggestion(name, known).unwrap_or_else(|| "`phisat rules list` shows them".to_owned());
        RuleError::Unknown { name: name.to_owned(), help }
    }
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
        static NONE: LazyLock<Rules> = LazyLock::new(|| Rules::new(Contents::default()));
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
        let mut contents = Contents::default();
        for (path, text) in files {
            let (path, text) = (path.as_ref(), text.as_ref());
            contents.read(path, text).map_err(|complaint| complaint.locate(path, text))?;
        }
        Ok(Rules::new(contents))
    }

    fn new(Contents { declared, instances, examples }: Contents) -> Rules {
        let index = Index::new(&instances, |rule| declared[rule.id.0 as usize].phase == Phase::Always);
        let (declared, instances, examples) = (declared.into(), instances.into(), examples.into());
        Rules(Arc::new(Set { index, declared, instances, examples, phase: Phase::Always, phases: Default::default() }))
    }

    /// The set in which just the rules of a later phase match, if there are any.
    pub(crate) fn in_phase(&self, phase: Phase) -> Option<&Rules> {
        let is_due = |rule: &Rule| match self.info(rule.id).phase {
            Phase::Always => phase == Phase::Size,
            own => own == phase,
        };
        let select = || {
            let Set { declared, instances, examples, .. } = &*self.0;
            let index = instances.iter().any(is_due).then(|| Index::new(instances, is_due))?;
            let (declared, instances, examples) = (declared.clone(), instances.clone(), examples.clone());
            let phases = LATER_PHASES.map(|_| None.into());
            Some(Rules(Arc::new(Set { declared, instances, examples, index, phase, phases })))
        };
        self.0.phases[LATER_PHASES.iter().position(|&later| later == phase)?].get_or_init(select).as_ref()
    }

    /// The phase whose rules match in this set.
    pub(crate) fn phase(&self) -> Phase {
        self.0.phase
    }

    /// The same set less one rule, or less a file named with or without its extension.
    pub fn without(&self, name: &str) -> Result<Rules, RuleError> {
        fn names(rule: &RuleInfo) -> impl Iterator<Item = &str> {
            let of_file = [rule.file.file_name(), rule.file.file_stem()];
            of_file.into_iter().filter_map(|name| name?.to_str()).chain([rule.name.as_str()])
        }
        let rest = self.filter(|rule| names(rule).all(|own| own != name));
        if rest.list().len() == self.list().len() {
            return Err(RuleError::unknown(name, self.list().iter().flat_map(names)));
        }
        Ok(rest)
    }

    /// The rules that pass a test.
    pub fn filter(&self, mut keep: impl FnMut(&RuleInfo) -> bool) -> Rules {
        let (kept, dropped): (Vec<RuleId>, Vec<RuleId>) = self.ids().partition(|&id| keep(self.info(id)));
        let dropped: HashSet<&str> = dropped.iter().map(|&id| &*self.info(id).name).collect();
        let examples = self.examples().iter().filter(|example| !dropped.contains(example.rule()));
        Rules::gather(kept.into_iter().map(|id| (self, id)), examples)
    }

    /// These rules with others over them. One with the name of a rule here takes that rule's place. The rest are
    /// tried before all that are here.
    ///
    /// ```
    /// let mine = phisat::Rules::parse([("mine.rules", "(rule my-double (add ?x ?x) = (mul ?x 2))")])?;
    /// assert_eq!(phisat::Rules::shipped().with(&mine).list()[0].name, "my-double");
    /// # Ok::<(), phisat::RuleError>(())
    /// ```
    pub fn with(&self, others: &Rules) -> Rules {
        let added = others.ids().filter(|&id| self.id(&others.info(id).name).is_none()).map(|id| (others, id));
        let rest = self.ids().map(|id| others.id(&self.info(id).name).map_or((self, id), |id| (others, id)));
        let examples = self.examples().iter().filter(|example| others.id(example.rule()).is_none());
        Rules::gather(added.chain(rest), others.examples().iter().chain(examples))
    }

    fn gather<'r>(
        rules: impl Iterator<Item = (&'r Rules, RuleId)>,
        examples: impl Iterator<Item = &'r Example>,
    ) -> Rules {
        let mut contents = Contents { examples: examples.cloned().collect(), ..Contents::default() };
        for (set, old) in rules {
            let id = RuleId(contents.declared.len() as u32);
            contents.declared.push(set.info(old).clone());
            contents.instances.extend(set.instances(old).map(|rule| Rule { id, ..rule.clone() }));
        }
        Rules::new(contents)
    }

    /// The examples that stand beside the rules.
    pub fn examples(&self) -> &[Example] {
        &self.0.examples
    }

    /// The text of the guide to writing rules.
    pub fn guide() -> &'static str {
        SHIPPED_FILES.get_file("README.md").and_then(|file| file.contents_utf8()).unwrap_or_default()
    }

    /// The rule with this name.
    pub fn named(&self, name: &str) -> Result<&RuleInfo, RuleError> {
        let unknown = || RuleError::unknown(name, self.list().iter().map(|rule| &*rule.name));
        self.id(name).map(|id| self.info(id)).ok_or_else(unknown)
    }

    /// The same set, in which one rule is tried even where the index knows that it must fail.
    pub(crate) fn unscreened(&self, id: RuleId) -> Rules {
        let mut set = Set::clone(&self.0);
        let before = |id| set.instances.partition_point(|rule| rule.id < id) as u32;
        set.index.unscreen(before(id)..before(RuleId(id.0 + 1)));
        set.phases = LATER_PHASES.map(|it| self.in_phase(it).map(|rules| rules.unscreened(id)).into());
        Rules(Arc::new(set))
    }

    fn ids(&self) -> impl Iterator<Item = RuleId> + use<> {
        (0..self.list().len() as u32).map(RuleId)
    }

    pub(crate) fn id(&self, name: &str) -> Option<RuleId> {
        self.ids().find(|&id| self.info(id).name == name)
    }

    /// Every rule, in the order they are tried.
    pub fn list(&self) -> &[RuleInfo] {
        &self.0.declared
    }

    /// A rule once for each choice of its `:for`.
    pub(crate) fn instances(&self, id: RuleId) -> impl Iterator<Item = &Rule> {
        let first = self.0.instances.partition_point(|rule| rule.id < id);
        self.0.instances[first..].iter().take_while(move |rule| rule.id == id)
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
