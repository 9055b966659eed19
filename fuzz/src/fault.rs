//! The ways in which a case can fail.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};

#[derive(Clone, Debug)]
pub struct Fault {
    /// What has to stay the same while the case shrinks.
    pub kind: String,
    pub detail: String,
}

impl Fault {
    pub fn new(kind: &str, detail: impl Display) -> Fault {
        Fault { kind: kind.into(), detail: detail.to_string() }
    }

    /// The fault as lines of comment, for LLVM text and for rules.
    pub fn comment(&self) -> String {
        format!("what: {self}").lines().map(|line| format!("; {line}\n")).collect()
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)
    }
}

thread_local! {
    /// The last panic on this thread, while one is expected.
    static CAUGHT: RefCell<Option<Fault>> = const { RefCell::new(None) };
}

/// Makes panics within [`guard`] silent, unless `RUST_BACKTRACE` is `full`.
pub fn hush_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let place = info.location().map_or(String::new(), |at| format!("{}:{}", at.file(), at.line()));
        let fault = Fault::new(&format!("a panic at {place}"), info.payload_as_str().unwrap_or(""));
        let is_guarded = CAUGHT.with_borrow_mut(|caught| caught.as_mut().map(|caught| *caught = fault).is_some());
        if !is_guarded || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value == "full") {
            usual(info);
        }
    }));
}

/// Turns a panic into a fault.
pub fn guard<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    let unknown = Fault::new("a panic", "on another thread");
    let outer = CAUGHT.replace(Some(unknown.clone()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let caught = CAUGHT.replace(outer);
    result.unwrap_or_else(|_| Err(caught.unwrap_or(unknown)))
}
