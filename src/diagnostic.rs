//! Errors that point at a place in a text.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term;

/// How many bytes of a long line are shown on either side of the place.
const CONTEXT: usize = 120;

/// An error with the line that it is about. It keeps no hold on the rest of the text.
///
/// ```
/// let error = phisat::Diagnostic::new("a = 1\nb = c\n", 10..11, "`c` is not defined").in_file("sums.txt");
/// assert_eq!((error.line(), error.column()), (2, 5));
/// assert!(error.to_string().contains("sums.txt:2:5"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    help: Option<String>,
    file: String,
    line: usize,
    column: usize,
    excerpt: String,
    /// The part of `excerpt` to underline.
    marked: Range<usize>,
}

impl Diagnostic {
    /// An error about the bytes `span` of `source`. Only the first line of the span is shown.
    pub fn new(source: impl AsRef<[u8]>, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let source = source.as_ref();
        let (before, rest) = source.split_at(span.start.min(source.len()));
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        let rest = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let (marked, after) = rest.split_at(span.len().min(rest.len()).min(CONTEXT));

        let ellipsis = |cut: &[u8]| if cut.len() > CONTEXT { "…" } else { "" };
        let mut excerpt = ellipsis(before).to_owned() + &visible(&before[before.len().saturating_sub(CONTEXT)..]);
        let start = excerpt.len();
        excerpt += &visible(marked);
        let marked = start..excerpt.len();
        excerpt += &(visible(&after[..after.len().min(CONTEXT)]) + ellipsis(after));
        let message = visible(message.into().as_bytes());
        Diagnostic(Box::new(Details { message, help: None, file: "<input>".into(), line, column, excerpt, marked }))
    }

    /// Adds advice below the excerpt.
    #[must_use]
    pub fn with_help(mut self, text: impl Into<String>) -> Diagnostic {
        self.0.help = Some(text.into());
        self
    }

    /// Names the file that the text came from.
    #[must_use]
    pub fn in_file(mut self, name: impl fmt::Display) -> Diagnostic {
        self.0.file = name.to_string();
        self
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The advice, if any.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The number of the line, from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The number of the character in its line, from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// The text of the line, shortened if it is very long.
    pub fn excerpt(&self) -> &str {
        &self.0.excerpt
    }

    /// The cause, `file:line:column`, and the line with a caret under the place.
    pub fn render(&self, file: impl fmt::Display) -> String {
        self.clone().in_file(file).to_string()
    }
}

/// A question that names the nearest of `choices` to a mistyped word, if one is near.
///
/// ```
/// assert_eq!(phisat::suggestion("selcet", ["sext", "select"]).unwrap(), "did you mean `select`?");
/// ```
pub fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let limit = (word.len() / 3).clamp(1, 8);
    let similar = choices.into_iter().filter(|choice| choice.len().abs_diff(word.len()) <= limit);
    let (distance, choice) = similar.map(|choice| (strsim::osa_distance(word, choice), choice)).min()?;
    (distance <= limit).then(|| format!("did you mean `{choice}`?"))
}

/// Decodes text for a terminal, which control characters must not reach.
fn visible(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

impl fmt::Display for Diagnostic {
    /// Starts with `error: `, and has no newline at its end.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = diagnostic::Diagnostic::error()
            .with_message(self.message())
            .with_label(Label::primary((), self.0.marked.clone()))
            .with_notes_iter(self.help().map(|help| format!("help: {help}")));
        let text = term::emit_into_string(&term::Config::default(), &*self.0, &report).map_err(|_| fmt::Error)?;
        f.write_str(text.trim_end())
    }
}

impl std::error::Error for Diagnostic {}

/// The excerpt as a file of one line that knows where it stood.
impl<'a> Files<'a> for Details {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.file)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.excerpt)
    }

    fn line_index(&'a self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&'a self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(self.line)
    }

    fn column_number(&'a self, (): (), _: usize, _: usize) -> Result<usize, files::Error> {
        Ok(self.column)
    }

    fn line_range(&'a self, (): (), _: usize) -> Result<Range<usize>, files::Error> {
        Ok(0..self.excerpt.len())
    }
}
