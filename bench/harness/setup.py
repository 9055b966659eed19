"""What the measures work with: the corpus, LLVM, and the phisat under test."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .corpus import Corpus
from .llvm import Llvm
from .process import ROOT, Argument, CommandError, note, run
from .programs import Program

COSTS = ("count", "size", "speed")
PHISAT_LIMIT_S = 900


def build(*options: str) -> Path:
    """Have cargo build one executable of this checkout."""
    command = ("cargo", "build", *options, "--message-format=json-render-diagnostics")
    messages = map(json.loads, run(*command, "--manifest-path", ROOT / "Cargo.toml").splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


@dataclass
class Setup:
    """The choices of one run."""

    corpus: Corpus
    llvm: Llvm
    programs: list[Program]
    scratch: Path
    binary: Path | None
    rules: Path | None
    runs: int

    @property
    def hosted(self) -> list[Program]:
        """The chosen programs that have every stage and run on this machine."""
        return [program for program in self.programs if program.driver]

    def modules(self, stages: Sequence[str]) -> list[tuple[Program, str]]:
        """Each chosen program at each of these stages that it has."""
        return [(program, stage) for stage in stages for program in self.programs if stage in program.stages]

    @cached_property
    def phisat(self) -> Path:
        """The given binary, or else a release build of this checkout."""
        if self.binary:
            return self.binary.resolve()
        note("building phisat")
        return build("--release", "--bin=phisat")

    def output(self) -> Path:
        """Where the next result goes, cleared so that an old one cannot pass for it."""
        path = self.scratch / "output.ll"
        path.unlink(missing_ok=True)
        return path

    def command(self, module: Path, output: Path, *options: str) -> list[Argument]:
        """The command that optimizes a module."""
        rules: list[Argument] = ["--rules", self.rules] if self.rules else []
        return [self.phisat, "opt", module, "-o", output, "--strict", *rules, *options]

    def optimize(self, module: Path, cost: str, *options: str) -> Path:
        """Run phisat. The result lasts until the next call."""
        output = self.output()
        command = self.command(module, output, "--cost", cost, *options)
        run(*command, limit_s=PHISAT_LIMIT_S)
        if not output.exists():
            raise CommandError(f"phisat wrote no output for {module}")
        return output
