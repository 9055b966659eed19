"""How good the code is: instructions left, bytes, instructions executed, and each rule file's part."""

from statistics import geometric_mean

from .process import ROOT, CommandError, best_usage
from .setup import Setup
from .table import Table, ratio


def left(setup: Setup) -> Table:
    """Count the IR instructions that remain of the ssa stage."""
    columns = ["program", "input", "seed", "gvn", "phisat", "over input", "over seed", "over gvn"]
    table = Table("left", "IR instructions after `--cost count` on the ssa stage.", columns)
    llvm = setup.llvm
    for program in setup.hosted:
        with table.row(program.name) as row:
            module = setup.corpus.module(program, "ssa")
            others = [llvm.instructions(m) for m in (module, llvm.peer("seed", module), llvm.peer("gvn", module))]
            row += others
            ours = llvm.instructions(setup.optimize(module, "count"))
            row += [ours, *(ratio(ours, other) for other in others)]
    return table.add_means()


def object_bytes(setup: Setup) -> Table:
    """Measure the object code that comes of the Oz stage."""
    columns = ["program", "Oz", "extra", "extra over Oz", "phisat", "phisat over Oz", "effort 3", "effort 3 over Oz"]
    table = Table("bytes", "Bytes of code and constant data after `--cost size` on the Oz stage.", columns)
    llvm = setup.llvm
    for program in setup.programs:
        with table.row(program.name) as row:
            module = setup.corpus.module(program, "Oz")
            base, extra = llvm.object_bytes(module), llvm.object_bytes(llvm.peer("extra", module))
            row += [base, extra, ratio(extra, base)]
            for effort in ("1", "3"):
                ours = llvm.object_bytes(setup.optimize(module, "size", "--effort", effort))
                row += [ours, ratio(ours, base)]
    return table.add_means()


def executed(setup: Setup) -> Table:
    """Count the machine instructions that the O2 stage runs, and time it."""
    columns = ["program", "O2", "extra over O2", "phisat over O2", "effort 3 over O2", "O2 s", "wall over O2"]
    table = Table("executed", "Machine instructions run, and wall time, after `--cost speed` on the O2 stage.", columns)
    llvm = setup.llvm
    for program in setup.hosted:
        with table.row(program.name) as row:
            module = setup.corpus.module(program, "O2")
            before, *others = (llvm.executable(program, m) for m in (module, llvm.peer("extra", module)))
            others += [llvm.executable(program, setup.optimize(module, "speed", "--effort", n)) for n in ("1", "3")]
            base, expected = llvm.executed(before)
            row += [base]
            for executable in others:
                count, printed = llvm.executed(executable)
                if printed != expected:
                    raise CommandError(f"prints {printed!r} instead of {expected!r}")
                row += [ratio(count, base)]
            old, new = best_usage([[before], [others[1]]], setup.runs)
            row += [old.wall_s, ratio(new.wall_s, old.wall_s)]
    return table.add_means()


def rules(setup: Setup) -> Table:
    """Leave out one rule file at a time."""
    caption = "IR instructions after `--cost count` on the ssa stage, and how many more remain without each rule file."
    table = Table("rules", caption, ["rules", *(program.name for program in setup.hosted), "over all rules"])
    modules = [setup.corpus.module(program, "ssa") for program in setup.hosted]

    def counts(*options: str) -> list[int]:
        return [setup.llvm.instructions(setup.optimize(module, "count", *options)) for module in modules]

    with table.row("all") as row:
        base = counts()
        row += [*base, None]
    for file in sorted((setup.rules or ROOT / "rules").glob("*.rules")) if modules and not table.faults else []:
        with table.row(f"without {file.name}") as row:
            pairs = list(zip(counts("--without", file.name), base, strict=True))
            row += [*(count - full for count, full in pairs), geometric_mean(count / full for count, full in pairs)]
    return table
