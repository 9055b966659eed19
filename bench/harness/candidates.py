"""Rewritten functions, good and bad, each with the change in bytes that llc makes of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from .llvm import FUNCTION
from .process import ROOT, note, run
from .setup import Setup

ESTIMATES = ROOT / "bench" / "estimates"
MODELS = ROOT / "extract" / "models" / "size"
# Longer functions take most of llc's time, and each is still only one candidate.
MAX_LINES = 600
SYMBOL = re.compile(r"^\d+ (\d+) [tTwW] (\S+)$", re.MULTILINE)
JUMP_TABLES = re.compile(r"^\.rodata\.(\S+) +(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Variant:
    """A module with some functions rewritten, and by how many bytes the code of each has grown."""

    module: Path
    growth: dict[str, int]


def variants(setup: Setup, target: str, module: Path, count: int) -> Iterator[Variant]:
    """Optimize a module under random prices and with random rule files. No candidate comes twice."""
    whole = module.read_text()
    seen = {(name, body) for name, body in FUNCTION.findall(whole)}
    short = setup.scratch / "short.ll"
    short.write_text(_keep_only({name for name, body in seen if body.count("\n") <= MAX_LINES}, whole))
    seen |= set(FUNCTION.findall(short.read_text()))
    before = function_bytes(setup, short)
    for seed in range(count):
        note(f"variant {seed + 1} of {count} of {module.name}")
        random = Random(f"{module.name} {seed}")
        model = setup.scratch / "random.toml"
        # Neither is ever fitted. The generic model knows nothing of llc, and so makes more blunders.
        model.write_text(_random_model(random, ESTIMATES / f"{target}.toml" if seed % 2 else MODELS / "generic.toml"))
        files = sorted(file.name for file in (setup.rules or ROOT / "rules").glob("*.rules"))
        left_out = [f"--without={file}" for file in files if random.random() < 0.3]
        text = setup.optimize(short, str(model), *left_out).read_text()
        fresh = {(name, body) for name, body in FUNCTION.findall(text) if body.count("\n") <= MAX_LINES} - seen
        seen |= fresh
        names = {name for name, _ in fresh}
        variant = setup.scratch / "variant.ll"
        variant.write_text(_keep_only(names, text))
        after = function_bytes(setup, variant)
        yield Variant(variant, {name: after[name] - before[name] for name in sorted(names & before.keys())})


def function_bytes(setup: Setup, module: Path) -> dict[str, int]:
    """The size of each function with its jump tables. Outlining is off, for it ties functions together."""

    def measure() -> dict[str, int]:
        with TemporaryDirectory() as scratch:
            output = Path(scratch, "module.o")
            options = ("-O2", "-relocation-model=pic", "-function-sections", "-enable-machine-outliner=never")
            run("llc-22", *options, "-filetype=obj", module, "-o", output)
            symbols = SYMBOL.findall(run("llvm-nm-22", "--print-size", "--radix=d", output))
            tables = dict(JUMP_TABLES.findall(run("llvm-size-22", "-A", output)))
        return {name: int(size) + int(tables.get(name, 0)) for size, name in symbols}

    return setup.corpus.remember("function bytes", module, measure)


def _random_model(random: Random, model: Path) -> str:
    """A model with each operation's price scaled at random."""

    def scale(line: str) -> str:
        factor = random.lognormvariate(0, 1.3)
        return re.sub(r"(?<== )[\d.]+", lambda number: f"{min(float(number[0]) * factor, 9999):.3f}", line)

    head, section, prices = model.read_text().partition("[fixed]")
    return head + section + "\n".join(map(scale, prices.splitlines()))


def _keep_only(names: set[str], text: str) -> str:
    """Empty the other functions, except those whose labels the module may name."""

    def body(function: re.Match[str]) -> str:
        is_kept = function[1] in names or "indirectbr" in function[2]
        return function[0] if is_kept else function[0].removesuffix(function[2]) + "  unreachable\n"

    return FUNCTION.sub(body, text)
