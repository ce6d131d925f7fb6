# SPDX-License-Identifier: GPL-2.0
"""The lab's commands. Their options are the Makefile's variables, from the environment."""

import argparse
import dataclasses
import io
import os
import sys
from fnmatch import fnmatchcase
from typing import TypeVar

from . import BUILD, LAB, TOP, LabError, builds, cost, distro, guest, matrix, metal
from .bench import report
from .bench.section import Section
from .guest import Machine
from .jobs import Job, command_job, run_all
from .mutants import Workshop
from .mutants import load as load_mutants
from .results import guest_trouble

LINTERS = ("checkpatch", "sparse", "shellcheck", "python", "sphinx", "layout")

# What "boot" exits with when the guest, not the command, failed.
GUEST_FAILED = 125

Named = TypeVar("Named", Job, Section)


def option(name: str, default: str = "") -> str:
    return os.environ.get(name) or default


def chosen_machine() -> Machine:
    machine = Machine(
        kernel=option("KERNEL", "default"),
        cpu=option("CPU", "haswell"),
        pti=option("PTI", "on"),
        append=option("APPEND"),
        accel=option("ACCEL", "tcg"),
        properties=option("CPU_PROPERTIES"),
    )
    guest.check_host(machine)
    return machine


def chosen_timeout() -> int:
    text = option("TIMEOUT", "3600")
    if not text.isdecimal() or not int(text):
        raise LabError(f"TIMEOUT={text} is not valid; give a number of seconds")
    return int(text)


def chosen_jobs(jobs: list[Named]) -> list[Named]:
    only = option("ONLY", "*")
    chosen = [job for job in jobs if any(fnmatchcase(job.name, each) for each in only.split())]
    if not chosen:
        raise LabError(f"ONLY={only} matches no job; they have names like {jobs[-1].name}")
    return chosen


def check_options() -> int:
    """Check the options, before anything is built."""
    chosen_machine()
    chosen_timeout()
    return 0


def boot() -> int:
    """Boot a guest with a shell, or run CMD in it and exit with its status."""
    machine, logs = chosen_machine(), BUILD / "logs/boot"
    transcript = guest.boot(machine, option("CMD") or None, logs, chosen_timeout(), echo=True)
    want, got = guest.cpus()[machine.cpu].flags, transcript.cpu_flags()
    if got not in (want, None):
        print(f"warning: CPU={machine.cpu} should be '{want}', but was '{got}'", file=sys.stderr)
    ending = transcript.ending()
    if (trouble := guest_trouble(transcript)) or not ending:
        print(f"error: {trouble}; see {logs.relative_to(TOP)}/", file=sys.stderr)
        return GUEST_FAILED
    return ending[0]


def cell_job(plan: matrix.Matrix, cell: matrix.Cell, *, echo: bool = False) -> Job:
    return Job(cell.name, lambda logs: plan.run(cell, logs, echo=echo))


def kselftest() -> int:
    """Run the series' selftests in one guest."""
    cell = matrix.Cell("kselftest", chosen_machine(), tests=("x86/pti",), timeout=chosen_timeout())
    return run_all([cell_job(matrix.load(LAB / "matrix.toml"), cell, echo=True)])


def lint_jobs() -> list[Job]:
    return [command_job(f"lint.{name}", "scripts/lint", name) for name in LINTERS]


def lint() -> int:
    """Run the linters."""
    return run_all(lint_jobs())


def test(*, full: bool = False) -> int:
    """Run the linters, the lab's own tests and the matrix; ONLY= picks some by name."""
    plan, accel = matrix.load(LAB / "matrix.toml"), chosen_machine().accel
    cells = plan.cells + (plan.full_cells if full else [])
    if accel == "kvm":
        # Only the test CPU has these runs' properties.
        cells = [cell for cell in cells if not cell.machine.properties]
    if accel != "tcg":
        cells = [
            dataclasses.replace(cell, machine=dataclasses.replace(cell.machine, accel=accel))
            for cell in cells
        ]
    jobs = lint_jobs()
    for module in sorted(path.stem for path in LAB.glob("tests/test_*.py")):
        argv = (sys.executable, "-m", "unittest", "-v", f"tests.{module}")
        jobs.append(command_job(f"lab.{module.removeprefix('test_')}", *argv, cwd=LAB))
    if accel != "kvm":
        jobs += [Job("cpu", metal.run), Job("cost", cost.run)]
    jobs += [cell_job(plan, cell) for cell in cells]
    if full:
        jobs += builds.jobs(plan)
    return run_all(chosen_jobs(jobs))


def test_full() -> int:
    """The same, with the matrix's slow runs, other configurations and each patch."""
    return test(full=True)


def test_deb() -> int:
    """Install the packages into a Debian image, boot it, test it and roll back."""
    return distro.run()


def mutants() -> int:
    """Build each mutant, and fail if its test does not notice; ONLY= picks some by name."""
    shop = Workshop(matrix.load(LAB / "matrix.toml"))
    return run_all(chosen_jobs([shop.job(each) for each in load_mutants(LAB / "mutants.toml")]))


def bench() -> int:
    """Run the benchmarks on stock and the series; ONLY= picks some tables by name."""
    return report.run(chosen_jobs(report.sections()))


def figures() -> int:
    """The same, and put the results into the manual."""
    return report.run(chosen_jobs(report.sections()), update_manual=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    tests = (kselftest, lint, test, test_full, test_deb, mutants)
    for command in (check_options, boot, *tests, bench, figures):
        name = command.__name__.replace("_", "-")
        commands.add_parser(name, help=command.__doc__).set_defaults(command=command)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        return int(parser.parse_args().command())
    except LabError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
