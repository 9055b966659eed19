//! Size, as an object file shows it.

use std::collections::HashMap;

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use phisat::{Judge, JudgeError};

use super::Llc;

pub struct Bytes(pub Llc);

impl Llc {
    /// Compiles a module, and reads something from the object file.
    fn compile<T>(
        &self,
        text: &[u8],
        options: &[&str],
        read: impl FnOnce(&object::File) -> T,
    ) -> Result<T, JudgeError> {
        Ok(read(&object::File::parse(&*self.run(text, &[&["-filetype=obj"], options].concat())?)?))
    }

    /// The bytes of code and constants.
    pub fn bytes(&self, text: &[u8]) -> Result<u64, JudgeError> {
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
}

impl Judge for Bytes {
    fn module(&self, text: &[u8]) -> Result<Option<u64>, JudgeError> {
        self.0.bytes(text).map(Some)
    }

    /// The bytes of code and jump tables. Outlining is off, for it ties functions together.
    fn functions(&self, text: &[u8], names: &[&[u8]]) -> Result<Vec<Option<u64>>, JudgeError> {
        self.0.compile(text, &["-function-sections", "-enable-machine-outliner=never"], |object| {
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
