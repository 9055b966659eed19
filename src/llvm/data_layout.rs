//! The `target datalayout` and `target triple` of a module.

use super::Result;
use super::index::Spaces;
use super::lexer::{Lexer, Token};
use super::spelling::unescape;
use crate::ir::{PointerLayout, Target};

/// The machine that these two strings describe.
pub(super) fn target(lexer: &Lexer, layout: Option<Token>, triple: Option<Token>) -> Result<(Target, Spaces)> {
    let content = |token: Token| {
        let string = lexer.spelling(token);
        String::from_utf8_lossy(&unescape(&string[1..string.len() - 1])).into_owned()
    };
    let mut target = Target { triple: triple.map(content).unwrap_or_default(), ..Target::default() };
    let mut spaces = Spaces::default();
    let specifications = layout.map(content).filter(|text| !text.is_empty());
    let specifications = specifications.as_deref().unwrap_or_else(|| implied_layout(&target.triple));
    for part in specifications.split('-').filter(|part| !part.is_empty()) {
        if apply(part, &mut target, &mut spaces).is_none() {
            return Err(
                lexer.error(layout.unwrap_or(lexer.token), &format!("`{part}` is not a valid part of a data layout"))
            );
        }
    }
    Ok((target, spaces))
}

impl Target {
    /// The machine of a triple such as `riscv32-unknown-elf`. It also picks the shipped cost models.
    /// An architecture that phisat does not know gets the default layout.
    pub fn for_triple(triple: &str) -> Target {
        let mut target = Target { triple: triple.to_owned(), ..Target::default() };
        for part in implied_layout(triple).split('-') {
            apply(part, &mut target, &mut Spaces::default());
        }
        target
    }
}

/// LLVM's tools derive a missing layout from the triple. These are the parts that bear on sizes.
fn implied_layout(triple: &str) -> &'static str {
    let machine = triple.split('-').next().unwrap_or_default();
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| machine.starts_with(prefix));
    match machine {
        "x86_64" | "amd64" => "i64:64-i128:128-f80:128-n8:16:32:64",
        "i386" | "i486" | "i586" | "i686" => match triple {
            _ if triple.contains("-windows") => "p:32:32-i64:64-i128:128-n8:16:32",
            _ if triple.contains("-apple") => "p:32:32-i128:128-f64:32:64-n8:16:32",
            _ => "p:32:32-i128:128-f64:32:64-f80:32-n8:16:32",
        },
        "aarch64" | "arm64" | "arm64e" | "riscv64" | "wasm64" | "powerpc64le" | "ppc64le" | "mips64el"
        | "loongarch64" | "bpfel" | "nvptx64" => "i64:64-i128:128-n32:64",
        "aarch64_be" | "powerpc64" | "ppc64" | "mips64" | "sparcv9" | "bpfeb" => "E-i64:64-i128:128-n32:64",
        "wasm32" | "arm64_32" | "nvptx" => "p:32:32-i64:64-i128:128-n32:64",
        "riscv32" | "mipsel" | "xtensa" | "hexagon" => "p:32:32-i64:64-n32",
        "mips" | "powerpc" | "ppc" => "E-p:32:32-i64:64-n32",
        "sparc" => "E-p:32:32-i64:64-i128:128-f128:64-n32",
        "s390x" => "E-i64:64-f128:64-v128:64-n32:64",
        "amdgcn" => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64-n32:64-A5-G1-ni:7:8:9",
        "avr" => "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16",
        "msp430" => "p:16:16-i32:16-i64:16-f32:16-f64:16-n8:16",
        "m68k" => "E-p:32:16-i32:16-n8:16:32",
        _ if is(&["armeb", "thumbeb"]) => "E-p:32:32-i64:64-v128:64-n32",
        _ if is(&["arm", "thumb"]) && triple.contains("-ios") => "p:32:32-f64:32-v64:32-v128:32-n32",
        _ if is(&["arm", "thumb"]) => "p:32:32-i64:64-v128:64-n32",
        _ => "",
    }
}

fn apply(part: &str, target: &mut Target, spaces: &mut Spaces) -> Option<()> {
    let (letters, numbers) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
    // An address space may carry a name, as in `p1(global)`.
    let number = |field: &str| match field.split('(').next() {
        Some("") => Some(0),
        digits => digits?.parse::<u32>().ok().filter(|&number| number < 1 << 24),
    };
    let numbers: Option<Vec<u32>> = numbers.split(':').map(number).collect();
    let bytes = |bits: u32| (bits >= 8 && bits.is_power_of_two()).then_some(u64::from(bits / 8));
    let set = |aligns: &mut Vec<(u32, u64)>, bits: u32, align: u64| match aligns.binary_search_by_key(&bits, |it| it.0)
    {
        Ok(position) => aligns[position].1 = align,
        Err(position) => aligns.insert(position, (bits, align)),
    };
    match (letters, numbers.as_deref()) {
        ("e" | "E", _) => target.big_endian = letters == "E",
        ("m" | "S" | "s" | "Fi" | "Fn", _) => {}
        ("A", Some(&[space])) => spaces.stack = space,
        ("P", Some(&[space])) => spaces.program = space,
        ("G", Some(&[space])) => target.globals_space = space,
        ("n", Some(widths)) => target.legal_ints = widths.to_vec(),
        ("ni", Some([_, listed @ ..])) => target.non_integral.extend(listed),
        ("i", Some(&[bits, align, ..])) => set(&mut target.int_aligns, bits, bytes(align)?),
        ("f", Some(&[bits, align, ..])) => set(&mut target.float_aligns, bits, bytes(align)?),
        ("v", Some(&[bits, align, ..])) => set(&mut target.vector_aligns, bits, bytes(align)?),
        ("a", Some(&[_, align, ..])) => target.aggregate_align = bytes(align.max(8))?,
        ("p" | "pu" | "pe" | "pue" | "peu", Some(&[space, bits, align, ref rest @ ..])) => {
            let index_bits = rest.get(1).copied().unwrap_or(bits);
            let layout = PointerLayout { space, bits, index_bits, align: bytes(align)? };
            match target.pointers.iter_mut().find(|known| known.space == space) {
                Some(known) => *known = layout,
                None => target.pointers.push(layout),
            }
            target.non_integral.extend((letters != "p").then_some(space));
            return (1..=bits).contains(&index_bits).then_some(());
        }
        _ => return None,
    }
    Some(())
}
