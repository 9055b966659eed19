"""LZ4 through its own build files, with `phisat cc` as the compiler."""

import shlex
import shutil
from collections.abc import Callable
from filecmp import cmp
from pathlib import Path

from .process import ROOT, Argument, CommandError, Usage, best_usage, least, run
from .programs import crates
from .setup import Setup
from .table import Table, ratio

CLANG = "clang-22"
LEVELS = ("-O2 -g", "-Oz")
MOST_RUNS = 3

System = Callable[[Path, list[Argument]], tuple[list[Argument], Path]]
"""Prepares a copy of the sources in an environment. Returns the command that builds, and the program that it makes."""


def _make(folder: Path, environment: list[Argument]) -> tuple[list[Argument], Path]:
    return [*environment, "make", "-C", folder], folder / "programs" / "lz4"


def _cmake(folder: Path, environment: list[Argument]) -> tuple[list[Argument], Path]:
    # A build type would add a level of its own.
    run(*environment, "cmake", "-S", folder / "build" / "cmake", "-B", folder / "out", "-DCMAKE_BUILD_TYPE=None")
    return [*environment, "cmake", "--build", folder / "out"], folder / "out" / "lz4"


SYSTEMS: dict[str, System] = {"make": _make, "cmake": _cmake}


def builds(setup: Setup) -> Table:
    """Build with clang, with clang in two steps, and with phisat between those."""
    caption = "The best build of LZ4 with each compiler, a job at a time. Each lz4 round-trips a file."
    ratios = [f"{time} over {base}" for base in ("two steps", "clang") for time in ("wall", "CPU")]
    table = Table("builds", caption, ["build", "clang CPU s", "two steps CPU s", "phisat CPU s", *ratios])
    compilers = [CLANG, str(ROOT / "bench" / "two-steps"), f"{setup.phisat} cc"]
    for name, system in SYSTEMS.items():
        for level in LEVELS:
            with table.row(f"{name}, {level}") as row:
                turns = range(min(setup.runs, MOST_RUNS))
                clang, steps, ours = least([[_build(setup, system, cc, level) for cc in compilers] for _ in turns])
                row += [clang.cpu_s, steps.cpu_s, ours.cpu_s]
                for base in (steps, clang):
                    row += [ratio(ours.wall_s, base.wall_s), ratio(ours.cpu_s, base.cpu_s)]
    return table.add_means()


def phisat_environment(rules: Path | None = None) -> list[Argument]:
    """What goes before a command that runs `phisat cc`."""
    flags = ["--strict", *(["--rules", str(rules.resolve())] if rules else [])]
    return ["env", f"PHISAT_CLANG={CLANG}", f"PHISAT_FLAGS={shlex.join(flags)}"]


def _build(setup: Setup, system: System, compiler: str, level: str) -> Usage:
    folder = setup.scratch / "lz4"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(crates()["lz4-sys"] / "liblz4", folder)
    environment = [*phisat_environment(setup.rules), "MAKEFLAGS=", f"CC={compiler}", f"CFLAGS={level}"]
    command, lz4 = system(folder, environment)
    [usage] = best_usage([command], runs=1)
    original, packed, unpacked = folder / "lib" / "lz4.c", folder / "packed.lz4", folder / "unpacked"
    for strength in ("-1", "-9", "-12"):
        run(lz4, "-f", strength, original, packed)
        run(lz4, "-f", "-d", packed, unpacked)
        if packed.stat().st_size >= original.stat().st_size or not cmp(original, unpacked, shallow=False):
            raise CommandError(f"lz4 {strength} from {compiler} {level} does not round-trip {original.name}")
    return usage
