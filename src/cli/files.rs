//! Files named on the command line, where `-` is a standard stream.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Failure, bitcode};

/// The longest input, in bytes.
const MAX_INPUT: u64 = phisat::llvm::MAX_INPUT_BYTES as u64;

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The name of an input in messages.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Reads a file, and turns bitcode into text.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = || {
        let too_long = || io::Error::other(format!("it is longer than the limit of {} GiB", MAX_INPUT >> 30));
        let (source, length): (Box<dyn Read>, u64) = if is_stream(path) {
            (Box::new(io::stdin()), 0)
        } else {
            let file = File::open(path)?;
            let length = file.metadata()?.len();
            (Box::new(file), length)
        };
        let mut bytes =
            Vec::with_capacity(Some(length).filter(|&length| length <= MAX_INPUT).ok_or_else(too_long)? as usize + 1);
        source.take(MAX_INPUT + 1).read_to_end(&mut bytes)?;
        match bytes {
            _ if bytes.len() as u64 > MAX_INPUT => Err(too_long()),
            _ if bitcode::is_bitcode(&bytes) => bitcode::disassemble(&bytes),
            _ => Ok(bytes),
        }
    };
    read().map_err(|cause: io::Error| Failure::Message(format!("cannot read {}: {cause}", name(path))))
}

/// Writes a file whole or not at all. A device or a pipe is written as it is.
pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>) -> Result<(), Failure> {
    let fill = |sink: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(1 << 18, sink);
        fill(&mut buffered).and_then(|()| buffered.flush())
    };
    let written = match fs::metadata(path) {
        _ if is_stream(path) => fill(&mut io::stdout().lock()),
        Ok(existing) if !existing.is_file() => File::create(path).and_then(|mut file| fill(&mut file)),
        existing => replace(path, existing.ok(), fill),
    };
    let name = if is_stream(path) { "<stdout>".to_owned() } else { name(path) };
    written.map_err(|cause| Failure::Message(format!("cannot write {name}: {cause}")))
}

fn replace(
    path: &Path,
    existing: Option<fs::Metadata>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // A symbolic link stays one, and what it names keeps its permissions.
    let path = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    if existing.is_some() {
        // A rename would get past the file's own write protection.
        File::options().write(true).open(&path)?;
    }
    // Ctrl-C has to wait until the temporary file is gone.
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
    }
    let mut temporary = tempfile::Builder::new().prefix(".phisat").make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    fill(temporary.as_file_mut())?;
    match caught.load(Ordering::Relaxed) {
        0 => temporary.persist(path).map(drop).map_err(|failure| failure.error),
        signal => {
            drop(temporary);
            signal_hook::low_level::emulate_default_handler(signal as i32)
        }
    }
}
