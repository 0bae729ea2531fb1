"""Reads as much of a C++ file's structure as the edits need.

It relies on clang-format, which puts spaces around a binary operator and none before a template's
angle brackets.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

TOKEN = re.compile(
    r"""(?P<skipped>\s+|//.*|/\*[\s\S]*?\*/|\#(?:.*\\\n)*.*)
    |"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\.?\d(?:[eEpP][-+]|[\w.'])*|\w+
    |(?<=\s)>>=?|(?<=\s)>=|<<=?|->|::|\+\+|--|&&|\|\||[-+*/%&|^<=!]=|.""",
    re.VERBOSE,
)
# From the loosest to the tightest.
LEVELS = ["= += -= *= /= %= &= |= ^= <<= >>=", "||", "&&", "|", "^", "&", "== !=", "< <= > >="]
LEVELS += ["<< >>", "+ -", "* / %"]
PRECEDENCE = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}
DEVICE_ONLY = {"KERNELGATE_DEVICE", "KERNELGATE_SHARED_CODE", "__device__", "__global__"}
COMPILE_TIME = {"constexpr", "static_assert", "using", "static", "__shared__", "asm"}
STATEMENT_WORDS = {"return", "else", "do", "case"}
CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    line: int
    spaced: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[Token] = []
        line = 1
        for match in TOKEN.finditer(text):
            if not match["skipped"]:
                spaced = text[match.start() - 1].isspace()
                self.tokens.append(Token(match[0], match.start(), line, spaced))
            line += match[0].count("\n")
        # Each bracket's partner, by their indices.
        self.partner: dict[int, int] = {}
        self._pair_brackets()

    def __getitem__(self, i: int) -> str:
        return self.tokens[i].text if 0 <= i < len(self.tokens) else ""

    def spell(self, first: int, last: int) -> str:
        """The tokens from `first` to `last`, on one line."""
        tokens = self.tokens[first : last + 1]
        return "".join(" " * token.spaced + token.text for token in tokens).strip()

    def is_name(self, i: int) -> bool:
        return self[i].isidentifier() and self[i] not in STATEMENT_WORDS

    def is_binary(self, i: int) -> bool:
        spaced = self[i + 1] != "" and self.tokens[i].spaced and self.tokens[i + 1].spaced
        return spaced and self[i] in PRECEDENCE and i not in self.partner

    def operands(self, operator: int) -> tuple[int, int]:
        """The first token of a binary operator's left operand, and the last of its right one."""
        level = PRECEDENCE[self[operator]]
        first = last = operator
        while not self._ends_operand(first - 1, -1, level):
            first = self.partner.get(first - 1, first - 1)
        while not self._ends_operand(last + 1, 1, level):
            last = self.partner.get(last + 1, last + 1)
        return first, last

    def statement_end(self, i: int) -> int:
        if self[i] == "{":
            return self.partner[i]
        if self[i] in ("for", "while", "if"):
            end = self.statement_end(self.partner[i + 1 + (self[i + 1] == "constexpr")] + 1)
            has_else = self[i] == "if" and self[end + 1] == "else"
            return self.statement_end(end + 2) if has_else else end
        while self[i] not in (";", ""):
            i = max(i, self.partner.get(i, i)) + 1
        return i

    def device_functions(self) -> Iterator[tuple[str, range]]:
        """The name and tokens of each function that only a device runs, after its parameters."""
        for marker, token in enumerate(self.tokens):
            if token.text not in DEVICE_ONLY:
                continue
            name, first, i = "", marker, marker
            while self[i] not in (";", "") and not (self[i] == "{" and self.tokens[i].spaced):
                if self[i] == "(" and not name and self[i - 1] != "__launch_bounds__":
                    name = self[i - 1] if self.is_name(i - 1) else "operator"
                    first = self.partner[i] + 1
                i = max(i, self.partner.get(i, i)) + 1
            if name and self[i] == "{" and "constexpr" not in self.spell(marker - 1, marker + 1):
                yield name, range(first, self.partner[i])

    def run_time_tokens(self, tokens: range) -> Iterator[int]:
        """Leaves out what the compiler must evaluate, where no switch can choose an edit."""
        i = tokens.start
        while i < tokens.stop:
            if self[i] == "constexpr" and self[i - 1] == "if":
                i = self.partner[i + 1]
            elif self[i] in COMPILE_TIME:
                i = self.statement_end(i)
            elif self[i] == "<" and i in self.partner:
                i = self.partner[i]
            elif self[i] == "[" and self.is_name(i - 1) and self.follows_type(i - 1):
                while self[self.partner[i] + 1] == "[":
                    i = self.partner[i] + 1
                i = self.partner[i]
            else:
                yield i
            i += 1

    def follows_type(self, name: int) -> bool:
        """Whether the name is being declared."""
        ends_type = self[name - 1] in ("*", "&", ">") and not self.tokens[name - 1].spaced
        return self.tokens[name].spaced and (ends_type or self.is_name(name - 1))

    def _ends_operand(self, i: int, step: int, level: int) -> bool:
        if i in self.partner:
            opener = min(i, self.partner[i])
            if (self.partner[i] - i) * step < 0:
                return True
            is_block = self[opener] == "{" and self.tokens[opener].spaced
            is_header = self[opener - 1] in ("if", "for", "while", "constexpr")
            return step < 0 and (is_block or is_header)
        if self[i] in (";", ",", "") or self[i] in STATEMENT_WORDS:
            return True
        # Assignments group from the right, and all other operators from the left.
        if level == 0:
            return step < 0 and (self[i] in ("?", ":") or self.is_binary(i))
        if self[i] in ("?", ":"):
            return True
        return self.is_binary(i) and PRECEDENCE[self[i]] < level + (step > 0)

    def _pair_brackets(self) -> None:
        stack: list[int] = []
        for i, token in enumerate(self.tokens):
            if token.text in ("(", "[", "{"):
                stack.append(i)
            elif token.text == "<":
                if self[i - 1] == "template" or (not token.spaced and self[i - 1] != "operator"):
                    stack.append(i)
            elif token.text in CLOSERS and not (token.text == ">" and token.spaced):
                while token.text != ">" and stack and self[stack[-1]] == "<":
                    stack.pop()
                if stack and self[stack[-1]] == CLOSERS[token.text]:
                    self.partner[i] = opener = stack.pop()
                    self.partner[opener] = i
