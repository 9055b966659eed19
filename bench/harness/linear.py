"""A size model as a vector of weights: reading it, writing it, and fitting it."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import exp, sqrt
from typing import NamedTuple

PASSES = 40
# How far a weight is expected to lie from its estimate: this many bytes, and this share of the estimate.
DOUBT_BYTES, DOUBT_SHARE = 0.3, 0.25
# No weight falls below this share of its estimate. llc hides many prices by removing the same code itself,
# but an optimizer that believed them to be 0 would trade them for nothing.
LEAST_SHARE = 0.8
# A miss of more than this many times a candidate's noise counts linearly, not squared.
OUTLIER = 1.0
# The loss for a wrong sign, beside that for a miss, and the bytes over which a prediction gets sure of its sign.
SIGN_WEIGHT, SIGN_BYTES = 2.0, 2.0
# These are exact, make no code, or stand for a prohibition.
UNFITTED = ("free", "freeze", "marker", "unreachable", "table", "displacement", "pin", "runtime")
# These are taken off the cost.
CREDITS = ("twin", "echo")


class Instruction(NamedTuple):
    """What a cost model is asked to price."""

    operation: str
    words: int
    operands: int
    constant_bits: int


class Term(NamedTuple):
    """One number of a model file. `bits` is the key within `constant_over`."""

    operation: str
    name: str
    bits: int = 0


class Candidate(NamedTuple):
    """A rewritten function: how many more of each instruction it has, and how many more bytes."""

    function: str
    change: Counter[Instruction]
    growth: int


Weights = dict[Term, float]


def read(text: str) -> Weights:
    """The numbers in the `[fixed]` section of a model."""
    weights: Weights = {}
    for operation, entry in tomllib.loads(text)["fixed"].items():
        formula = entry if isinstance(entry, dict) else {"base": entry}
        steps = formula.pop("constant_over", {})
        weights |= {Term(operation, name): amount for name, amount in formula.items()}
        weights |= {Term(operation, "constant_over", int(bits)): amount for bits, amount in steps.items()}
    return weights


def write(template: str, weights: Weights) -> str:
    """A model's text with other numbers. `constant_over` has to come last in each formula."""
    head, section, prices = template.partition("[fixed]")
    terms = iter(read(template))
    return head + section + re.sub(r"(?<== )-?[\d.]+", lambda _: f"{round(weights[next(terms)], 2):g}", prices)


def features(weights: Weights, candidate: Candidate) -> dict[Term, int]:
    """How many more times the candidate pays each weight."""
    sums: defaultdict[Term, int] = defaultdict(int)
    for instruction, count in candidate.change.items():
        for term, times in _terms(weights, instruction):
            sums[term] += count * times * (-1 if instruction.operation in CREDITS else 1)
    return {term: times for term, times in sums.items() if times and term in weights}


def predict(weights: Weights, candidate: Candidate) -> float:
    """The growth in bytes that a model expects."""
    return round(sum(weights[term] * times for term, times in features(weights, candidate).items()), 3)


def fit(estimates: Weights, candidates: Sequence[Candidate]) -> Weights:
    """Minimize a Huber loss on the bytes, a logistic one on their sign and the distance from the estimates.

    The sum is convex, so it is enough to improve one weight at a time. Each step minimizes a parabola above it.
    """
    weights = dict(estimates)
    columns: defaultdict[Term, list[tuple[int, int]]] = defaultdict(list)
    for row, candidate in enumerate(candidates):
        for term, times in features(weights, candidate).items():
            if term.operation not in UNFITTED and estimates[term] > 0:
                columns[term].append((row, times))
    noise = [sqrt(4 + sum(map(abs, candidate.change.values()))) for candidate in candidates]
    predicted = [predict(weights, candidate) for candidate in candidates]
    for _ in range(PASSES):
        for term, column in columns.items():
            curvature = (DOUBT_BYTES + DOUBT_SHARE * estimates[term]) ** -2
            slope = (weights[term] - estimates[term]) * curvature
            for row, times in column:
                row_slope, row_curvature = _loss(predicted[row], candidates[row].growth, noise[row])
                slope += times * row_slope
                curvature += times * times * row_curvature
            step = max(-slope / curvature, _least(estimates, term) - weights[term])
            weights[term] += step
            for row, times in column:
                predicted[row] += step * times
    return weights


def _loss(predicted: float, growth: int, noise: float) -> tuple[float, float]:
    """The slope of one candidate's loss, and a bound on its curvature."""
    miss = predicted - growth
    trust = OUTLIER / max(OUTLIER, abs(miss) / noise) / noise**2
    sign = ((growth > 0) - (growth < 0)) / SIGN_BYTES
    doubt = 1 / (1 + exp(min(sign * predicted, 50)))
    margin = max(2, abs(sign * predicted))
    return trust * miss - SIGN_WEIGHT * sign * doubt, trust + SIGN_WEIGHT * sign**2 / (2 * margin)


def _least(estimates: Weights, term: Term) -> float:
    """A base stays above any discount, for a sum below 0 would count as 0 and the model would not be linear."""
    discounts = [-amount for other, amount in estimates.items() if other.operation == term.operation and amount < 0]
    return LEAST_SHARE * estimates[term] + (max(discounts, default=0) if term.name == "base" else 0)


def _terms(weights: Weights, instruction: Instruction) -> Iterator[tuple[Term, int]]:
    operation, words, operands, constant_bits = instruction
    yield Term(operation, "base"), 1
    yield Term(operation, "wide"), int(words > 1)
    yield Term(operation, "per_word"), words - 1
    yield Term(operation, "per_operand"), operands
    steps = (Term(operation, "constant_over", bits) for bits in reversed(range(constant_bits)))
    if step := next((step for step in steps if step in weights), None):
        yield step, 1
