"""Modules that grow in one direction. Each holds work for the optimizer in proportion to its size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

PRELUDE = """target triple = "x86_64-unknown-linux-gnu"
declare void @use(i32)
declare i1 @ask(i32)
"""


def _scatter(index: int) -> int:
    """A constant that is no linear function of its index."""
    return index * index % 8191 + 1


def _diamond(index: int) -> str:
    """From %x{index} to %x{index + 1}, by two arms whose last operations can sink into the join."""
    return f"""  %c{index} = icmp ult i32 %x{index}, {_scatter(index) << 18}
  br i1 %c{index}, label %then{index}, label %else{index}
then{index}:
  %a{index} = add i32 %x{index}, {_scatter(index + 1)}
  %am{index} = mul i32 %a{index}, %y
  br label %join{index}
else{index}:
  %b{index} = xor i32 %x{index}, {_scatter(index + 2)}
  %bm{index} = mul i32 %b{index}, %y
  br label %join{index}
join{index}:
  %x{index + 1} = phi i32 [ %am{index}, %then{index} ], [ %bm{index}, %else{index} ]
"""


def _functions(size: int) -> Iterator[str]:
    yield PRELUDE
    for index in range(size):
        yield f"define i32 @f{index}(i32 %x{index}, i32 %y) {{\n{_diamond(index)}{_diamond(index + 1)}"
        yield f"  ret i32 %x{index + 2}\n}}\n"


def _diamonds(size: int) -> Iterator[str]:
    yield PRELUDE + "define i32 @f(i32 %x0, i32 %y) {\n"
    yield from map(_diamond, range(size))
    yield f"  ret i32 %x{size}\n}}\n"


def _switch(size: int) -> Iterator[str]:
    """Every case makes the same call with another constant."""
    yield PRELUDE + "define void @f(i32 %x) {\n  switch i32 %x, label %end [\n"
    yield from (f"    i32 {index}, label %case{index}\n" for index in range(size))
    yield "  ]\n"
    for index in range(size):
        yield f"case{index}:\n  call void @use(i32 {_scatter(index)})\n  br label %end\n"
    yield "end:\n  ret void\n}\n"


def _phi(size: int) -> Iterator[str]:
    """A chain of exits, each of which ends in the same operation."""
    yield PRELUDE + "define i32 @f(i32 %x) {\n  br label %test0\n"
    for index in range(size):
        following = f"test{index + 1}" if index + 1 < size else "test0"
        yield f"""test{index}:
  %c{index} = call i1 @ask(i32 {index})
  br i1 %c{index}, label %exit{index}, label %{following}
exit{index}:
  %v{index} = add i32 %x, {_scatter(index)}
  br label %end
"""
    inputs = ", ".join(f"[ %v{index}, %exit{index} ]" for index in range(size))
    yield f"end:\n  %v = phi i32 {inputs}\n  ret i32 %v\n}}\n"


def _loops(size: int) -> Iterator[str]:
    """A nest in which every loop has two equal counters."""
    yield PRELUDE + "define void @f(i32 %n) {\nentry:\n  br label %head0\n"
    for depth in range(size):
        outer = f"head{depth - 1}" if depth else "entry"
        inner = f"head{depth + 1}" if depth + 1 < size else f"latch{depth}"
        leave = f"latch{depth - 1}" if depth else "end"
        yield f"""head{depth}:
  %i{depth} = phi i32 [ 0, %{outer} ], [ %inext{depth}, %latch{depth} ]
  %j{depth} = phi i32 [ 0, %{outer} ], [ %jnext{depth}, %latch{depth} ]
  call void @use(i32 %j{depth})
  br label %{inner}
latch{depth}:
  %inext{depth} = add i32 %i{depth}, 1
  %jnext{depth} = add i32 %j{depth}, 1
  %more{depth} = icmp ult i32 %inext{depth}, %n
  br i1 %more{depth}, label %head{depth}, label %{leave}
"""
    yield "end:\n  ret void\n}\n"


@dataclass(frozen=True)
class Shape:
    """A kind of input, and the larger of the two sizes at which it is measured."""

    size: int
    name: str
    generate: Callable[[int], Iterator[str]]


SHAPES = (
    Shape(10_000, "functions", _functions),
    Shape(10_000, "diamonds in a row", _diamonds),
    Shape(10_000, "switch cases", _switch),
    Shape(10_000, "phi inputs", _phi),
    Shape(1_000, "nested loops", _loops),
)
