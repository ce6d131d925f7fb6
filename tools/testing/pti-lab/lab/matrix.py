# SPDX-License-Identifier: GPL-2.0
"""The test matrix: which guests run what, and which results are expected."""

import dataclasses
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import LAB, LabError, base, datafile, guest, steps
from .guest import Transcript
from .machine import Machine, cpus
from .results import Result, check, guest_trouble
from .steps import Catalogue, Step

FOLDER = LAB / "matrix"
AXES = [field.name for field in dataclasses.fields(Machine)]
PLANNED_PANIC = "Kernel panic - not syncing: sysrq triggered crash"


@dataclass(frozen=True)
class Cell:
    """One guest of the matrix, which is one job."""

    name: str
    machine: Machine
    steps: tuple[Step, ...]
    prints: tuple[str, ...] = ()
    timeout: int = 600

    @property
    def needs(self) -> frozenset[str]:
        return frozenset(need for step in self.steps for need in step.needs)

    @property
    def taint(self) -> int:
        return sum({step.taint for step in self.steps})

    def script(self) -> str:
        return steps.script(self.steps, self.timeout)


@dataclass(frozen=True)
class Expectation:
    """Tests that skip, or are known to fail, on the machines that `when` describes."""

    tests: list[str]
    outcome: str
    cause: str
    when: dict[str, list[Any]]
    # Not on a machine with one of these parameters
    without: tuple[str, ...] = ()

    def covers(self, result: Result, machine: Machine) -> bool:
        if set(self.without) & set(machine.append.split()):
            return False
        return any(fnmatchcase(result.name, test) for test in self.tests) and all(
            any(fnmatchcase(str(getattr(machine, axis)), str(value)) for value in values)
            for axis, values in self.when.items()
        )


def trouble_of(cell: Cell, transcript: Transcript) -> str | None:
    if "panic" in cell.needs:
        console = transcript.console.replace(PLANNED_PANIC, "", 1)
        transcript = dataclasses.replace(transcript, console=console)
    if (trouble := guest_trouble(transcript, cell.taint)) or transcript.running:
        return trouble
    want, got = cpus()[cell.machine.cpu].flags, transcript.cpu_flags()
    if got != want:
        return f"CPU={cell.machine.cpu} should be '{want}', but the guest saw '{got}'"
    ending = transcript.ending()
    return f"exit status {ending[0]}" if ending and ending[0] else None


@dataclass(frozen=True)
class Matrix:
    cells: list[Cell]
    full_cells: list[Cell]
    expectations: list[Expectation]
    modes: dict[str, str] = dataclasses.field(default_factory=dict)

    def cell(self, name: str, where: str) -> Cell:
        for cell in self.cells + self.full_cells:
            if cell.name == name:
                return cell
        raise LabError(f"{where}: the matrix has no job {name}")

    def apply_expectations(self, result: Result, machine: Machine) -> Result:
        """A known failure counts as a skip. Any other skip is a failure."""
        expected = {e.outcome: e.cause for e in self.expectations if e.covers(result, machine)}
        if cause := expected.get(result.outcome) or expected.get("any"):
            return Result(result.name, "skip", cause)
        if result.outcome == "skip":
            return Result(result.name, "fail", f"unexpected skip: {result.detail}")
        if "fail" in expected:
            return Result(result.name, "fail", "passes, but the matrix lists it as failing")
        return result

    def run(
        self,
        cell: Cell,
        logs: Path,
        *,
        echo: bool = False,
        image: Path | None = None,
        enough: Callable[[list[Result]], bool] | None = None,
    ) -> list[Result]:
        """`image` is another kernel. The guest stops early once its results are `enough`."""

        def stop(so_far: Transcript) -> bool:
            return bool(enough and enough(self.judge(cell, so_far)))

        transcript = guest.boot(
            *(cell.machine, cell.script(), logs, cell.timeout),
            echo=echo,
            image=image,
            needs=cell.needs,
            stop=stop if enough else None,
        )
        (logs / "steps.tsv").write_text(steps.times(cell.steps, transcript.output))
        if not image:
            for line in re.findall(r"^report: (.*)", transcript.output, re.MULTILINE):
                print(f"{cell.name}: {line}")
        return self.judge(cell, transcript)

    def judge(self, cell: Cell, transcript: Transcript) -> list[Result]:
        trouble = trouble_of(cell, transcript)
        results = [check("guest", not trouble, trouble or "")]
        for step in cell.steps:
            results += step.judge(transcript.output, transcript.console, running=transcript.running)
        if not transcript.running:
            text = f"{transcript.console}\n{transcript.output}"
            results += steps.check_lines("prints", cell.prints, text)
        return [self.apply_expectations(result, cell.machine) for result in results]


