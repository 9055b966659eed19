"""Running other programs."""

import os
import resource
import shlex
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import NamedTemporaryFile
from time import perf_counter

Argument = str | Path
ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_S = 900
ENOUGH_TIMING_S = 15
MESSAGE_LINES = 12


class CommandError(Exception):
    """A program could not start, did not exit with 0 or gave a wrong result."""


class TooSlowError(CommandError):
    """A program was stopped at its time limit."""


@dataclass(frozen=True)
class Usage:
    """What one run of a command took."""

    wall_s: float
    cpu_s: float
    peak_mib: float


def note(message: str) -> None:
    """Report progress, apart from the results."""
    print(message, file=sys.stderr, flush=True)


def run(*argv: Argument, limit_s: float = TIME_LIMIT_S, fatal_warning: str | None = None) -> str:
    """Return the standard output of a command that has to succeed, and not to print `fatal_warning`."""
    command = shlex.join(map(str, argv))
    try:
        child = Popen(argv, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, errors="replace", process_group=0)
    except OSError as error:
        raise CommandError(f"cannot run {argv[0]}: {error.strerror}") from None
    with child:
        try:
            output, errors = child.communicate(timeout=limit_s)
        except TimeoutExpired:
            raise TooSlowError(f"still running after {limit_s} s: {command}") from None
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
    if child.returncode != 0 or (fatal_warning and fatal_warning in errors):
        message = errors.strip().splitlines()[-MESSAGE_LINES:]
        raise CommandError("\n".join([f"exit code {child.returncode}: {command}", *message]))
    return output


def best_usage(commands: Sequence[Sequence[Argument]], runs: int, limit_s: float = TIME_LIMIT_S) -> list[Usage]:
    """The least that each command took. They take turns, so that a busy moment hits them alike."""
    rounds: list[list[Usage]] = []
    start = perf_counter()
    while not rounds or (len(rounds) < runs and perf_counter() - start < ENOUGH_TIMING_S):
        rounds.append([_usage(command, limit_s) for command in commands])
    return least(rounds)


def least(rounds: Sequence[Sequence[Usage]]) -> list[Usage]:
    """The least that each command took in any round."""
    return [
        Usage(min(u.wall_s for u in seen), min(u.cpu_s for u in seen), min(u.peak_mib for u in seen))
        for seen in zip(*rounds, strict=True)
    ]


def _usage(argv: Sequence[Argument], limit_s: float) -> Usage:
    # A direct child would inherit this process's peak memory, so the small GNU time starts it.
    with NamedTemporaryFile("r") as peak:
        cpu, wall = _children_cpu_s(), perf_counter()
        run("time", "--format=%M", f"--output={peak.name}", *argv, limit_s=limit_s)
        return Usage(perf_counter() - wall, _children_cpu_s() - cpu, int(peak.read()) / 1024)


def _children_cpu_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime
