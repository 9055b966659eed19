"""What extraction and saturation contribute."""

import json
from collections import Counter, defaultdict

from .process import run
from .setup import Setup
from .table import Table, ratio

COMPARE_LIMIT_S = 3600
SUMMED = ("improvable", "exact", "saving", "best_saving", "seconds")


def extractors(setup: Setup) -> Table:
    """Add up what `phisat compare` says of each program."""
    caption = "Each extractor on the first e-graph of every function of the ssa stage."
    columns = ["model", "extractor", "functions that change", "solved exactly", "of optimal saving", "s", "over greedy"]
    table = Table("extractors", caption, columns)
    totals: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for program in setup.hosted:
        rules = ["--rules", str(setup.rules)] if setup.rules else []
        module = setup.corpus.module(program, "ssa")
        printed = run(setup.phisat, "compare", module, "--json", *rules, limit_s=COMPARE_LIMIT_S)
        for result in json.loads(printed)["results"]:
            totals[result["model"], result["extractor"]].update({name: result[name] for name in SUMMED})
    for (model, extractor), total in totals.items():
        shares = [total["exact"] / total["improvable"], total["saving"] / total["best_saving"]]
        time = [float(total["seconds"]), total["seconds"] / totals[model, "greedy"]["seconds"]]
        table.rows.append([model, extractor, total["improvable"], *shares, *time])
    return table


def saturation(setup: Setup) -> Table:
    """Apply the same rules one step at a time."""
    caption = "IR instructions after `--cost count` on the ssa stage, with `--one-step` and with saturation."
    table = Table("saturation", caption, ["program", "input", "one step", "saturated", "saturated over one step"])
    for program in setup.hosted:
        with table.row(program.name) as row:
            module = setup.corpus.module(program, "ssa")
            # At effort 1, the limit on rounds would blur the comparison.
            greedy, saturated = (
                setup.llvm.instructions(setup.optimize(module, "count", "--effort", "2", *way))
                for way in (["--one-step"], ["--extractor", "local"])
            )
            row += [setup.llvm.instructions(module), greedy, saturated, ratio(saturated, greedy)]
    return table.add_means()