def accelerated(cells: list[Cell], accel: str) -> list[Cell]:
    """The jobs under ACCEL=. With KVM, what needs the test CPU is left out."""
    chosen = []
    for cell in cells:
        todo = tuple(step for step in cell.steps if accel != "kvm" or "test-cpu" not in step.needs)
        machine = cell.machine if accel == "tcg" else dataclasses.replace(cell.machine, accel=accel)
        if todo and not (accel == "kvm" and machine.properties):
            chosen.append(dataclasses.replace(cell, machine=machine, steps=todo))
    return chosen


def choices(table: datafile.Table, modes: dict[str, str]) -> list[list[tuple[str, str, Any]]]:
    """For each key that describes the machine: its values, each as (label, key, value)."""
    axes = []
    for axis in AXES:
        if isinstance(table.get(axis), list):
            labels = (re.sub(r"[^\w=+-]+", "_", str(value)) or "plain" for value in table[axis])
            axes.append([(a, axis, b) for a, b in zip(labels, table[axis], strict=True)])
        elif axis in table:
            axes.append([("", axis, table[axis])])
    if table.get("each_mode"):
        axes.append([(name, "mode", words) for name, words in modes.items()])
    return axes


def load_cells(
    table: datafile.Table, where: str, catalogue: Catalogue, modes: dict[str, str]
) -> list[Cell]:
    """A job's name is the run's, followed by its value from each list."""
    optional = [*AXES, "prints", "timeout", "each_mode", "any_order"]
    datafile.check_keys(table, where, ["name", "steps"], optional)
    if table.get("any_order"):
        lines = (line.split() for line in datafile.as_list(table.get("append", "")))
        orders = [" ".join(each) for words in lines for each in itertools.permutations(words)]
        table = {**table, "append": orders}
    todo = catalogue.steps(table["steps"], where)
    prints = tuple(datafile.as_list(table.get("prints", [])))
    timeout = datafile.number(table, "timeout", where, Cell.timeout)

    cells = []
    for chosen in itertools.product(*choices(table, modes)):
        keys = {key: value for _, key, value in chosen}
        keys["append"] = f"{keys.get('append', '')} {keys.pop('mode', '')}".strip()
        name = ".".join([table["name"], *(label for label, _, _ in chosen if label)])
        try:
            machine = Machine(**keys)
        except LabError as error:
            raise LabError(f"{where}: {error}") from error
        cells.append(Cell(name, machine, todo, prints, timeout))
    if not cells or not todo:
        raise LabError(f"{where}: this run checks nothing")
    return cells


def load_expectation(table: datafile.Table, where: str) -> Expectation:
    datafile.check_keys(table, where, ["tests", "outcome", "cause"], [*AXES, "without"])
    return Expectation(
        tests=datafile.as_list(table["tests"]),
        outcome=datafile.one_of(f"{where}: outcome", table["outcome"], ("skip", "fail", "any")),
        cause=table["cause"],
        when={axis: datafile.as_list(table[axis]) for axis in AXES if axis in table},
        without=tuple(datafile.as_list(table.get("without", []))),
    )


def load(folder: Path = FOLDER, kinds: tuple[str, ...] = ("quick", "full")) -> Matrix:
    """Read steps.toml, skips.toml, and the runs in KIND.toml: first the usual, then the slow."""

    def read(name: str, required: list[str], optional: list[str]) -> datafile.Table:
        tables = datafile.load(folder / name)
        datafile.check_keys(tables, name, required, optional)
        return tables

    names = read("steps.toml", [], ["modes", "group", "check"])
    catalogue = Catalogue(names, "steps.toml")
    matrix = Matrix([], [], [], names.get("modes", {}))
    for kind, cells in zip(kinds, (matrix.cells, matrix.full_cells), strict=False):
        for number, table in enumerate(read(f"{kind}.toml", ["run"], [])["run"], 1):
            if "base" in table and base.IS_CHOSEN:
                continue
            cells += load_cells(table, f"{kind}.toml: run {number}", catalogue, matrix.modes)
        if not cells:
            raise LabError(f"{kind}.toml has no run")
    for number, table in enumerate(read("skips.toml", [], ["expect"]).get("expect", []), 1):
        matrix.expectations.append(load_expectation(table, f"skips.toml: expect {number}"))

    jobs = [cell.name for cell in matrix.cells + matrix.full_cells]
    for name in jobs:
        if jobs.count(name) > 1:
            raise LabError(f"{folder.name}/: two jobs are both {name}")
    return matrix
