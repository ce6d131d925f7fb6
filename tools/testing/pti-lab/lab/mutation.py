# SPDX-License-Identifier: GPL-2.0
"""Find the small changes that can be made to kernel source, by its text alone.

This counts on the kernel's coding style: tabs, blanks around operators, and a function's
name in its first column.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A comment, a string or a line for the preprocessor
NOT_CODE = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|^#[^\n]*', re.DOTALL | re.MULTILINE)
FUNCTION = re.compile(r"^(?:\.macro (\w+)|\w[^\n(;]*?(\w+)\()", re.MULTILINE)

# An assignment, a call, or a return that is not the function's last word
STATEMENT = re.compile(
    r"^\t+(?:(?<=\t\t)return\b|[\w>.*-]+ [-+|&]?= |(?!(?:if|for|while) )\w+\()[^;{]*;",
    re.MULTILINE,
)
INSTRUCTION = re.compile(r"^\t[A-Za-z][^\n]*(?:\\\n[^\n]*)?(?<!\\)$", re.MULTILINE)

FLIPS = {"&&": "||", "||": "&&", "==": "!=", "!=": "=="}
FLIPS |= {"return true": "return false", "return false": "return true"}
BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "+ 1": "+ 0", "- 1": "- 0"}
JUMPS = {"je": "jne", "jz": "jnz", "jc": "jnc", "jne": "je", "jnz": "jz", "jnc": "jc"}


@dataclass(frozen=True)
class Change:
    """Put `new` in the place of text[start:end]. `what` says so, with no line number."""

    kind: str
    start: int
    end: int
    new: str
    what: str

    def apply(self, text: str) -> str:
        return text[: self.start] + self.new + text[self.end :]


def one_line(text: str) -> str:
    return " ".join(text.split())


def drops(text: str, code: str, pattern: re.Pattern[str], nothing: str) -> Iterator[Change]:
    for found in pattern.finditer(code):
        start, end = found.span()
        yield Change("drop", start, end, nothing, f"drop {one_line(text[start:end])}")


def swaps(kind: str, code: str, pairs: dict[str, str]) -> Iterator[Change]:
    """Each is described with the word on either side of it."""
    for old, new in pairs.items():
        for found in re.finditer(rf"(?<=\s){re.escape(old)}(?=[\s;,)])", code):
            start, end = found.span()
            before = code[:start].rpartition("\n")[2].split()[-1:]
            after = re.findall(r"\A\s*[^\s;,]*", code[end:])[0]
            what = one_line(f"{''.join(before)} [{old} => {new}]{after}")
            yield Change(kind, start, end, new, what)


def conditions(code: str) -> Iterator[Change]:
    for found in re.finditer(r"\bif \(", code):
        end, depth = found.end(), 1
        while depth:
            depth += {"(": 1, ")": -1}.get(code[end], 0)
            end += 1
        condition = code[found.end() - 1 : end]
        # To flip a lone comparison is the same change.
        if re.search(r"&&|\|\|", condition) or not re.search(r" [=!]= ", condition):
            what = f"flip {one_line(condition)}"
            yield Change("flip", found.end() - 1, end, f"(!{condition})", what)


def loop_counts(code: str) -> Iterator[Change]:
    for found in re.finditer(r"(?<=; )(\w+)--(?=;)", code):
        yield Change("bound", *found.span(), f"--{found[1]}", f"[{found[0]} => --{found[1]}]")


def changes(text: str, *, assembly: bool) -> list[tuple[str, Change]]:
    """Each change within a function or an assembler macro, with the name of that."""
    code = NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    if assembly:
        found = [*drops(text, code, INSTRUCTION, ""), *swaps("flip", code, JUMPS)]
    else:
        found = [*drops(text, code, STATEMENT, ";"), *conditions(code), *loop_counts(code)]
        found += [*swaps("flip", code, FLIPS), *swaps("bound", code, BOUNDS)]

    named = []
    for change in sorted(found, key=lambda change: change.start):
        heads = list(FUNCTION.finditer(code, 0, change.start))
        if heads and code[heads[-1].start() : change.start].count("\n"):
            named.append((heads[-1][1] or heads[-1][2], change))
    return named
