"""Finds the mutants of a file, draws some, and writes them in behind the switch of switch.h."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mutation.source import PRECEDENCE, Source


def both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {second: first for first, second in pairs}


KINDS = ("operator", "bound", "barrier", "index")
# Both results are computed, so none of these may add a division, which could trap.
OPERATORS = both_ways(("+", "-"), ("<<", ">>"), ("&", "|"), ("==", "!="))
OPERATORS |= {"*": "+", "/": "*", "%": "/", "^": "|"}
# These have side effects or skip an operand, so only one of the two forms may run.
LAZY_OPERATORS = both_ways(("&&", "||"), ("+=", "-=")) | {"*=": "+=", "|=": "&="}
FUNCTIONS = both_ways(("min", "max"), ("fminf", "fmaxf"))
BOUNDS = both_ways(("<", "<="), (">", ">="))
BARRIERS = {"__syncthreads", "__syncwarp", "__threadfence", "AwaitCopies"}
COORDINATES = both_ways(("threadIdx.x", "blockIdx.x")) | {"blockIdx.y": "blockIdx.x"}
AXES = both_ways(("row", "column"), ("rows", "columns"), ("m", "n"))

MIN_PER_FAMILY = 4
MIN_PER_KIND = 25


def digest(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest()[:15], 16)


@dataclass(frozen=True)
class Mutant:
    path: str
    kind: str
    # The function and the edited line, which stay the same when other code moves.
    description: str
    line: int
    # The characters that `schema` replaces, and the lines that they lie on.
    span: range
    lines: range
    # C++ that holds both forms, with @ for the mutant's number.
    schema: str

    @property
    def name(self) -> str:
        return f"{self.path} {self.description}"

    @property
    def number(self) -> int:
        return digest(self.name) % (2**31 - 1) + 1

    @property
    def family(self) -> str:
        return self.path.split("/")[1]


@dataclass(frozen=True)
class Edit:
    kind: str
    # The tokens that change, and their new text.
    changed: tuple[int, int]
    new: str
    # The tokens that `schema` replaces.
    replaced: tuple[int, int]
    schema: str


def choose(original: str, mutated: str) -> str:
    return f"::kernelgate::mutation::Choose<@>({original}, {mutated})"


def either(original: str, mutated: str) -> str:
    return f"(::kernelgate::mutation::IsActive<@>() ? ({mutated}) : ({original}))"


def of_two(original: str, mutated: str) -> str:
    """A function of kg_a and kg_b, so that each operand is evaluated once."""
    return f"([](auto kg_a, auto kg_b) {{ return {choose(original, mutated)}; }})"


def operator_edits(source: Source, i: int) -> Iterator[Edit]:
    old = source[i]
    if old in FUNCTIONS and source[i + 1] == "(" and source[i - 1] not in (".", "::"):
        schema = of_two(f"{old}(kg_a, kg_b)", f"{FUNCTIONS[old]}(kg_a, kg_b)")
        yield Edit("operator", (i, i), FUNCTIONS[old], (i, i), schema)
    if not source.is_binary(i):
        return
    first, last = whole = source.operands(i)
    left, right = source.spell(first, i - 1), source.spell(i + 1, last)
    if not left or not right or ";" in left + right:
        return
    for kind, table in ("operator", OPERATORS), ("bound", BOUNDS):
        if old in table:
            schema = of_two(f"kg_a {old} kg_b", f"kg_a {table[old]} kg_b")
            yield Edit(kind, (i, i), table[old], whole, f"{schema}({left}, {right})")
    if old in ("+", "-") and right == "1":
        schema = of_two(f"kg_a {old} kg_b", "kg_a")
        yield Edit("bound", (i + 1, last), "0", whole, f"{schema}({left}, {right})")
    if old in LAZY_OPERATORS:
        new = LAZY_OPERATORS[old]
        schema = either(f"{left} {old} {right}", f"({left}) {new} ({right})")
        yield Edit("operator", (i, i), new, whole, schema)


def barrier_edits(source: Source, i: int) -> Iterator[Edit]:
    if source[i] in BARRIERS:
        call = (i - 2 if source[i - 1] == "::" else i, source.statement_end(i) - 1)
        yield Edit("barrier", call, "", call, either(source.spell(*call), "void()"))


def index_edits(source: Source, i: int, counters: list[str], known: set[str]) -> Iterator[Edit]:
    """`counters` are those of the loops around token `i`, and `known` the names declared so far."""
    if not source.is_name(i) or source[i - 1] in (".", "->", "::") or source.follows_type(i):
        return
    last = i
    if source[i] in counters and len(counters) > 1:
        new = next((name for name in reversed(counters) if name != source[i]), "")
    elif source[i] in AXES and {source[i], AXES[source[i]]} <= known:
        new = AXES[source[i]]
    elif source[i + 1] == "." and source[i + 2] in AXES:
        last, new = i + 2, f"{source[i]}.{AXES[source[i + 2]]}"
    else:
        last, new = i + 2, COORDINATES.get(source.spell(i, i + 2), "")
    is_changed = PRECEDENCE.get(source[last + 1]) == 0 or source[i - 1] in ("++", "--")
    if new and not is_changed and source[last + 1] not in ("(", ".", "++", "--"):
        yield Edit("index", (i, last), new, (i, last), choose(source.spell(i, last), new))


def edits_of(source: Source, function: range) -> Iterator[Edit]:
    loops: list[tuple[str, range]] = []
    known = set()
    for i in range(source.partner[function.start - 1], function.start):
        known.add(source[i])
    for i in source.run_time_tokens(function):
        if source[i] == "for" and source[i + 4] == "=":
            loops.append((source[i + 3], range(source.partner[i + 1], source.statement_end(i))))
        if source.is_name(i) and source.follows_type(i):
            known.add(source[i])
        yield from operator_edits(source, i)
        yield from barrier_edits(source, i)
        yield from index_edits(source, i, [name for name, body in loops if i in body], known)


def find_mutants(path: str, text: str) -> list[Mutant]:
    source = Source(text)
    mutants = []
    seen: Counter[str] = Counter()
    for function, tokens in source.device_functions():
        for edit in edits_of(source, tokens):
            first, last = (source.tokens[i] for i in edit.changed)
            before = text[: first.start].rpartition("\n")[2].lstrip()
            after = text[last.end :].partition("\n")[0].partition("  //")[0]
            change = f"{source.spell(*edit.changed)} => {edit.new}".strip()
            description = f"{function}: {before}{{{change}}}{after}"
            seen[description] += 1
            if seen[description] > 1:
                description += f" #{seen[description]}"
            start, end = (source.tokens[i] for i in edit.replaced)
            span, lines = range(start.start, end.end), range(start.line, end.line + 1)
            mutants.append(
                Mutant(path, edit.kind, description, first.line, span, lines, edit.schema)
            )
    return mutants


def draw(candidates: Iterable[Mutant], count: int, seed: int) -> list[Mutant]:
    """Draws at most one mutant for a line. A change to other code leaves most of the draw alone."""
    ranked = sorted(candidates, key=lambda mutant: digest(f"{seed} {mutant.name}"))
    drawn: list[Mutant] = []
    lines: set[tuple[str, int]] = set()
    counts: Counter[str] = Counter()
    for fills_up in False, True:
        for mutant in ranked:
            own = {(mutant.path, line) for line in mutant.lines}
            is_scarce = counts[mutant.family] < MIN_PER_FAMILY or counts[mutant.kind] < MIN_PER_KIND
            if len(drawn) < count and (fills_up or is_scarce) and not own & lines:
                drawn.append(mutant)
                lines |= own
                counts.update((mutant.family, mutant.kind))
    return sorted(drawn, key=lambda mutant: (mutant.path, mutant.line))


def with_switches(text: str, mutants: Iterable[Mutant]) -> str:
    """Every line keeps its number."""
    for mutant in sorted(mutants, key=lambda each: -each.span.start):
        schema = mutant.schema.replace("@", str(mutant.number)) + "\n" * (len(mutant.lines) - 1)
        text = text[: mutant.span.start] + schema + text[mutant.span.stop :]
    return text
