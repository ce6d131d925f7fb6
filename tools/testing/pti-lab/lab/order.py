# SPDX-License-Identifier: GPL-2.0
"""Find where a patch names a symbol, a file or a page that only a later patch brings."""

import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from . import BUILD
from .builds import build
from .results import Result, check

# A plain word could be meant as one, so a symbol counts only if it has an underscore.
SYMBOL = re.compile(r"\b_*[A-Za-z][A-Za-z0-9]*_\w+")
WORD = re.compile(r"\w[\w-]*(?:\.\w+)*")
PAGE = re.compile(r":doc:`(?:[^`<]*<)?([\w-]+)>?`")
COMMENT = re.compile(r"/\*.*?(\*/|$)|^\s*\*( .*|/)?$|^# .*")
DECLARATION = re.compile(r"^(extern .*|DECLARE_.*|(?!static )[a-z].*\);)$")
STRING = re.compile(r'"(?:\\.|[^"])*"')

# Where the kernel has the symbols that the series uses
FOLDERS = ("arch/x86", "fs/proc", "include/linux", "kernel", "mm")

# Which of these names the kernel has without the series
InBase = Callable[[set[str]], set[str]]


def said(path: str, line: str) -> str:
    """A program's identifiers are its own, so only its comments and strings can name others."""
    if not path.startswith("tools/") or not path.endswith((".c", ".h")):
        return line
    return " ".join(found[0] for each in (COMMENT, STRING) for found in each.finditer(line))


@dataclass(frozen=True)
class Patch:
    name: str
    message: str
    new_files: list[str]
    # The lines that it adds to each file
    lines: dict[str, list[str]]

    def code(self, *, tools: bool) -> set[str]:
        """The symbols in its code, less comments and declarations"""
        return {
            symbol
            for path, lines in self.lines.items()
            if not path.startswith("Documentation/") and path.startswith("tools/") == tools
            for line in lines
            if not DECLARATION.match(line)
            for symbol in SYMBOL.findall(COMMENT.sub("", line))
        }

    def mentions(self) -> set[str]:
        lines = (said(path, line) for path, each in self.lines.items() for line in each)
        text = "\n".join([self.message, *lines])
        pages = (f"{page}.rst" for page in PAGE.findall(text))
        return {*SYMBOL.findall(text), *WORD.findall(text), *pages}


def parse(name: str, mail: str) -> Patch:
    head, *diffs = re.split(r"^diff --git a/\S+ b/", mail, flags=re.MULTILINE)
    files = {path: rest for path, *rest in map(str.splitlines, diffs)}
    return Patch(
        name,
        head.partition("\n---\n")[0],
        [path for path, rest in files.items() if rest[0].startswith("new file")],
        {
            path: [line[1:] for line in rest if line[:1] == "+" and line[:4] != "+++ "]
            for path, rest in files.items()
        },
    )


def file_names(path: str) -> Iterator[str]:
    """What a text can call a file: its name, a test's program, or a tool's folder."""
    file = PurePosixPath(path)
    if file.suffix or "-" in file.name:
        yield file.name
    if file.stem.endswith("_test") or file.stem == file.parent.name:
        yield file.stem


def homes(patches: list[Patch]) -> dict[str, int]:
    """The patch that brings each name. A test that uses the kernel's name does not."""
    found: dict[str, int] = {}
    for names in (
        [{name for path in each.new_files for name in file_names(path)} for each in patches],
        [each.code(tools=False) for each in patches],
        [each.code(tools=True) for each in patches],
    ):
        for number, brought in enumerate(names):
            found = dict.fromkeys(brought, number) | found
    return found


def too_early(patches: list[Patch], in_base: InBase) -> dict[str, list[str]]:
    """For each patch, the names in it that come later"""
    home = homes(patches)
    early = {
        patch.name: {name for name in patch.mentions() if home.get(name, 0) > number}
        for number, patch in enumerate(patches)
    }
    old = in_base({name for names in early.values() for name in names})
    return {patch: sorted(names - old) for patch, names in early.items()}


def in_kernel(names: set[str]) -> set[str]:
    git = ["git", "-C", str(BUILD / "linux")]
    base = subprocess.check_output([*git, "rev-list", "--max-parents=0", "HEAD"], text=True).strip()
    headers = subprocess.check_output([*git, "ls-tree", "--name-only", f"{base}:include/linux"])
    symbols = "\n".join(filter(SYMBOL.fullmatch, names))
    search = [*git, "grep", "-howF", "-f-", base, "--", *FOLDERS]
    done = subprocess.run(search, input=symbols, capture_output=True, text=True, check=False)
    return {*done.stdout.split(), *headers.decode().split()}


def run(logs: Path) -> list[Result]:
    exported = build("series", logs, "export", str(logs / "series"))[0]
    patches = [parse(path.stem, path.read_text()) for path in sorted(logs.glob("series/0*.patch"))]
    return [
        exported,
        *(
            check(f"{patch} names nothing that comes later", not names, " ".join(names))
            for patch, names in too_early(patches, in_kernel).items()
        ),
    ]
