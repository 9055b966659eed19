"""Whether phisat's output is right, on every program at every stage under every cost model."""

from collections.abc import Sequence

from .corpus import digest
from .process import CommandError
from .programs import Program
from .setup import COSTS, Setup
from .table import Table


def faults(setup: Setup, stages: Sequence[str], level: str) -> Table:
    """Check each output, running it after `llc` at a level."""
    caption = (
        "Each output passes `--strict` and LLVM's verifier, is the same for one and two threads, and, "
        f"unless freestanding, prints the input's checksum after `llc {level}`."
    )
    table = Table("faults", caption, ["module", *COSTS])
    for program, stage in setup.modules(stages):
        with table.row(f"{program.name}.{stage}") as row:
            for cost in COSTS:
                try:
                    _check(setup, program, stage, cost, level)
                    row.append("ok")
                except CommandError as error:
                    table.fault(f"{program.name}.{stage}, {cost}", error)
                    row.append("failed")
    table.caption += f" Faults: {len(table.faults)}."
    return table


def _check(setup: Setup, program: Program, stage: str, cost: str, level: str) -> None:
    module = setup.corpus.module(program, stage)
    on_one_thread = digest(setup.optimize(module, cost, "--threads", "1"))
    output = setup.optimize(module, cost, "--threads", "2")
    if digest(output) != on_one_thread:
        raise CommandError("the output differs between one thread and two")
    if not program.driver:
        setup.llvm.verify(output)
        return
    expected, printed = (setup.llvm.checksum(program, file, level) for file in (module, output))
    if printed != expected:
        raise CommandError(f"prints {printed!r} instead of {expected!r}")
