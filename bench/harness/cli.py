"""The command lines of bench/run, bench/diff and bench/fit."""

import json
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from . import builds, commands, diff, extraction, faults, quality, resources, sizes, suite
from .corpus import Corpus
from .llvm import PEERS, Llvm
from .process import ROOT, CommandError, note
from .programs import PROGRAMS, STAGES
from .setup import COSTS, Setup
from .table import Table

CORES = 2
BY_NAME = {program.name: program for program in PROGRAMS}
MEASURES: dict[str, Callable[[Setup, Namespace], Iterable[Table]]] = {
    "left": lambda setup, _: [quality.left(setup)],
    "bytes": lambda setup, _: [quality.object_bytes(setup)],
    "signs": lambda setup, _: [sizes.signs(setup)],
    "runtime": lambda setup, _: [sizes.runtime_calls(setup)],
    "executed": lambda setup, _: [quality.executed(setup)],
    "time": lambda setup, _: [resources.time(setup)],
    "memory": lambda setup, _: [resources.memory(setup)],
    "growth": lambda setup, _: [resources.growth(setup)],
    "latency": lambda setup, _: [resources.latency(setup)],
    "faults": lambda setup, args: [faults.faults(setup, args.stages, f"-{args.llc}")],
    "rules": lambda setup, _: [quality.rules(setup)],
    "extractors": lambda setup, _: [extraction.extractors(setup)],
    "saturation": lambda setup, _: [extraction.saturation(setup)],
    "builds": lambda setup, _: [builds.builds(setup)],
    "commands": lambda setup, _: [commands.commands(setup)],
    "tests": lambda setup, args: suite.tests(setup, args.llvm_tests, args.verbose),
}


def run_main() -> int:
    """Run bench/run and return its exit code."""
    parser = _parser("Measure phisat beside LLVM 22.", "bench/run left time --programs lua zlib")
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)} (default: all); corpus only builds it")
    add("--programs", nargs="+", choices=BY_NAME, default=list(BY_NAME), metavar="NAME", help=", ".join(BY_NAME))
    add("--runs", type=_positive, default=5, metavar="N", help="timings are the best of N runs (default: 5)")
    add("--stages", nargs="+", choices=STAGES, default=STAGES, help="the stages for faults and corpus (default: all)")
    add("--llc", choices=("O0", "O2"), default="O0", help="how faults compiles what it runs (default: O0)")
    add("--llvm-tests", type=Path, metavar="DIR", help="folders of LLVM's .ll test files, for tests")
    add("-v", "--verbose", action="store_true", help="list the functions of tests where seed does better")
    args = parser.parse_args()
    measures = args.measures or [name for name in MEASURES if name != "tests" or args.llvm_tests]
    for name in set(measures) - {*MEASURES, "corpus"}:
        parser.error(f"unknown measure {name!r}; choose from {', '.join(MEASURES)}, corpus")
    if "tests" in measures and not (args.llvm_tests and any(args.llvm_tests.rglob("*.ll"))):
        parser.error("tests needs --llvm-tests with a folder that holds .ll files")

    def tables(setup: Setup) -> Iterator[Table]:
        if "corpus" in measures:
            for program, stage in setup.modules(args.stages):
                print(setup.corpus.module(program, stage))
        if chosen := [name for name in measures if name in MEASURES]:
            note(f"measuring {setup.phisat}")
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
            for name in chosen:
                yield from MEASURES[name](setup, args)

    return _report(args, tables)


def diff_main() -> int:
    """Run bench/diff and return its exit code."""
    parser = _parser("Show where phisat and a peer differ, by opcode and by function.", "bench/diff lua --peer seed")
    add = parser.add_argument
    add("input", metavar="PROGRAM_OR_FILE", help=f"a .ll file, or one of {', '.join(BY_NAME)}")
    add("--stage", choices=STAGES, help="the program's stage (default: its first)")
    add("--peer", choices=PEERS, default="gvn", help="(default: gvn)")
    add("--cost", choices=COSTS, default="count", help="(default: count)")
    add("--top", type=_positive, default=20, metavar="N", help="functions to list on each side (default: 20)")
    add("--keep", type=Path, metavar="DIR", help="save both outputs here")
    parser.set_defaults(programs=[], runs=1)
    args = parser.parse_args()
    program = BY_NAME.get(args.input)
    if not program and not Path(args.input).is_file():
        parser.error(f"{args.input} is neither a program of the corpus nor a file")
    if program and args.stage not in (None, *program.stages):
        parser.error(f"{program.name} has no stage {args.stage}")

    def tables(setup: Setup) -> Iterator[Table]:
        module = setup.corpus.module(program, args.stage or program.stages[0]) if program else Path(args.input)
        return diff.diff(setup, module, args.peer, args.cost, args.top, args.keep)

    return _report(args, tables)


def fit_main() -> int:
    """Run bench/fit and return its exit code."""
    parser = _parser("Fit the size models to llc, and rewrite extract/models/size.", "bench/fit thumb rv32")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(sizes.TARGETS)} (default: all)")
    parser.set_defaults(runs=1)
    args = parser.parse_args()
    for name in set(args.targets) - set(sizes.TARGETS):
        parser.error(f"unknown target {name!r}; choose from {', '.join(sizes.TARGETS)}")
    args.programs = [name for target in args.targets or sizes.TARGETS for name in sizes.TARGETS[target]]
    return _report(args, lambda setup: [sizes.signs(setup, refit=True)])


def _parser(description: str, example: str) -> ArgumentParser:
    parser = ArgumentParser(description=description, epilog=f"Example: {example}")
    add = parser.add_argument
    corpus = os.environ.get("PHISAT_CORPUS") or ROOT / "target" / "corpus"
    add("--phisat", type=Path, metavar="PATH", help="the binary to measure (default: a release build)")
    add("--rules", type=Path, metavar="DIR", help="passed on to phisat")
    add("--corpus", type=Path, default=corpus, metavar="DIR", help="(default: $PHISAT_CORPUS or target/corpus)")
    add("--json", type=Path, metavar="FILE", help="also write the tables as JSON")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def _report(args: Namespace, tables: Callable[[Setup], Iterable[Table]]) -> int:
    """Print each table as it comes. Exit 1 for a fault, and 2 if the run could not finish."""
    done: list[Table] = []
    try:
        if args.phisat and not args.phisat.is_file():
            raise CommandError(f"there is no file {args.phisat}")
        corpus, programs = Corpus(args.corpus.resolve()), [BY_NAME[name] for name in args.programs]
        with TemporaryDirectory() as scratch:
            for table in tables(
                Setup(corpus, Llvm(corpus), programs, Path(scratch), args.phisat, args.rules, args.runs)
            ):
                print(table.markdown(), flush=True)
                done.append(table)
                if args.json:
                    args.json.write_text(json.dumps({each.name: each.json() for each in done}, indent=2) + "\n")
    except (CommandError, OSError) as error:
        note(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    return int(any(table.faults for table in done))
