"""Every subcommand, on a small and a large input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .builds import phisat_environment
from .process import ROOT, Argument, CommandError, best_usage, run
from .programs import PROGRAMS, crates
from .setup import PHISAT_LIMIT_S, Setup
from .table import Table

# `phisat verify` exits with 3 if it refutes nothing and leaves a function undecided.
UNDECIDED_IS_FINE = ("sh", "-c", '"$@" || test $? = 3', "sh")


@dataclass(frozen=True)
class Case:
    """An input, and the words after the subcommand."""

    name: str
    words: list[Argument]


def commands(setup: Setup) -> Table:
    """Time each subcommand that the help lists. One without inputs here is a fault."""
    columns = [f"{size}{measure}" for size in ("small", "large") for measure in ("", " s", " CPU s", " MiB")]
    table = Table("commands", "Each subcommand, with the shipped rules and two cores.", ["subcommand", *columns])
    cases = _cases(setup)
    for path in _subcommands(setup.phisat, []):
        name = " ".join(path)
        with table.row(name) as row:
            if name not in cases:
                raise CommandError(f"{Path(__file__).name} has no inputs for it")
            before = {"verify": UNDECIDED_IS_FINE, "cc": phisat_environment(), "c++": phisat_environment()}
            # Only the first run of `rules init` finds a new folder.
            runs = 1 if name == "rules init" else setup.runs
            for case in cases[name]:
                command: list[Argument] = [*before.get(name, ()), setup.phisat, *path, *case.words]
                [usage] = best_usage([command], runs, PHISAT_LIMIT_S)
                row += [case.name, usage.wall_s, usage.cpu_s, usage.peak_mib]
    return table


def _subcommands(phisat: Path, path: list[str]) -> Iterator[list[str]]:
    listing = run(phisat, *path, "--help").partition("\nCommands:\n")[2].partition("\n\n")[0]
    if not listing:
        yield path
    for name in re.findall(r"^  (\S+)", listing, re.MULTILINE):
        if name != "help":
            yield from _subcommands(phisat, [*path, name])


def _cases(setup: Setup) -> dict[str, tuple[Case, Case]]:
    modules = {p.name: setup.corpus.module(p, "ssa") for p in PROGRAMS if p.name in ("sqlite", "lz4")}
    modules["tour"] = ROOT / "examples" / "tour.ll"
    output: list[Argument] = ["-o", setup.scratch / "output"]
    rules, copy = ROOT / "rules" / "casts.rules", setup.scratch / "rules"
    lz4, lua = crates()["lz4-sys"] / "liblz4" / "lib", crates()["lua-src"] / "lua-5.4.9"

    def module(name: str, *words: Argument) -> Case:
        return Case(name, [modules[name], *words])

    def function(name: str, function: str) -> Case:
        return Case(f"@{function}", [modules[name], "--function", function])

    def pair(name: str, *words: Argument) -> Case:
        result = setup.scratch / f"{name}.optimized.ll"
        run(setup.phisat, "opt", modules[name], "-o", result)
        return Case(" ".join(map(str, [name, *words])), [modules[name], result, *words])

    def source(path: Path, *words: Argument) -> Case:
        return Case(path.name, ["-O2", "-c", *words, path, *output])

    rule_sets = Case(rules.name, [rules]), Case("shipped", [])
    return {
        "opt": (module("tour", *output), module("sqlite", *output)),
        "cc": (source(lua / "lzio.c"), source(lz4 / "lz4.c")),
        "c++": (source(lua / "lzio.c", "-xc++"), source(lua / "lvm.c", "-xc++")),
        "compare": (module("tour"), module("lz4")),
        "explain": (function("tour", "scan"), function("sqlite", "sqlite3VdbeExec")),
        "report": (module("tour", *output), module("sqlite", *output)),
        "verify": (pair("tour"), pair("sqlite", "--solver-limit=0")),
        "prove": (Case(rules.name, [rules]), Case("shipped --quick", ["--quick"])),
        "rules init": (Case("a new folder", [copy]), Case("a full one", [copy])),
        "rules list": rule_sets,
        "rules test": rule_sets,
    }
