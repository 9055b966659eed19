//! LLVM's code generator, as the judge of size.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{Seek, Write};
use std::process::Command;

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use phisat::{Judge, JudgeError};

const NEWEST_LLVM: u32 = 22;
const OLDEST_LLVM: u32 = 14;

/// The program's name or path.
pub struct Llc(OsString);

impl Llc {
    pub fn find() -> Llc {
        // A newer llc reads what an older LLVM wrote, but not the other way round.
        let mut versions = (OLDEST_LLVM..=NEWEST_LLVM).rev().map(|version| OsString::from(format!("llc-{version}")));
        let newest = || versions.find(|name| Command::new(name).arg("--version").output().is_ok());
        Llc(std::env::var_os("PHISAT_LLC").or_else(newest).unwrap_or("llc".into()))
    }

    /// Compiles a module, and reads something from the object file.
    fn compile<T>(
        &self,
        text: &[u8],
        options: &[&str],
        read: impl FnOnce(&object::File) -> T,
    ) -> Result<T, JudgeError> {
        let run = || -> Result<T, JudgeError> {
            let mut file = tempfile::tempfile()?;
            file.write_all(text)?;
            file.rewind()?;
            let usual = ["-O2", "-relocation-model=pic", "-filetype=obj", "-o", "-"];
            let output = Command::new(&self.0).args(usual).args(options).stdin(file).output()?;
            if !output.status.success() {
                return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
            }
            Ok(read(&object::File::parse(&*output.stdout)?))
        };
        run().map_err(|cause| {
            let help = "PHISAT_LLC names another llc; it must be as new as the LLVM that wrote the input";
            format!("cannot measure with {}: {}\n{help}", self.0.display(), cause.to_string().trim_end()).into()
        })
    }
}

impl Judge for Llc {
    /// The bytes of code and constants.
    fn module(&self, text: &[u8]) -> Result<u64, JudgeError> {
        let counts = |section: &object::Section| {
            let is_constant = matches!(
                section.kind(),
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyString | SectionKind::ReadOnlyDataWithRel
            );
            let name = section.name().unwrap_or_default();
            section.kind() == SectionKind::Text
                || is_constant && !name.contains("eh_frame") && !name.contains("except")
                || name.starts_with(".data.rel.ro")
        };
        self.compile(text, &[], |object| object.sections().filter(counts).map(|section| section.size()).sum())
    }

    /// The bytes of code and jump tables. Outlining is off, for it ties functions together.
    fn functions(&self, text: &[u8], names: &[&[u8]]) -> Result<Vec<Option<u64>>, JudgeError> {
        self.compile(text, &["-function-sections", "-enable-machine-outliner=never"], |object| {
            let mut sizes = code_sizes(object);
            for section in object.sections() {
                let owner = section.name_bytes().ok().and_then(|name| name.strip_prefix(b".rodata."));
                owner.and_then(|owner| sizes.get_mut(owner)).into_iter().for_each(|size| *size += section.size());
            }
            let size = |name: &[u8]| sizes.get(name).copied();
            let prefixed = |name: &[u8]| size(&[b"_", name].concat());
            let find = |name: &&[u8]| match name.strip_prefix(b"\x01") {
                Some(verbatim) => size(verbatim),
                None if object.format() == BinaryFormat::MachO => prefixed(name),
                None => size(name).or_else(|| prefixed(name)),
            };
            names.iter().map(find).collect()
        })
    }
}

/// The size of each function. Where the format does not state it, a function reaches up to the next.
fn code_sizes<'data>(object: &object::File<'data>) -> HashMap<&'data [u8], u64> {
    let mut symbols: Vec<_> = object.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
    let place = |symbol: &object::Symbol| (symbol.section_index().map(|index| index.0), symbol.address());
    symbols.sort_by_key(place);
    let size = |symbol: &object::Symbol| {
        if symbol.size() > 0 {
            return Some(symbol.size());
        }
        let section = object.section_by_index(symbol.section_index()?).ok()?;
        let next = symbols.get(symbols.partition_point(|other| place(other) <= place(symbol)));
        let next = next.filter(|next| next.section_index() == symbol.section_index());
        next.map_or(section.address() + section.size(), |next| next.address()).checked_sub(symbol.address())
    };
    symbols.iter().filter_map(|symbol| Some((symbol.name_bytes().ok()?, size(symbol)?))).collect()
}
