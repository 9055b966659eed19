//! Speed, as the instructions in the assembly times how often llc expects their blocks to run.

use std::collections::HashMap;

use memchr::memmem;
use phisat::{Judge, JudgeError};

use super::Llc;

/// Costs are in this part of an instruction.
const PARTS: f64 = 4096.0;

/// The parts of a triple that stand for ELF. In other formats, llc crashes when asked for its frequencies.
const ELF_SYSTEMS: [&str; 5] = ["-linux", "bsd", "-elf", "-eabi", "-fuchsia"];

/// It has no llc, and so no word on any function, for a target that llc cannot tell of.
pub struct Steps(Option<Llc>);

impl Steps {
    pub fn new(triple: &str) -> Steps {
        let is_elf = ELF_SYSTEMS.iter().any(|part| triple.contains(part)) && !triple.starts_with("wasm");
        Steps(is_elf.then(Llc::find))
    }
}

#[derive(Default)]
struct Listing {
    /// The instructions of each block, and of the one that is being read.
    lengths: Vec<u32>,
    length: u32,
    frequencies: Vec<f64>,
}

impl Judge for Steps {
    fn functions(&self, text: &[u8], names: &[&[u8]]) -> Result<Vec<Option<u64>>, JudgeError> {
        let Some(llc) = &self.0 else { return Ok(vec![None; names.len()]) };
        let assembly = llc.run(text, &["-basic-block-address-map", "-pgo-analysis-map=bb-freq"])?;
        let listings = read(&assembly);
        Ok(names.iter().map(|name| listings.get(name.strip_prefix(b"\x01").unwrap_or(name))?.cost()).collect())
    }
}

impl Listing {
    fn cost(&self) -> Option<u64> {
        let entry = *self.frequencies.first().filter(|_| self.frequencies.len() == self.lengths.len())?;
        // By llc's guess of 32 turns for each loop, nothing but the deepest loop would count.
        let weight = |frequency: f64| (frequency / entry).min((frequency / entry).sqrt());
        let costs = self.lengths.iter().zip(&self.frequencies).map(|(&length, &it)| f64::from(length) * weight(it));
        Some((costs.sum::<f64>() * PARTS) as u64)
    }
}

fn read(assembly: &[u8]) -> HashMap<&[u8], Listing> {
    const BEGIN: &[u8] = b"-- Begin function ";
    let (mut listings, mut name) = (HashMap::<_, Listing>::new(), &[][..]);
    for line in assembly.split(|&byte| byte == b'\n') {
        name = memmem::find(line, BEGIN).map_or(name, |start| &line[start + BEGIN.len()..]);
        let listing = listings.entry(name).or_default();
        match line {
            [b'\t', letter, ..] if letter.is_ascii_alphabetic() => listing.length += 1,
            _ if line.starts_with(b".LBB_END") => listing.lengths.push(std::mem::take(&mut listing.length)),
            _ if line.ends_with(b" basic block frequency") => listing.frequencies.extend(number(line)),
            _ => {}
        }
    }
    listings
}

/// The LEB128 number that a `.byte` or an `.ascii` directive spells.
fn number(line: &[u8]) -> Option<f64> {
    let Some(mut rest) = line.strip_prefix(b"\t.ascii\t\"") else {
        return str::from_utf8(line).ok()?.split_whitespace().nth(1)?.parse().ok();
    };
    let (mut number, mut scale) = (0.0, 1.0);
    loop {
        let (byte, length) = match *rest {
            [b'\\', b'0'..=b'3', ..] => (u8::from_str_radix(str::from_utf8(rest.get(1..4)?).ok()?, 8).ok()?, 4),
            [b'\\', letter, ..] => (b"btnvfr".iter().position(|&it| it == letter).map_or(letter, |it| 8 + it as u8), 2),
            _ => (*rest.first()?, 1),
        };
        (number, scale, rest) = (number + f64::from(byte & 0x7f) * scale, scale * 128.0, &rest[length..]);
        if byte < 0x80 {
            return Some(number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_every_spelling() {
        assert_eq!(number(b"\t.byte\t17   # basic block frequency"), Some(17.0));
        assert_eq!(number(br#"	.ascii	"\201\200\001"  // basic block frequency"#), Some(16385.0));
        for (last, value) in [(r"\t", 9), (r"\r", 13), (r#"\""#, 34), (r"\\", 92), ("3", 51)] {
            assert_eq!(number(format!("\t.ascii\t\"\\200{last}\"").as_bytes()), Some(f64::from(value) * 128.0));
        }
    }

    #[test]
    fn blocks_count_by_their_damped_frequencies() {
        let assembly = b"\t.globl\tf  # -- Begin function f\nf:\n\tpush\n\t.cfi_x\n.LBB_END0_0:\n\tadd\n\tjne\n\
            .LBB_END0_1:\n\tret\n.LBB_END0_2:\n\t.byte\t4 # basic block frequency\n\
            \t.byte\t64 # basic block frequency\n\t.byte\t2 # basic block frequency\n\
            \t.globl\tg  # -- Begin function g\n\tret\n";
        let listings = read(assembly);
        assert_eq!(listings[&b"f"[..]].cost(), Some((9.5 * PARTS) as u64));
        assert_eq!(listings[&b"g"[..]].cost(), None);
    }
}
