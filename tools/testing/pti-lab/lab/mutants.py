# SPDX-License-Identifier: GPL-2.0
"""Build kernels that each lack one step, and check that a test notices."""

import filecmp
import queue
import subprocess
import threading
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from . import BUILD, TOP, LabError, datafile
from .guest import KERNELS
from .jobs import Job
from .matrix import RUN_KEYS, Cell, Matrix, load_cells
from .results import Result, check

# More builds than this at once gain nothing on two cores, and each takes a tree.
SLOTS = 2

HOST_TROUBLE = ("guest: QEMU failed", "guest: the guest ran out of time")


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    old: str
    new: str
    # None if the build must stop
    cell: Cell | None
    killed_by: str
    # A run that must not notice, to show what the kill depends on
    control: Cell | None

    def mutate(self, text: str) -> str:
        if (count := text.count(self.old)) != 1:
            raise LabError(f"it no longer applies: {self.file} has its old text {count} times")
        if self.old == self.new:
            raise LabError("it changes nothing")
        return text.replace(self.old, self.new)


def load_run(table: datafile.Table, name: str, where: str) -> Cell:
    cells = load_cells({"pti": "on", **table, "name": name}, where, modes=[])
    if len(cells) != 1:
        raise LabError(f"{where}: a mutant runs on one machine")
    return cells[0]


def load(path: Path) -> list[Mutant]:
    mutants = []
    for name, table in datafile.load(path).items():
        where = f"{path.name}: {name}"
        datafile.check_keys(
            table, where, ["file", "old", "new", "killed_by"], [*RUN_KEYS, "survives"]
        )
        run = {key: value for key, value in table.items() if key in RUN_KEYS}
        control = table.get("survives")
        mutants.append(
            Mutant(
                name=name,
                file=table["file"],
                old=table["old"],
                new=table["new"],
                cell=load_run(run, "run", where) if run else None,
                killed_by=table["killed_by"],
                control=load_run(control, "control", where) if control else None,
            )
        )
    return mutants


def verdict(mutant: Mutant, results: list[Result]) -> Result:
    """Only the failure that the mutant names is a kill; any other could be chance."""
    failures = [f"{r.name}: {r.detail}".strip() for r in results if r.outcome == "fail"]
    # A line is missing from any guest that broke, and the host can be why one did.
    broke = any(each.startswith("guest:") for each in failures)
    for each in failures:
        no_evidence = each.startswith(HOST_TROUBLE) or (broke and each.startswith("prints "))
        if each == mutant.killed_by or (fnmatchcase(each, mutant.killed_by) and not no_evidence):
            return Result("killed", "pass", each)
    return Result("killed", "fail", f"only by {failures[0]}" if failures else "it survived")


class Workshop:
    """What the mutants share: the build trees, and the runs of the unchanged kernel."""

    def __init__(self, plan: Matrix) -> None:
        self.plan = plan
        self.slots: queue.SimpleQueue[int] = queue.SimpleQueue()
        for slot in range(SLOTS):
            self.slots.put(slot)
        self.baselines: dict[Cell, list[Result]] = {}
        self.lock = threading.Lock()

    def run_build(self, mutant: Mutant, *args: str) -> subprocess.CompletedProcess[str]:
        try:
            text = mutant.mutate((BUILD / "linux" / mutant.file).read_text())
        except OSError as error:
            raise LabError(f"it no longer applies: {error}") from error
        slot = self.slots.get()
        try:
            argv = [str(TOP / "scripts/build-mutant"), str(slot), mutant.file, *args]
            return subprocess.run(argv, input=text, capture_output=True, text=True)
        finally:
            self.slots.put(slot)

    def build(self, mutant: Mutant, kernel: str) -> Path:
        done = self.run_build(mutant, kernel, "--accept")
        if done.returncode:
            raise LabError(f"it does not build:\n{done.stderr}")
        image = Path(done.stdout.strip())
        if filecmp.cmp(image, KERNELS[kernel], shallow=False):
            raise LabError("it builds into the unchanged kernel")
        return image

    def check_baseline(self, cell: Cell, logs: Path) -> None:
        with self.lock:
            if cell not in self.baselines:
                self.baselines[cell] = self.plan.run(cell, logs)
        for result in self.baselines[cell]:
            if result.outcome == "fail":
                raise LabError(f"its run fails without it: {result.name}: {result.detail}")

    def test_build(self, mutant: Mutant) -> Result:
        done = self.run_build(mutant, "default")
        errors = [line.strip() for line in done.stderr.splitlines() if "error" in line]
        return verdict(mutant, [check("build", not done.returncode, line) for line in errors])

    def test(self, mutant: Mutant, logs: Path) -> list[Result]:
        logs.mkdir(parents=True, exist_ok=True)
        try:
            if not mutant.cell:
                return [self.test_build(mutant)]
            image = self.build(mutant, mutant.cell.machine.kernel)
            self.check_baseline(mutant.cell, logs / "unchanged")
        except LabError as error:
            return [Result("error, and no kill", "fail", str(error))]

        result = verdict(mutant, self.plan.run(mutant.cell, logs / "run", image=image))
        if result.outcome == "pass" and mutant.control:
            results = self.plan.run(mutant.control, logs / "control", image=image)
            noticed = [each.name for each in results if each.outcome == "fail"]
            if noticed:
                return [check("survives its control", False, f"{noticed[0]} noticed")]
        print(f"{mutant.name}: {result.detail[:80]}")
        return [result]

    def job(self, mutant: Mutant) -> Job:
        return Job(f"mutant.{mutant.name}", lambda logs: self.test(mutant, logs))
