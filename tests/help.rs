//! The help of every subcommand.

use std::process::Command;

/// Checks a command's help, and that of all below it. Returns how many there are that run.
fn check(path: &[&str]) -> usize {
    let done = Command::new(env!("CARGO_BIN_EXE_phisat")).args(path).arg("--help").output().unwrap();
    assert!(done.status.success(), "{path:?}");
    let help = String::from_utf8(done.stdout).unwrap();
    let section = |title: &str| {
        let lines = help.lines().skip_while(|line| !line.starts_with(title)).skip(1);
        lines.take_while(|line| line.starts_with(' ')).collect::<Vec<_>>()
    };
    let command = format!("phisat {}", path.join(" "));
    assert!(path.is_empty() || section("Example").iter().any(|line| line.contains(&command)), "{command}:\n{help}");
    let below = section("Commands:").into_iter().filter_map(|line| line.split_whitespace().next());
    below.filter(|&name| name != "help").map(|name| check(&[path, &[name]].concat())).sum::<usize>().max(1)
}

#[test]
fn every_subcommand_shows_an_example_of_itself() {
    assert!(check(&[]) >= 4, "the subcommands were not found");
}
