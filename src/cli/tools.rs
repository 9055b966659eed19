//! LLVM's tools on PATH, which distributions install under names such as `clang-22`.

use std::cmp::Reverse;
use std::env;
use std::path::PathBuf;

/// The program that an environment variable names, unless it is empty.
pub fn chosen(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The tool under its own name.
pub fn plain(name: &str) -> Option<PathBuf> {
    folders()
        .into_iter()
        .map(|folder| folder.join(name).with_extension(env::consts::EXE_EXTENSION))
        .find(|path| path.is_file())
}

/// The `name-N` with the greatest N.
pub fn newest(name: &str) -> Option<PathBuf> {
    Some(versioned(name).into_iter().min_by_key(|&(version, _)| Reverse(version))?.1)
}

/// Each `name-N`, with its N, in the order of PATH.
pub fn versioned(name: &str) -> Vec<(u32, PathBuf)> {
    let entries = folders().into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let version = |file: &str| file.strip_prefix(name)?.strip_prefix('-')?.parse().ok();
    let tools = entries.filter_map(|entry| Some((version(entry.file_name().to_str()?)?, entry.path())));
    tools.filter(|(_, path)| path.is_file()).collect()
}

fn folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}
