# SPDX-License-Identifier: GPL-2.0
"""Build a kernel with one file changed, and run jobs of the matrix on it."""

import dataclasses
import filecmp
import queue
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from . import BUILD, TOP, LabError
from .machine import Machine
from .matrix import Cell, Matrix
from .results import Result

# More builds than this at once gain nothing on two cores, and each takes a tree.
SLOTS = 2
# A changed kernel hangs if it takes twice as long as the unchanged one, and this much more.
# RCU takes 21 seconds to report a stall.
GRACE_SECONDS = 30


class BuildError(LabError):
    """The changed kernel does not build."""


def source(file: str) -> str:
    try:
        return (BUILD / "linux" / file).read_text()
    except OSError as error:
        raise LabError(f"it no longer applies: {error}") from error


def failures(results: list[Result]) -> list[str]:
    return [f"{r.name}: {r.detail}".strip() for r in results if r.outcome == "fail"]


class Workshop:
    """What the mutants share: the build trees, and the runs of the unchanged kernel."""

    def __init__(self, plan: Matrix, logs: Path) -> None:
        self.plan, self.logs = plan, logs
        self.slots: queue.SimpleQueue[int] = queue.SimpleQueue()
        for slot in range(SLOTS):
            self.slots.put(slot)
        self.baselines: dict[str, tuple[list[str], float]] = {}
        self.locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def run_build(self, file: str, text: str, *args: str) -> subprocess.CompletedProcess[str]:
        slot = self.slots.get()
        try:
            argv = [str(TOP / "scripts/build-mutant"), str(slot), file, *args]
            return subprocess.run(argv, input=text, capture_output=True, text=True)
        finally:
            self.slots.put(slot)

    def build(self, file: str, text: str, kernel: str) -> Path | None:
        """The kernel with `text` in `file`, or None if that is the unchanged one."""
        done = self.run_build(file, text, kernel, "--accept")
        if done.returncode:
            raise BuildError(f"it does not build:\n{done.stderr}")
        image = Path(done.stdout.strip())
        return None if filecmp.cmp(image, Machine(kernel).image, shallow=False) else image

    def build_errors(self, file: str, text: str) -> list[str]:
        """What stops the build, with its check of stock's code."""
        done = self.run_build(file, text, "default")
        lines = done.stderr.splitlines() if done.returncode else []
        return [line.strip() for line in lines if "error" in line or line.startswith("ld: ")]

    def usual_seconds(self, cell: Cell) -> float:
        """Run the job once on the unchanged kernel, which must pass it."""
        with self.locks[cell.name]:
            if cell.name not in self.baselines:
                start = time.monotonic()
                results = self.plan.run(cell, self.logs / "unchanged" / cell.name)
                self.baselines[cell.name] = failures(results), time.monotonic() - start
        failed, seconds = self.baselines[cell.name]
        if failed:
            raise LabError(f"{cell.name} fails without it: {failed[0]}")
        return seconds

    def run(
        self,
        cell: Cell,
        image: Path,
        logs: Path,
        enough: Callable[[list[Result]], bool] | None = None,
    ) -> list[Result]:
        limit = round(2 * self.usual_seconds(cell) + GRACE_SECONDS)
        limited = dataclasses.replace(cell, timeout=limit)
        return self.plan.run(limited, logs / cell.name, image=image, enough=enough)
