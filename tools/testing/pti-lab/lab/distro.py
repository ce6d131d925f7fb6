# SPDX-License-Identifier: GPL-2.0
"""Boot the Debian image of distro/build, once for each run of distro/boots.toml."""

import shutil
import subprocess
from pathlib import Path

from . import BUILD, LAB, guest, matrix
from .jobs import Job, run_all
from .results import Result, check

IMAGE = BUILD / "distro"
STATE = IMAGE / "state"


def boot(plan: matrix.Matrix, cell: matrix.Cell, logs: Path) -> list[Result]:
    (STATE / "command").write_text(cell.script())
    options = [*guest.drive(STATE / "disk"), *guest.drive(STATE / "command")]
    options += guest.firmware_options(cell.machine, STATE)
    if cell is plan.cells[0]:
        # There is no GRUB on the disk until this run has put it there.
        options += ["-kernel", str(IMAGE / "vmlinuz"), "-initrd", str(IMAGE / "initrd.img")]
        options += ["-append", f"{guest.BASE_CMDLINE} root=/dev/vda2 rw"]
    return plan.judge(cell, guest.launch(cell.machine, options, logs, cell.timeout))


def run() -> int:
    """Each run finds the disk as the one before left it."""
    plan = matrix.load(LAB / "distro/boots.toml")
    shutil.rmtree(STATE, ignore_errors=True)
    STATE.mkdir()
    subprocess.run(["cp", "--sparse=always", IMAGE / "disk", STATE], check=True)
    broken: list[str] = []

    def job(cell: matrix.Cell) -> Job:
        def work(logs: Path) -> list[Result]:
            if broken:
                logs.mkdir(parents=True, exist_ok=True)
                return [check("guest", False, f"not booted, as {broken[0]} broke off")]
            results = boot(plan, cell, logs)
            if results[0].outcome != "pass":
                broken.append(cell.run)
            return results

        return Job(f"distro.{cell.run}", work)

    return run_all([job(cell) for cell in plan.cells], workers=1)
