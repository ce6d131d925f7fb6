# SPDX-License-Identifier: GPL-2.0
"""Boot the Debian image of distro/build, once for each run of distro/runs.toml."""

import subprocess
import tempfile
from pathlib import Path

from . import BUILD, LAB, guest, matrix
from .jobs import Job, run_all
from .machine import BASE_CMDLINE, drive, firmware_options
from .results import Result, check

IMAGE = BUILD / "distro"


def load() -> matrix.Matrix:
    return matrix.load(LAB / "distro", kinds=("runs",))


def boot(plan: matrix.Matrix, cell: matrix.Cell, state: Path, logs: Path) -> list[Result]:
    (state / "command").write_text(cell.script())
    options = [*drive(state / "disk"), *drive(state / "command")]
    options += firmware_options(cell.machine, state)
    if cell is plan.cells[0]:
        # There is no GRUB on the disk until this run has put it there.
        options += ["-kernel", str(IMAGE / "vmlinuz"), "-initrd", str(IMAGE / "initrd.img")]
        options += ["-append", f"{BASE_CMDLINE} root=/dev/vda2 rw"]
    return plan.judge(cell, guest.launch(guest.qemu(cell.machine, options), logs, cell.timeout))


def run(logs: Path) -> int:
    """Each run finds the disk as the one before left it."""
    plan = load()
    broken: list[str] = []

    def job(cell: matrix.Cell, state: Path) -> Job:
        def work(logs: Path) -> list[Result]:
            if broken:
                return [check("guest", False, f"not booted, as {broken[0]} broke off")]
            results = boot(plan, cell, state, logs)
            needed = ("guest", cell.steps[-1].name)
            if any(each.name in needed and each.outcome != "pass" for each in results):
                broken.append(cell.name)
            return results

        return Job(cell.name, work)

    with tempfile.TemporaryDirectory(dir=logs) as state:
        subprocess.run(["cp", "--sparse=always", IMAGE / "disk", state], check=True)
        return run_all([job(cell, Path(state)) for cell in plan.cells], logs, workers=1)
