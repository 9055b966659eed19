"""How well the size models agree with llc, and what they do to calls into the runtime."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from zlib import crc32

from . import linear
from .candidates import ESTIMATES, MODELS, variants
from .linear import Candidate, Instruction, Weights
from .process import CommandError, run
from .setup import Setup, build
from .table import Table

SUFFIXES = {"aarch64": "aarch64", "thumb": "thumbv6m", "rv32": "riscv32", "wasm32": "wasm32"}
TARGETS = {"x86-64": ("zlib", "lz4", "lua", "regex")} | {
    target: (f"zlib-{suffix}", f"lz4-{suffix}") for target, suffix in SUFFIXES.items()
}
VARIANTS = 20
# These have ten times the functions of the others.
FEWER_VARIANTS = {"lua": 6, "regex": 4}
# The signs of changes by at least so many bytes are also judged on their own.
BYTES = (8, 16)
# A call or a tail call, on any of the targets, of a helper such as __aeabi_uidiv, __muldi3 or memcpy.
RUNTIME_CALL = re.compile(r"^\t(?:bl?|call|tail)\t(__\w+|mem(?:cpy|move|set|cmp))\b", re.MULTILINE)


def signs(setup: Setup, refit: bool = False) -> Table:
    """Judge each model on the held-out candidates, after fitting it to the others if asked to."""
    caption = "Held-out candidates, and the share whose sign the `size` model gets right, the two kinds weighing alike."
    columns = ["target", "in the fit", "shrink", "grow", "estimates", "model", *(f"from {it} bytes" for it in BYTES)]
    table = Table("signs", caption, columns)
    for target, names in TARGETS.items():
        modules = [setup.corpus.module(program, "Oz") for program in setup.programs if program.name in names]
        if not modules:
            continue
        with table.row(target) as row:
            candidates = [candidate for module in modules for candidate in _candidates(setup, target, module)]
            held_out = [candidate for candidate in candidates if is_held_out(candidate)]
            others = [candidate for candidate in candidates if not is_held_out(candidate)]
            kinds = [[it for it in held_out if it.growth < 0], [it for it in held_out if it.growth > 0]]
            if not all(kinds):
                raise CommandError("the candidates do not both shrink and grow")
            estimates, model = (ESTIMATES / f"{target}.toml").read_text(), MODELS / f"{target}.toml"
            if refit:
                fitted = linear.write(estimates, linear.fit(linear.read(estimates), others))
                model.write_text(f"# Written by bench/fit, from bench/estimates/{model.name}.\n{fitted}")
            row += [len(others), *map(len, kinds)]
            row += [accuracy(linear.read(text), kinds) for text in (estimates, model.read_text())]
            for least in BYTES:
                large = [[it for it in kind if abs(it.growth) >= least] for kind in kinds]
                row.append(accuracy(linear.read(model.read_text()), large) if all(large) else None)
    return table


def runtime_calls(setup: Setup) -> Table:
    """Count the calls that freestanding programs make to the compiler's helpers."""
    caption = "Calls into the runtime after `--cost size` on the Oz stage, and the helpers that are called more often."
    table = Table("runtime", caption, ["program", "Oz", "phisat", "gained"])

    def calls(module: Path) -> Counter[str]:
        llc = ("llc-22", "-O2", "-relocation-model=pic", "-enable-machine-outliner=never", module, "-o", "-")
        return Counter(setup.corpus.remember("runtime calls", module, lambda: RUNTIME_CALL.findall(run(*llc))))

    for program in (program for program in setup.programs if not program.driver):
        with table.row(program.name) as row:
            module = setup.corpus.module(program, "Oz")
            before, after = calls(module), calls(setup.optimize(module, "size"))
            row += [before.total(), after.total(), ", ".join(after - before) or "none"]
    return table


def is_held_out(candidate: Candidate) -> bool:
    """A third of the functions stay out of the fit, with all their candidates."""
    return crc32(candidate.function.encode()) % 3 == 0


def accuracy(weights: Weights, kinds: Sequence[Sequence[Candidate]]) -> float:
    """The mean, over the kinds, of the share of right signs. A prediction of no change is wrong."""
    return fmean(fmean(linear.predict(weights, it) * it.growth > 0 for it in kind) for kind in kinds)


def _candidates(setup: Setup, target: str, module: Path) -> Iterator[Candidate]:
    before = census(module)
    for variant in variants(setup, target, module, FEWER_VARIANTS.get(module.name.partition(".")[0], VARIANTS)):
        after = census(variant.module)
        for function, growth in variant.growth.items():
            after[function].subtract(before[function])
            change = Counter({instruction: count for instruction, count in after[function].items() if count})
            tables = sum(it.operands * count for it, count in change.items() if it.operation == "table")
            yield Candidate(function, change, growth + tables)


def census(module: Path) -> dict[str, Counter[Instruction]]:
    """What the optimizer of this checkout asks a cost model about each function."""
    functions: defaultdict[str, Counter[Instruction]] = defaultdict(Counter)
    for line, count in Counter(run(_census_tool(), module).splitlines()).items():
        function, operation, *numbers = line.rsplit(maxsplit=4)
        key = re.sub(r"\B(?=[A-Z])", "_", operation).lower()
        functions[function][Instruction(key, *map(int, numbers))] = count
    return functions


@cache
def _census_tool() -> Path:
    return build("--profile=quick", "--example=census")
