# SPDX-License-Identifier: GPL-2.0
"""Kernels that each lack one step, and the job of the matrix that must notice each."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from . import LabError, datafile
from .jobs import Job
from .matrix import Cell, Matrix
from .results import Result, check
from .workshop import Workshop, failures, source

# The host can be the cause of these, so only a mutant that spells one out dies of it.
HOST_TROUBLE = ("guest: QEMU failed", "guest: the guest ran out of time")


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    old: str
    new: str
    # None if the build must stop
    cell: Cell | None
    killed_by: list[str]
    # What must not notice, to show what the kill depends on
    control: Cell | None = None

    def mutated(self) -> str:
        text = source(self.file)
        if (count := text.count(self.old)) != 1:
            raise LabError(f"it no longer applies: {self.file} has its old text {count} times")
        if self.old == self.new:
            raise LabError("it changes nothing")
        return text.replace(self.old, self.new)

    def kill(self, results: list[Result]) -> str | None:
        """Only the failure that the mutant names is a kill; any other could be chance."""
        found = failures(results)
        if any(each.startswith(HOST_TROUBLE) for each in found):
            return next((each for each in found if each in self.killed_by), None)
        kills = (each for each in found for way in self.killed_by if fnmatchcase(each, way))
        return next(kills, None)

    def verdict(self, results: list[Result]) -> Result:
        if kill := self.kill(results):
            return Result("killed", "pass", kill)
        others = failures(results)
        return Result("killed", "fail", f"only by {others[0]}" if others else "it survived")


def load(path: Path, plan: Matrix) -> list[Mutant]:
    mutants = []
    for name, table in datafile.load(path).items():
        where = f"{path.name}: {name}"
        required = ["file", "old", "new", "killed_by"]
        datafile.check_keys(table, where, required, ["job", "survives"])
        cell, control = (
            plan.cell(table[key], where) if key in table else None for key in ("job", "survives")
        )
        keys = {key: table[key] for key in required}
        keys["killed_by"] = datafile.as_list(table["killed_by"])
        mutants.append(Mutant(name, **keys, cell=cell, control=control))
    return mutants


def try_mutant(mutant: Mutant, shop: Workshop, logs: Path) -> list[Result]:
    if not mutant.cell:
        errors = shop.build_errors(mutant.file, mutant.mutated())
        return [mutant.verdict([Result("build", "fail", line) for line in errors])]

    image = shop.build(mutant.file, mutant.mutated(), mutant.cell.machine.kernel)
    if not image:
        raise LabError("it builds into the unchanged kernel")
    results = shop.run(mutant.cell, image, logs, lambda so_far: bool(mutant.kill(so_far)))
    verdicts = [mutant.verdict(results)]
    if mutant.control:
        noticed = failures(shop.run(mutant.control, image, logs))
        verdicts.append(check(f"survives {mutant.control.name}", not noticed, "; ".join(noticed)))
    return verdicts


def job(mutant: Mutant, shop: Workshop) -> Job:
    def work(logs: Path) -> list[Result]:
        try:
            verdicts = try_mutant(mutant, shop, logs)
        except LabError as error:
            return [Result("error, and no kill", "fail", str(error))]
        print(f"{mutant.name}: {verdicts[0].detail[:120]}")
        return verdicts

    return Job(f"mutant.{mutant.name}", work)
