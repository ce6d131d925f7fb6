# SPDX-License-Identifier: GPL-2.0
"""The lab's commands. Their options are the Makefile's variables, from the environment."""

import argparse
import dataclasses
import io
import os
import secrets
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from . import (
    BASE,
    BUILD,
    LAB,
    TOP,
    LabError,
    builds,
    cost,
    datafile,
    distro,
    guest,
    matrix,
    mechanical,
    metal,
    order,
    share,
)
from . import mutants as chosen_mutants
from .bench import report
from .bench import search as worst_case
from .bench.model import Model, models
from .bench.section import Section
from .jobs import Job, command_job, run_all
from .logs import LOGS, claim
from .machine import Machine, check_host, cpus
from .results import guest_trouble
from .steps import Step
from .workshop import Workshop

LINTERS = ("checkpatch", "sparse", "shellcheck", "python", "sphinx", "layout")

# What "boot" exits with when the guest, not the command, failed.
GUEST_FAILED = 125

Named = TypeVar("Named", Job, Section, worst_case.Subject)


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
    check_host(machine)
    return machine


def chosen_model() -> Model | None:
    name = option("MODEL")
    return models()[datafile.one_of("MODEL", name, models())] if name else None


def machine_to_boot() -> Machine:
    """With MODEL=, the options that do not contradict it still count."""
    asked, model = chosen_machine(), chosen_model()
    if not model:
        return asked
    for name in ("CPU", "ACCEL", "QEMU"):
        if option(name):
            raise LabError(f"MODEL={model.name} decides that already; leave {name}= out")
    machine = model.machine()
    return dataclasses.replace(
        machine,
        kernel=asked.kernel,
        pti=option("PTI", machine.pti),
        append=f"{machine.append} {asked.append}".strip(),
        properties=",".join(filter(None, [machine.properties, asked.properties])),
    )


def chosen_timeout() -> int:
    text = option("TIMEOUT", "3600")
    if not text.isdecimal() or not int(text):
        raise LabError(f"TIMEOUT={text} is not valid; give a number of seconds")
    return int(text)


def chosen_number(name: str, default: int, least: int, most: int) -> int:
    text = option(name, str(default)).strip()
    if not text.isdecimal() or len(text) > len(str(most)) or not least <= int(text) <= most:
        raise LabError(f"{name}={text} is not valid; give a number from {least} to {most}")
    return int(text)


def chosen_seeds() -> range:
    first = chosen_number("SEED", secrets.randbelow(10**9), 0, 10**18)
    return range(first, first + chosen_number("MIXES", worst_case.MIXES, 1, worst_case.MOST_MIXES))


def chosen_image() -> Path | None:
    if not option("IMAGE"):
        return None
    if option("KERNEL"):
        raise LabError(f"IMAGE={option('IMAGE')} is a kernel already; leave KERNEL= out")
    image = Path(option("IMAGE")).expanduser()
    share.check_image(image)
    return image.resolve()


def chosen_folder() -> Path | None:
    if not option("SHARE"):
        return None
    folder = Path(option("SHARE")).expanduser()
    share.files_in(folder)
    return folder


def chosen_jobs(jobs: list[Named]) -> list[Named]:
    """Each word of ONLY= must match, so that a typing error cannot pass for a test."""
    if not jobs:
        raise LabError("there is no job to run")
    patterns = option("ONLY").split() or ["*"]
    for pattern in patterns:
        if not any(fnmatchcase(job.name, pattern) for job in jobs):
            raise LabError(f"ONLY={pattern} matches no job; they have names like {jobs[-1].name}")
    return [job for job in jobs if any(fnmatchcase(job.name, each) for each in patterns)]


def run_chosen(target: str, jobs: list[Job]) -> int:
    with claim(LOGS / target) as logs:
        return run_all(chosen_jobs(jobs), logs)


def check_options() -> int:
    """Check the options, before anything is built."""
    machine_to_boot()
    chosen_timeout()
    chosen_seeds()
    chosen_image()
    chosen_folder()
    return 0


def boot() -> int:
    """Boot a guest with a shell, or run CMD in it and exit with its status."""
    machine, image, folder = machine_to_boot(), chosen_image(), chosen_folder()
    with claim(LOGS / "boot") as logs:
        transcript = guest.boot(
            *(machine, option("CMD") or None, logs, chosen_timeout()),
            echo=True,
            image=image,
            needs=["no-modules"] if image else [],
            shared=folder,
        )
    want, got = cpus()[machine.cpu].flags, transcript.cpu_flags()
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
    cell = matrix.Cell("guest", chosen_machine(), (Step("x86/pti"),), timeout=chosen_timeout())
    with claim(LOGS / "kselftest") as logs:
        return run_all([cell_job(matrix.load(), cell, echo=True)], logs)


