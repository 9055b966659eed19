//! LLVM's text, in and out.
//!
//! [`Module::parse`] splits a module into function definitions and everything else. Each definition
//! can then be read, changed and printed on a thread of its own. [`Module::write`] puts the printed
//! functions in place and copies the rest byte for byte.
//!
//! ```
//! use phisat::llvm::Module;
//!
//! let text = "; doubles\ndefine i8 @twice(i8) { %7 = add i8 %0, %0  ret i8 %7 }\n";
//! let module = Module::parse(text.as_bytes())?;
//! let printed = module.print_function(0, &module.function(0)?);
//! let mut out = Vec::new();
//! module.write(&[Some(printed)], &mut out)?;
//! assert_eq!(out, b"; doubles\ndefine i8 @twice(i8) {\n  %2 = add i8 %0, %0\n  ret i8 %2\n}\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data_layout;
mod index;
mod lexer;
mod read;
mod scan;
mod spelling;
mod write;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

pub(crate) use spelling::spell_name;
pub use write::Printed;
pub(crate) use write::{InputNames, Speller, abridged};
pub(crate) use write::{constant_text, instruction_texts};

use crate::Diagnostic;
use crate::ir::Function;

/// Why a text is not LLVM IR, and where.
pub type ParseError = Diagnostic;

type Result<T> = std::result::Result<T, ParseError>;

/// The size of the largest module that is read.
pub const MAX_INPUT_BYTES: usize = 2 << 30;

/// How deeply types may nest, named structures included.
pub const MAX_TYPE_DEPTH: u32 = 256;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The text of a module, with an index of what it defines.
pub struct Module<'a> {
    index: index::Index<'a>,
    /// One for each thread that has read a function at the same time as another.
    caches: Mutex<Vec<read::Cache<'a>>>,
}

/// A function definition of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'m> {
    /// Its spelling without the `@`, as in [`Function::name`].
    pub name: &'m str,
    /// The length of its text.
    pub bytes: usize,
}

impl<'a> Module<'a> {
    /// Reads all of a module but its function bodies.
    pub fn parse(text: &'a [u8]) -> Result<Module<'a>> {
        Ok(Module { index: scan::scan(text)?, caches: Mutex::default() })
    }

    /// The machine and the dialect of the module.
    pub fn target(&self) -> &std::sync::Arc<crate::ir::Target> {
        &self.index.target
    }

    /// The function definitions, in the order of the text. Other methods take positions in this list.
    pub fn definitions(&self) -> impl ExactSizeIterator<Item = Definition<'_>> {
        self.index.definitions.iter().map(|&position| {
            let entry = &self.index.globals[position];
            Definition { name: &entry.declared.spelling[1..], bytes: entry.span.len() }
        })
    }

    /// Reads and verifies a definition.
    ///
    /// # Panics
    /// If there is no definition at `index`.
    pub fn function(&self, index: usize) -> Result<Function> {
        let mut cache = self.caches().pop().unwrap_or_default();
        let function = read::function(&self.index, self.index.definitions[index], &mut cache);
        self.caches().push(cache);
        function
    }

    /// Like [`Module::function`], but a numbered value or block has its number as its name. That is how
    /// [`Optimizer::explain`](crate::Optimizer::explain) can speak of it.
    pub fn function_with_numbers(&self, index: usize) -> Result<Function> {
        read::function(&self.index, self.index.definitions[index], &mut read::Cache::keeping_numbers())
    }

    /// The position of the definition with this name, which may have its `@` and its quotes or not.
    pub fn position(&self, name: &str) -> Option<usize> {
        let name = name.strip_prefix('@').unwrap_or(name);
        let exact = self.index.globals.get_index_of(name.as_bytes());
        let exact = exact.and_then(|position| self.index.definitions.binary_search(&position).ok());
        exact.or_else(|| self.definitions().position(|definition| definition.name == name))
    }

    /// Reads and verifies the definition with this name, if there is one; see [`Module::position`].
    pub fn function_named(&self, name: &str) -> Option<Result<Function>> {
        self.position(name).map(|index| self.function(index))
    }

    /// Prints a function to take the place of the definition at `index`.
    pub fn print_function(&self, index: usize, function: &Function) -> Printed {
        write::print(&self.index, self.index.definitions[index], function)
    }

    /// Writes the module, with each definition replaced for which `replacements` has a text.
    pub fn write(&self, replacements: &[Option<Printed>], out: &mut impl io::Write) -> io::Result<()> {
        write::module(&self.index, replacements, out)
    }

    /// What [`Module::write`] writes.
    pub fn to_text(&self, replacements: &[Option<Printed>]) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(replacements, &mut text).expect("a vector takes any bytes");
        text
    }

    /// For each definition, a replacement that takes no time to compile, if there can be one.
    pub(crate) fn stand_ins(&self) -> Vec<Option<Printed>> {
        write::stand_ins(&self.index)
    }

    /// The name of a definition, without quotes and escapes.
    pub(crate) fn symbol(&self, index: usize) -> &[u8] {
        self.index.globals.get_index(self.index.definitions[index]).map_or(&[], |(name, _)| name)
    }

    fn caches(&self) -> MutexGuard<'_, Vec<read::Cache<'a>>> {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.definitions()).finish()
    }
}

/// Reads and verifies the one function that a module defines.
pub fn parse_function(text: impl AsRef<[u8]>) -> Result<Function> {
    let text = text.as_ref();
    let module = Module::parse(text)?;
    match module.index.definitions[..] {
        [_] => module.function(0),
        [] => Err(Diagnostic::new(text, 0..0, "expected a function definition, but there is none")),
        [_, second, ..] => {
            let name = module.index.globals[second].name;
            Err(Diagnostic::new(text, name.span(), "expected one function definition, but here is a second"))
        }
    }
}
