"""LLVM as peer and as judge. Every answer is kept in the corpus folder, by the hash of the module."""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from .corpus import Corpus
from .process import Argument, run
from .programs import Program, link_flags

ONE = (
    "instcombine<no-verify-fixpoint>,jump-threading,simplifycfg<switch-range-to-icmp;switch-to-lookup;"
    "forward-switch-cond;hoist-common-insts;sink-common-insts;no-keep-loops>"
)
PEERS = {
    "seed": f"{ONE},{ONE},{ONE}",
    "gvn": f"early-cse<memssa>,{ONE},correlated-propagation,gvn,sccp,adce,{ONE},{ONE}",
    "extra": f"gvn-hoist,gvn-sink,newgvn,{ONE},{ONE}",
}
PROGRAM_LIMIT_S = 30

# These read text as opt prints it, where a continued instruction is indented further.
FUNCTION = re.compile(r'^define [^@\n]*@("[^"]*"|[^(]+)\(.*\n((?:[^}\n].*\n|\n)*)', re.MULTILINE)
OPCODE = re.compile(r'^  (?:%(?:"[^"]*"|\S+) = )?(?:\w*tail )?([a-z_]+)', re.MULTILINE)
SECTION = re.compile(r"^(?:\.text|\.rodata|\.data\.rel\.ro|CODE|DATA)(?:\.\S*)? +(\d+)", re.MULTILINE)

Census = dict[str, dict[str, int]]
"""How often each opcode occurs in each function."""


def peer_command(peer: str, module: Path, output: Path) -> list[Argument]:
    """The command that runs a peer pipeline from text to text."""
    return ["opt-22", "-S", f"-passes={PEERS[peer]}", module, "-o", output]


class Llvm:
    """Questions about a module. Each raises `CommandError` if LLVM rejects the module."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def peer(self, peer: str, module: Path) -> Path:
        """The module after a peer pipeline."""
        return self._corpus.derive(PEERS[peer], module, lambda output: run(*peer_command(peer, module, output)))

    def verify(self, module: Path) -> None:
        """Run LLVM's verifier."""
        self._corpus.remember("verifies", module, lambda: _verify("-disable-output", module))

    def census(self, module: Path) -> Census:
        """Verify a module and count its opcodes."""

        def count() -> Census:
            functions = FUNCTION.findall(_verify("-S", module))
            return {name: Counter(OPCODE.findall(body)) for name, body in functions}

        return self._corpus.remember("census", module, count)

    def instructions(self, module: Path) -> int:
        """Verify a module and count its instructions."""
        return sum(sum(opcodes.values()) for opcodes in self.census(module).values())

    def object_bytes(self, module: Path) -> int:
        """The size of a module's code and constant data."""

        def measure() -> int:
            with TemporaryDirectory() as scratch:
                sections = run("llvm-size-22", "-A", _compile(module, "-O2", Path(scratch)))
            return sum(map(int, SECTION.findall(sections)))

        return self._corpus.remember("bytes", module, measure)

    def executable(self, program: Program, module: Path) -> Path:
        """A module compiled with `llc -O2` and linked."""
        return self._corpus.derive("executable", module, lambda output: _link(program, module, "-O2", output))

    def checksum(self, program: Program, module: Path, level: str) -> str:
        """Verify a module, compile it at a level of llc, and return what it prints."""

        def compile_and_run() -> str:
            with TemporaryDirectory() as scratch:
                executable = Path(scratch, program.name)
                _link(program, module, level, executable)
                return run(executable, limit_s=PROGRAM_LIMIT_S).strip()

        return self._corpus.remember(f"checksum {level}", module, compile_and_run)

    def executed(self, executable: Path) -> tuple[int, str]:
        """How many instructions a program runs, and what it prints."""

        def count() -> tuple[int, str]:
            with TemporaryDirectory() as scratch:
                profile = Path(scratch, "profile")
                cachegrind = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={profile}")
                printed = run(*cachegrind, executable, limit_s=10 * PROGRAM_LIMIT_S)
                return int(profile.read_bytes().rpartition(b"summary:")[2]), printed.strip()

        instructions, printed = self._corpus.remember("executed", executable, count)
        return instructions, printed


def _verify(*argv: Argument) -> str:
    # opt strips broken debug info and succeeds.
    return run("opt-22", "-passes=verify", *argv, fatal_warning="ignoring invalid debug info")


def _compile(module: Path, level: str, scratch: Path) -> Path:
    bitcode, output = scratch / "module.bc", scratch / "module.o"
    _verify(module, "-o", bitcode)
    run("llc-22", level, "-relocation-model=pic", "-disable-verify", "-filetype=obj", bitcode, "-o", output)
    return output


def _link(program: Program, module: Path, level: str, output: Path) -> None:
    with TemporaryDirectory() as scratch:
        run("clang-22", "-fuse-ld=lld", _compile(module, level, Path(scratch)), *link_flags(program), "-o", output)
