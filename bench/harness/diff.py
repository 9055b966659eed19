"""Where phisat's instruction count differs from a peer's, by opcode and by function."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from .setup import Setup
from .table import Table

SHOWN_OPCODES = 6


def opcode_changes(theirs: Mapping[str, int], ours: Mapping[str, int]) -> str:
    """The largest differences between two counts of opcodes, such as `+3 load, -1 phi`."""
    changes = Counter(ours)
    changes.subtract(theirs)
    largest = sorted(changes.items(), key=lambda item: (-abs(item[1]), item[0]))[:SHOWN_OPCODES]
    return ", ".join(f"{change:+} {opcode}" for opcode, change in largest if change)


def diff(setup: Setup, module: Path, peer: str, cost: str, top: int, keep: Path | None) -> Iterator[Table]:
    """Yield the totals by opcode, then the functions that phisat loses and wins by most."""
    modules = {"input": module, peer: setup.llvm.peer(peer, module), "phisat": setup.optimize(module, cost)}
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        for name in (peer, "phisat"):
            shutil.copyfile(modules[name], keep / f"{module.stem}.{name}.ll")
    censuses = [setup.llvm.census(file) for file in modules.values()]
    _, theirs, ours = censuses
    columns = [*modules, "difference"]

    totals = [sum(map(Counter, census.values()), Counter[str]()) for census in censuses]
    by_opcode = {opcode: [total[opcode] for total in totals] for opcode in sum(totals, Counter[str]())}
    table = Table(
        "opcodes", f"Instructions in {module.name}; differences are phisat less {peer}.", ["opcode", *columns]
    )
    for opcode, counts in [*_by_loss(by_opcode), ("all", [total.total() for total in totals])]:
        table.rows.append([opcode, *counts, _loss(counts)])
    yield table

    ranked = _by_loss({function: [sum(census[function].values()) for census in censuses] for function in ours})
    for name, winner, chosen in (
        ("losses", peer, [item for item in ranked if _loss(item[1]) > 0]),
        ("wins", "phisat", [item for item in reversed(ranked) if _loss(item[1]) < 0]),
    ):
        lead = sum(abs(_loss(counts)) for _, counts in chosen)
        caption = (
            f"{winner} leaves fewer instructions in {len(chosen):,} of {len(ranked):,} functions, {lead:,} in all."
        )
        table = Table(name, caption, ["function", *columns, "opcodes"])
        for function, counts in chosen[:top]:
            table.rows.append([function, *counts, _loss(counts), opcode_changes(theirs[function], ours[function])])
        yield table


def _loss(counts: list[int]) -> int:
    _, theirs, ours = counts
    return ours - theirs


def _by_loss(counts: dict[str, list[int]]) -> list[tuple[str, list[int]]]:
    return sorted(counts.items(), key=lambda item: (-_loss(item[1]), item[0]))
