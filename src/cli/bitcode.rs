//! LLVM bitcode, which `llvm-dis` turns into text.

use std::cmp::Reverse;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::tools;

const MAGIC: &[u8] = b"BC\xC0\xDE";
/// Starts the header that Apple's targets put before the bitcode.
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
const VARIABLE: &str = "PHISAT_LLVM_DIS";

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

pub fn disassemble(bitcode: &[u8]) -> io::Result<Vec<u8>> {
    let tool = tools::chosen(VARIABLE).map_or_else(|| disassembler(writer_version(bitcode)), Ok)?;
    let mut input = tempfile::tempfile()?;
    input.write_all(bitcode)?;
    input.rewind()?;
    let failed = |cause: &str| io::Error::other(format!("it is bitcode, and {} {cause}", tool.display()));
    let done =
        Command::new(&tool).stdin(input).output().map_err(|cause| failed(&format!("does not start: {cause}")))?;
    if !done.status.success() {
        return Err(failed(&format!("refuses it ({})\n{}", done.status, String::from_utf8_lossy(&done.stderr))));
    }
    if done.stdout.is_empty() {
        return Err(failed("finds no module in it"));
    }
    Ok(without_summary(done.stdout))
}

/// Drops the summary for link-time optimization, which LLVM prints last. It would no longer match the code.
pub fn without_summary(mut text: Vec<u8>) -> Vec<u8> {
    text.truncate(memchr::memmem::find(&text, b"\n^0 = ").unwrap_or(text.len()));
    text
}

/// The oldest `llvm-dis` that is new enough, because a newer one writes text that the user's LLVM may not read.
fn disassembler(needed: Option<u32>) -> io::Result<PathBuf> {
    let mut found = tools::versioned("llvm-dis");
    if !found.iter().any(|&(version, _)| Some(version) == needed) {
        found.extend(tools::plain("llvm-dis").and_then(|path| Some((tool_version(&path)?, path))));
    }
    let best = match needed {
        Some(needed) => found.iter().filter(|(version, _)| *version >= needed).min_by_key(|(version, _)| version),
        None => found.iter().min_by_key(|(version, _)| Reverse(version)),
    };
    best.map(|(_, path)| path.clone()).ok_or_else(|| {
        let writer = needed.map_or(String::new(), |version| format!(" of LLVM {version}"));
        let newest = found.iter().map(|(version, _)| version).max();
        let lack = newest.map_or("there is no llvm-dis on PATH".to_owned(), |version| {
            format!("the newest llvm-dis on PATH is of LLVM {version}")
        });
        io::Error::other(format!("it is bitcode{writer}, and {lack}; install one, or name one in {VARIABLE}"))
    })
}

fn tool_version(tool: &Path) -> Option<u32> {
    let banner = String::from_utf8(Command::new(tool).arg("--version").output().ok()?.stdout).ok()?;
    major(banner.split_once("LLVM version ")?.1)
}

fn major(version: &str) -> Option<u32> {
    version.split_once('.')?.0.parse().ok()
}

/// The version in the writer's name, such as `LLVM22.1.8`, if the file starts the way that LLVM starts one.
fn writer_version(bitcode: &[u8]) -> Option<u32> {
    const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    const UNABBREVIATED: u32 = 3;
    let start = match bitcode.starts_with(WRAPPER_MAGIC) {
        true => u32::from_le_bytes(*bitcode.get(8..)?.first_chunk()?) as usize,
        false => 0,
    };
    let mut bits = Bits { bytes: bitcode.get(start..)?, position: 0 };
    // The magic number, the identification block's header, and the abbreviation for names of six-bit characters.
    bits.position = 32 + 64 + 27;
    let is_abbreviated = bits.fixed(5)? != UNABBREVIATED;
    if !is_abbreviated {
        let _record_code = bits.variable()?;
    }
    let length = bits.variable()?;
    let mut character = || match is_abbreviated {
        true => Some(char::from(CHAR6[bits.fixed(6)? as usize])),
        false => char::from_u32(bits.variable()?),
    };
    let name: String = (0..length.min(16)).map_while(|_| character()).collect();
    major(name.strip_prefix("LLVM")?)
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<u32> {
        let window = u16::from_le_bytes(*self.bytes.get(self.position / 8..)?.first_chunk()?);
        let value = u32::from(window) >> (self.position % 8) & ((1 << width) - 1);
        self.position += width;
        Some(value)
    }

    /// A number below 1024, in one or two chunks of five bits and a continuation bit.
    fn variable(&mut self) -> Option<u32> {
        let low = self.fixed(6)?;
        Some(if low < 32 { low } else { low - 32 + 32 * self.fixed(6).filter(|&high| high < 32)? })
    }
}
