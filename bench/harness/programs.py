"""The programs of the corpus, and how each is compiled into one module."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .process import ROOT, run

DRIVERS = ROOT / "bench" / "programs"
STAGES = ("ssa", "O2", "Oz")
CLANG_FLAGS = {"ssa": ("-O2", "-Xclang", "-disable-llvm-passes"), "O2": ("-O2",), "Oz": ("-Oz",)}
RUSTC_FLAGS = {"ssa": ("-Copt-level=2", "-Cno-prepopulate-passes"), "O2": ("-Copt-level=2",), "Oz": ("-Copt-level=z",)}
SSA_PASSES = "function(lower-expect,sroa)"


@dataclass(frozen=True)
class Program:
    """Sources from a crate and, unless the program is freestanding, a driver that prints a checksum."""

    name: str
    crate: str
    folder: str
    sources: tuple[str, ...]
    driver: str | None
    flags: tuple[str, ...] = ()
    includes: tuple[str, ...] = ("driver.h",)

    @property
    def stages(self) -> tuple[str, ...]:
        """Freestanding programs are there for their size alone."""
        return STAGES if self.driver else ("Oz",)

    @property
    def is_rust(self) -> bool:
        return self.sources[0].endswith(".rs")


ZLIB_CORE = tuple(
    f"{name}.c"
    for name in ("adler32", "crc32", "deflate", "infback", "inffast", "inflate", "inftrees", "trees", "zutil")
)
# Lua otherwise seeds its hashes and its sort from the clock and from addresses.
REPEATABLE_LUA = ("-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0")
FREESTANDING_LZ4 = ("-DLZ4_FREESTANDING=1", *(f"-DLZ4_{f}=__builtin_{f}" for f in ("memcpy", "memmove", "memset")))
FREESTANDING_TARGETS = {
    "thumbv6m": "thumbv6m-none-eabi",
    "riscv32": "riscv32-unknown-elf",
    "wasm32": "wasm32-unknown-unknown",
    "aarch64": "aarch64-unknown-none-elf",
}
UNICODE_FEATURES = ("age", "bool", "case", "gencat", "perl", "script", "segment")
REGEX_FEATURES = ("std", "unicode", *(f"unicode-{table}" for table in UNICODE_FEATURES))

PROGRAMS = (
    Program("sqlite", "libsqlite3-sys", "sqlite3", ("sqlite3.c",), "sqlite.c"),
    Program("lua", "lua-src", "lua-5.4.9", ("*.c",), "lua.c", REPEATABLE_LUA, ("driver.h", "workload.lua")),
    Program("zlib", "libz-sys", "src/zlib", (*ZLIB_CORE, "compress.c", "uncompr.c"), "zlib.c"),
    Program("lz4", "lz4-sys", "liblz4/lib", ("lz4.c", "lz4hc.c", "lz4frame.c", "xxhash.c"), "lz4.c"),
    Program(
        "regex", "regex-syntax", "src", ("lib.rs",), "regex.rs", tuple(f'--cfg=feature="{f}"' for f in REGEX_FEATURES)
    ),
    Program("luacxx", "lua-src", "lua-5.4.9", ("*.c",), "luacxx.cpp", ("-xc++", "-std=c++20", *REPEATABLE_LUA)),
    *(
        Program(f"{name}-{target}", crate, folder, sources, None, (f"--target={triple}", "-ffreestanding", *flags))
        for name, crate, folder, sources, flags in (
            ("zlib", "libz-sys", "src/zlib", ZLIB_CORE, ("-DZ_SOLO",)),
            ("lz4", "lz4-sys", "liblz4/lib", ("lz4.c", "lz4hc.c"), FREESTANDING_LZ4),
        )
        for target, triple in FREESTANDING_TARGETS.items()
    ),
)


def recipe(program: Program, stage: str) -> list[str]:
    """The settings and files that decide a module's text."""
    files = ["Cargo.toml", *((program.driver, *program.includes) if program.driver else ())]
    flags = (RUSTC_FLAGS if program.is_rust else CLANG_FLAGS)[stage]
    return [repr(program), *flags, SSA_PASSES, *((DRIVERS / name).read_text() for name in files)]


def compile_module(program: Program, stage: str, scratch: Path) -> Path:
    """Compile a program's files, each on its own, and link them into one text module in `scratch`."""
    folder = crates()[program.crate] / program.folder
    sources = [path for pattern in program.sources for path in sorted(folder.glob(pattern))]
    if program.driver:
        sources.append(DRIVERS / program.driver)
    units = (_compile_rust if program.is_rust else _compile_c)(program, stage, sources, scratch)
    module = scratch / "module.ll"
    run("llvm-link-22", "-S", *units, "-o", module)
    if stage == "ssa":
        run("opt-22", "-S", f"-passes={SSA_PASSES}", module, "-o", module)
    return module


def link_flags(program: Program) -> list[str]:
    """The libraries that a program's object file needs."""
    if not program.is_rust:
        return ["-lm", "-lstdc++"] if "-xc++" in program.flags else ["-lm"]
    folder = Path(run("rustc", "--print=target-libdir").strip())
    return [
        *map(str, folder.glob("libstd-*.so")),
        *map(str, folder.glob("libcompiler_builtins-*.rlib")),
        f"-Wl,-rpath,{folder}",
    ]


def _compile_c(program: Program, stage: str, sources: list[Path], scratch: Path) -> list[Path]:
    units = [scratch / f"{index}.bc" for index in range(len(sources))]
    flags = [*CLANG_FLAGS[stage], *program.flags, f"-I{sources[0].parent}", "-w", "-c", "-emit-llvm"]
    for source, unit in zip(sources, units, strict=True):
        run("clang-22", *flags, source, "-o", unit)
    return units


def _compile_rust(program: Program, stage: str, sources: list[Path], scratch: Path) -> list[Path]:
    library, driver = sources
    crate = program.crate.replace("-", "_")
    rustc = [
        "rustc",
        *RUSTC_FLAGS[stage],
        "--edition=2021",
        "-Ccodegen-units=1",
        "-Cprefer-dynamic",
        "--cap-lints=allow",
    ]
    # Panic messages hold paths, which would make sizes depend on where the sources are.
    rustc += [f"--remap-path-prefix={source.parent}=src" for source in sources] + [f"--out-dir={scratch}"]
    run(*rustc, *program.flags, "--crate-type=rlib", f"--crate-name={crate}", "--emit=llvm-ir,metadata", library)
    run(*rustc, f"--extern={crate}={scratch}/lib{crate}.rmeta", "--emit=llvm-ir", driver)
    return [scratch / f"{crate}.ll", scratch / f"{driver.stem}.ll"]


@cache
def crates() -> dict[str, Path]:
    """Fetch the pinned crates and return their folders."""
    metadata = run("cargo", "metadata", "--locked", "--format-version=1", "--manifest-path", DRIVERS / "Cargo.toml")
    return {package["name"]: Path(package["manifest_path"]).parent for package in json.loads(metadata)["packages"]}
