"""LLVM's own test files as inputs: all must survive, and on some phisat is compared with the seed peer."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .diff import opcode_changes
from .process import CommandError
from .setup import COSTS, Setup
from .table import Cell, Table

COMPARED_FOLDERS = ("JumpThreading", "SimplifyCFG")


def tests(setup: Setup, root: Path, verbose: bool) -> Iterator[Table]:
    """Yield the summary by folder and, if `verbose`, the functions where the peer ends with fewer instructions."""
    caption = (
        "Files that fail `--strict` or LLVM's verifier under some cost model, and the functions where "
        "`--cost count` leaves no more instructions than seed."
    )
    table = Table("tests", caption, ["folder", "files", "failed", "functions", "no worse", "share"])
    columns = ["function", "input", "seed", "phisat", "opcodes, phisat less seed"]
    losses = Table("losses", "Functions of LLVM's tests where seed leaves fewer instructions.", columns)
    tallies: dict[str, Counter[str]] = {}
    for file in sorted(root.rglob("*.ll")):
        name = file.relative_to(root)
        folder = name.parts[0] if name.parent.parts else root.resolve().name
        tally = tallies.setdefault(folder, Counter())
        tally["files"] += 1
        try:
            for cost in COSTS:
                setup.llvm.verify(setup.optimize(file, cost))
        except CommandError as error:
            table.fault(str(name), error)
            tally["failed"] += 1
            # The functions of a failed file count as losses.
            tally["functions"] += len(setup.llvm.census(file)) if folder in COMPARED_FOLDERS else 0
            continue
        if folder in COMPARED_FOLDERS:
            functions, lost = len(setup.llvm.census(file)), list(_losses(setup, file, name))
            tally.update({"functions": functions, "no worse": functions - len(lost)})
            losses.rows += lost
    for folder, tally in [*tallies.items(), ("all", sum(tallies.values(), Counter[str]()))]:
        functions, good = tally["functions"], tally["no worse"]
        compared: list[Cell] = [functions, good, good / functions] if functions else [None] * 3
        table.rows.append([folder, tally["files"], tally["failed"], *compared])
    if verbose:
        yield losses
    yield table


def _losses(setup: Setup, file: Path, name: Path) -> Iterator[list[Cell]]:
    modules = (file, setup.llvm.peer("seed", file), setup.optimize(file, "count"))
    original, seed, ours = map(setup.llvm.census, modules)
    for function in original:
        counts = [sum(census[function].values()) for census in (original, seed, ours)]
        if counts[2] > counts[1]:
            yield [f"{name} @{function}", *counts, opcode_changes(seed[function], ours[function])]
