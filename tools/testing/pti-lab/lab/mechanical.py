# SPDX-License-Identifier: GPL-2.0
"""Try each change that mutation.py finds in the core, and account for every survivor."""

from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path

from . import LabError, datafile, mutation
from .jobs import Job
from .matrix import Cell, Matrix
from .results import Result
from .workshop import BuildError, Workshop, failures, source

# Why no test can tell a change from the original
EXCUSES = ("equivalent", "time", "unreachable")


@dataclass(frozen=True)
class Candidate:
    name: str
    what: str
    file: str
    text: str
    cells: list[Cell]


def load_code(table: datafile.Table, where: str, plan: Matrix) -> list[Candidate]:
    datafile.check_keys(table, where, ["file", "functions", "jobs"], ["lines"])
    file, patterns = table["file"], datafile.as_list(table["functions"])
    text, cells = source(file), [plan.cell(name, where) for name in table["jobs"]]
    changes = mutation.changes(text, assembly=file.endswith(".S"))
    for pattern in patterns:
        if not any(fnmatchcase(function, pattern) for function, _ in changes):
            raise LabError(f"{where}: {file} has nothing to change in {pattern}")

    candidates = []
    numbers: Counter[str] = Counter()
    for function, change in changes:
        line = text[text.rfind("\n", 0, change.start + 1) : text.find("\n", change.end)]
        if any(fnmatchcase(function, each) for each in patterns) and table.get("lines", "") in line:
            name, what = f"{function}.{change.kind}", f"{function}: {change.what}"
            numbers.update([name, what])
            what += f" ({numbers[what]})" if numbers[what] > 1 else ""
            mutated = change.apply(text)
            candidates.append(Candidate(f"{name}.{numbers[name]}", what, file, mutated, cells))
    return candidates


def load(path: Path, plan: Matrix) -> tuple[list[Candidate], dict[str, str]]:
    """The changes, and the excuse of each that is expected to survive"""
    tables = datafile.load(path)
    datafile.check_keys(tables, path.name, ["code"], ["survivors"])
    candidates = [
        candidate
        for number, table in enumerate(tables["code"], 1)
        for candidate in load_code(table, f"{path.name}: code {number}", plan)
    ]
    excuses = {}
    for number, table in enumerate(tables.get("survivors", []), 1):
        where = f"{path.name}: survivors {number}"
        datafile.check_keys(table, where, ["kind", "why", "changes"], [])
        for what in datafile.as_list(table["changes"]):
            if not any(candidate.what == what for candidate in candidates):
                raise LabError(f"{where}: there is no change '{what}'")
            excuses[what] = datafile.one_of(f"{where}: kind", table["kind"], EXCUSES)
    return candidates, excuses


class Trial:
    def __init__(self, path: Path, shop: Workshop) -> None:
        self.shop = shop
        self.candidates, self.excuses = load(path, shop.plan)
        self.fates: list[str] = []

    def fate(self, candidate: Candidate, logs: Path) -> tuple[str, str]:
        """Any failure kills, since each job passes on the unchanged kernel."""
        build = cache(partial(self.shop.build, candidate.file, candidate.text))
        differs = False
        for cell in candidate.cells:
            try:
                image = build(cell.machine.kernel)
            except BuildError as error:
                return "stop the build", str(error).rpartition("\n")[2]
            if not image:
                continue
            differs = True
            found = failures(self.shop.run(cell, image, logs, lambda now: bool(failures(now))))
            if found and found[0].startswith("guest: QEMU failed"):
                raise LabError(found[0])
            if found:
                return "are killed", f"{cell.name}: {found[0]}"
        if not differs:
            return "compile to the same kernel", ""
        return f"survive: {self.excuses.get(candidate.what, 'unexplained')}", ""

    def try_one(self, candidate: Candidate, logs: Path) -> list[Result]:
        try:
            fate, detail = self.fate(candidate, logs)
        except LabError as error:
            return [Result(candidate.what, "fail", str(error))]
        self.fates.append(fate)
        if candidate.what not in self.excuses:
            survives = fate.startswith("survive")
            return [Result(candidate.what, "fail" if survives else "pass", f"{fate} {detail}")]
        if not fate.startswith("survive"):
            return [Result(candidate.what, "fail", f"is listed as a survivor; {fate} {detail}")]
        return [Result(candidate.what, "skip", fate)]

    def jobs(self) -> list[Job]:
        return [Job(each.name, partial(self.try_one, each)) for each in self.candidates]

    def counts(self) -> str:
        rows = sorted(Counter(self.fates).items())
        return "\n".join([f"Of {len(self.fates)} changes:", *(f"{n:5} {fate}" for fate, n in rows)])
