//! The `phisat` command.

fn main() {}
