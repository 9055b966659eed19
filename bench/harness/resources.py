"""What phisat takes to run: time and memory on the corpus, and their growth with the input."""

from .llvm import peer_command
from .process import TooSlowError, best_usage, run
from .setup import PHISAT_LIMIT_S, Setup, build
from .shapes import SHAPES
from .table import Table, ratio

PEER_LIMIT_S = 30
WARM_REPEATS = 2000


def time(setup: Setup) -> Table:
    """Time the whole command beside the seed peer."""
    columns = ["program", "seed s", "phisat s", "wall over seed", "seed CPU s", "phisat CPU s", "CPU over seed"]
    caption = "Wall and CPU time on the ssa stage, with default options and two cores."
    table = Table("time", caption, [*columns, "one thread over seed"])
    for program in setup.hosted:
        with table.row(program.name) as row:
            module, output = setup.corpus.module(program, "ssa"), setup.output()
            commands = [setup.command(module, output, *options) for options in ([], ["--threads", "1"])]
            seed, ours, alone = best_usage([peer_command("seed", module, output), *commands], setup.runs)
            row += [seed.wall_s, ours.wall_s, ratio(ours.wall_s, seed.wall_s)]
            row += [seed.cpu_s, ours.cpu_s, ratio(ours.cpu_s, seed.cpu_s), ratio(alone.cpu_s, seed.cpu_s)]
    return table.add_means()


def memory(setup: Setup) -> Table:
    """Measure peak memory beside the seed peer. It varies little, so one run does."""
    caption = "Peak resident size on the ssa stage, with default options and two cores."
    table = Table("memory", caption, ["program", "seed MiB", "phisat MiB", "over seed"])
    for program in setup.hosted:
        with table.row(program.name) as row:
            module, output = setup.corpus.module(program, "ssa"), setup.output()
            seed, ours = best_usage([peer_command("seed", module, output), setup.command(module, output)], runs=1)
            row += [seed.peak_mib, ours.peak_mib, ratio(ours.peak_mib, seed.peak_mib)]
    return table.add_means()


def latency(setup: Setup) -> Table:
    """Time the library on one small function, as a compiler that embeds it would call it."""
    caption = "The library on a function of 20 instructions, in microseconds. The first call reads the rules."
    table = Table("latency", caption, ["function", "left", "first call", "warm build", "warm optimize"])
    with table.row("sum") as row:
        program = build("--release", "--no-default-features", "--example=latency")
        runs = [run(program, str(WARM_REPEATS)).split() for _ in range(setup.runs)]
        *times, left = (min(map(float, column)) for column in zip(*runs, strict=True))
        row += [int(left), *times]
    return table


def growth(setup: Setup) -> Table:
    """Run each generated shape at two sizes."""
    caption = "Generated inputs, with default options. Each x column is over an input a tenth the size."
    columns = ["input", "before", "after", "tenth before", "tenth after", "s", "time x", "MiB", "memory x"]
    table = Table("growth", caption, [*columns, "seed s", "seed time x", "seed memory x"])
    for shape in SHAPES:
        with table.row(f"{shape.size:,} {shape.name}") as row:
            inputs = [setup.scratch / "large.ll", setup.scratch / "small.ll"]
            files = [(module, module.with_suffix(".out.ll")) for module in inputs]
            for (module, output), size in zip(files, (shape.size, shape.size // 10), strict=True):
                module.write_text("".join(shape.generate(size)))
                output.unlink(missing_ok=True)
            large, small = best_usage([setup.command(*pair) for pair in files], setup.runs, PHISAT_LIMIT_S)
            row += [setup.llvm.instructions(file) for pair in files for file in pair]
            row += [large.wall_s, large.wall_s / small.wall_s, large.peak_mib, large.peak_mib / small.peak_mib]
            try:
                large, small = best_usage([peer_command("seed", *pair) for pair in files], 1, PEER_LIMIT_S)
                row += [large.wall_s, large.wall_s / small.wall_s, large.peak_mib / small.peak_mib]
            except TooSlowError:
                row += [f"over {PEER_LIMIT_S}", None, None]
    return table