def lint_jobs() -> list[Job]:
    scripts = [command_job(f"lint.{name}", "scripts/lint", name) for name in LINTERS]
    return [*scripts, Job("lint.order", order.run)]


def lint() -> int:
    """Run the linters; ONLY= picks some by name."""
    return run_chosen("lint", lint_jobs())


def lab_jobs(folder: str) -> list[Job]:
    """The lab's own tests in `folder`, a job for each file"""
    return [
        command_job(
            f"lab.{path.stem.removeprefix('test_')}",
            *(sys.executable, "-m", "unittest", "-v", str(Path(folder, path.name))),
            cwd=LAB,
        )
        for path in sorted(LAB.glob(f"{folder}/test_*.py"))
    ]


def guest_jobs(plan: matrix.Matrix, cells: list[matrix.Cell]) -> list[Job]:
    accel = chosen_machine().accel
    return [cell_job(plan, cell) for cell in matrix.accelerated(cells, accel)]


def on_test_cpu(*jobs: Job) -> list[Job]:
    return [] if chosen_machine().accel == "kvm" else list(jobs)


def quick_jobs(plan: matrix.Matrix) -> list[Job]:
    own = on_test_cpu(Job("cost", cost.run), Job("cpu", metal.run))
    return lint_jobs() + lab_jobs("tests") + own + guest_jobs(plan, plan.cells)


def test() -> int:
    """Run the linters, the lab's own tests and the quick runs; ONLY= picks some by name."""
    return run_chosen("test", quick_jobs(matrix.load()))


def test_full() -> int:
    """The same, with stock, the slow runs, other configurations and each patch."""
    plan = matrix.load()
    jobs = builds.jobs(plan) + guest_jobs(plan, plan.full_cells) + lab_jobs("tests/full")
    jobs += on_test_cpu(Job("cost.stock", cost.run_against_stock))
    return run_chosen("test-full", jobs + quick_jobs(plan))


def test_deb() -> int:
    """Install the packages into a Debian image, boot it, test it and roll back."""
    with claim(LOGS / "test-deb") as logs:
        return distro.run(logs)


def mutants() -> int:
    """Build each mutant, and fail if its job does not notice; ONLY= picks some by name."""
    plan = matrix.load()
    with claim(LOGS / "mutants") as logs:
        shop, chosen = Workshop(plan, logs), chosen_mutants.load(LAB / "mutants.toml", plan)
        return run_all(chosen_jobs([chosen_mutants.job(each, shop) for each in chosen]), logs)


def mutants_full() -> int:
    """Change each line of the core in turn; ONLY= picks some changes by name."""
    plan = matrix.load()
    with claim(LOGS / "mutants-full") as logs:
        trial = mechanical.Trial(LAB / "mechanical.toml", Workshop(plan, logs))
        status = run_all(chosen_jobs(trial.jobs()), logs)
    print(trial.counts())
    return status


def bench(*, update_manual: bool = False) -> int:
    """Run the benchmarks on stock and the series; ONLY= picks some tables by name."""
    with claim(BUILD / "bench") as out:
        return report.run(chosen_jobs(report.sections()), out, update_manual=update_manual)


def figures() -> int:
    """The same, and put the results into the manual, which has those of the default base."""
    return bench(update_manual=len(BASE.lineage) == 1)


def search() -> int:
    """Look for a mix of memory operations on which the series loses too much to stock."""
    model, subjects = chosen_model(), chosen_jobs(worst_case.SUBJECTS)
    machines = [model] if model else [*models().values()]
    with claim(BUILD / "search") as out:
        return worst_case.run(subjects, machines, chosen_seeds(), out)


def anchor_sources() -> None:
    """Some jobs run in another folder, where a relative name would mean something else."""
    for name in ("LINUX_SRC", "QEMU_SRC"):
        if path := os.environ.get(name):
            os.environ[name] = str(Path(path).absolute())


def main() -> int:
    anchor_sources()
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    tests = (kselftest, lint, test, test_full, test_deb, mutants, mutants_full)
    for command in (check_options, boot, *tests, bench, figures, search):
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
