"""The corpus folder: compiled modules, and remembered results that depend only on a module and on LLVM."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, cast

from . import programs
from .process import note, run
from .programs import Program

T = TypeVar("T")


def digest(path: Path) -> str:
    """The hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Corpus:
    """Files appear by renaming, so runs may share a folder and be interrupted."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._results = folder / "results"
        self._results.mkdir(parents=True, exist_ok=True)

    def module(self, program: Program, stage: str) -> Path:
        """A program at a stage, compiled if it is missing or its recipe has changed."""
        path = self.folder / f"{program.name}.{stage}.ll"
        stamp = self._results / f"{path.name}.recipe"
        recipe = _key(programs.recipe(program, stage))
        if not (path.exists() and stamp.exists() and stamp.read_text() == recipe):
            note(f"compiling {path.name}")
            with TemporaryDirectory(dir=self.folder) as scratch:
                programs.compile_module(program, stage, Path(scratch)).replace(path)
            stamp.write_text(recipe)
        return path

    def derive(self, what: str, module: Path, make: Callable[[Path], object]) -> Path:
        """A file that depends only on `what` and a module's bytes. `make` writes it once; failures are not kept."""
        path = self._results / _key([what, digest(module)])
        if not path.exists():
            with TemporaryDirectory(dir=self.folder) as scratch:
                draft = Path(scratch, "draft")
                make(draft)
                draft.replace(path)
        return path

    def remember(self, what: str, module: Path, compute: Callable[[], T]) -> T:
        """Like `derive`, for a value that JSON can hold."""
        path = self.derive(what, module, lambda draft: draft.write_text(json.dumps(compute())))
        return cast(T, json.loads(path.read_text()))


def _key(parts: list[str]) -> str:
    return hashlib.sha256(repr([_tool_versions(), *parts]).encode()).hexdigest()


@cache
def _tool_versions() -> str:
    return run("clang-22", "-dumpversion") + run("rustc", "--version")
