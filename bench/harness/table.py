"""Results, and their Markdown and JSON forms."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import geometric_mean

from .process import CommandError, note


class Ratio(float):
    """A cell that goes into its column's geometric mean."""


Cell = str | int | float | None


def ratio(value: float, base: float) -> Ratio:
    """`value` over `base`."""
    return Ratio(value / base)


@dataclass
class Table:
    """One measure. The first column names the row."""

    name: str
    caption: str
    columns: Sequence[str]
    rows: list[list[Cell]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @contextmanager
    def row(self, name: str) -> Iterator[list[Cell]]:
        """Add a row for the caller to extend. If a command fails, the row says so and the table goes on."""
        cells: list[Cell] = [name]
        self.rows.append(cells)
        try:
            yield cells
        except CommandError as error:
            self.fault(name, error)
            cells += ["failed"] * (len(self.columns) - len(cells))

    def fault(self, subject: str, error: CommandError) -> None:
        """Record a failure, and show its cause at once."""
        self.faults.append(f"{subject}: {error}")
        note(f"fault in {self.name}, {self.faults[-1]}")

    def add_means(self) -> "Table":
        """End with the geometric mean of each column that holds nothing but ratios."""
        _, *columns = zip(*self.rows, strict=True) if self.rows else [()]
        ratios = [[cell for cell in column if isinstance(cell, Ratio) and cell > 0] for column in columns]
        means = [geometric_mean(column) if len(column) == len(self.rows) else None for column in ratios]
        if len(self.rows) > 1 and any(means):
            self.rows.append(["geometric mean", *means])
        return self

    def markdown(self) -> str:
        """The table with a heading, its columns aligned for a terminal too."""
        lines = [list(self.columns), *([_show(cell) for cell in row] for row in self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        padded = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines)
        return f"## {self.name}\n\n{self.caption}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in padded)

    def json(self) -> dict[str, object]:
        """The rows as objects keyed by column."""
        rows = [dict(zip(self.columns, row, strict=True)) for row in self.rows]
        return {"caption": self.caption, "rows": rows, "faults": self.faults}


def _show(cell: Cell) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell < 10 else f"{cell:.1f}"
    return (cell or "").replace("|", r"\|")
