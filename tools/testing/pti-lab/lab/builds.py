# SPDX-License-Identifier: GPL-2.0
"""Build the series in other configurations, and build and boot it patch by patch."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import LAB, TOP, LabError, datafile
from .jobs import Job
from .machine import Machine
from .matrix import Cell, Matrix
from .results import Result, check
from .steps import Step

SMOKE_TEST = Step("smoke-test", ("smoke-test",), ("the kernel works",))


@dataclass(frozen=True)
class Config:
    name: str
    options: list[str]
    compiler: str = "gcc"
    source: str = "debian"
    boots: bool = False
    append: str = ""

    def fragment(self) -> str:
        pairs = (option.split("=", 1) for option in self.options)
        return "".join(
            f"# CONFIG_{name} is not set\n" if value == "n" else f"CONFIG_{name}={value}\n"
            for name, value in pairs
        )


def load(path: Path) -> list[Config]:
    configs = []
    for name, table in datafile.load(path).items():
        where = f"{path.name}: {name}"
        datafile.check_keys(table, where, ["options"], ["compiler", "source", "boots", "append"])
        config = Config(name, **{**table, "options": table["options"].split()})
        datafile.one_of(f"{where}: compiler", config.compiler, ("gcc", "clang"))
        datafile.one_of(f"{where}: source", config.source, ("debian", "plain"))
        for option in config.options:
            if "=" not in option:
                raise LabError(f"{where}: '{option}' is not NAME=VALUE")
        configs.append(config)
    if not configs:
        raise LabError(f"{path.name} has no configuration")
    return configs


def build(name: str, logs: Path, script: str, *args: str, stdin: str = "") -> tuple[Result, str]:
    """Run one of scripts/, and return how it went and what it printed."""
    argv = [str(TOP / "scripts" / script), *args]
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False)
    (logs / f"{name}.log").write_text(done.stderr + done.stdout)
    detail = "\n    ".join(["", *done.stderr.splitlines()[-25:]])
    return check(f"{name} builds", not done.returncode, detail), done.stdout.strip()


def smoke_test(plan: Matrix, name: str, image: str, append: str, logs: Path) -> Result:
    machine = Machine(pti="on", append=append)
    cell = Cell(name, machine, (SMOKE_TEST,))
    results = plan.run(cell, logs, image=Path(image))
    failures = [f"{each.name}: {each.detail}" for each in results if each.outcome != "pass"]
    return check(f"{name} boots", not failures, "; ".join(failures))


def config_job(plan: Matrix, config: Config) -> Job:
    def work(logs: Path) -> list[Result]:
        what = "kernel" if config.boots else "objects"
        args = (config.name, config.source, config.compiler, what)
        built, output = build(config.name, logs, "build-config", *args, stdin=config.fragment())
        if built.outcome != "pass" or not config.boots:
            return [built]
        modes = {"once": config.append} if config.append else plan.modes
        boots = [
            smoke_test(plan, f"{config.name} {mode}", output, append, logs / mode)
            for mode, append in modes.items()
        ]
        return [built, *boots]

    return Job(f"config.{config.name}", work)


def each_patch(plan: Matrix, logs: Path) -> list[Result]:
    series = logs / "series"
    results = [build("series", logs, "export", str(series))[0]]
    for number, patch in enumerate(sorted(series.glob("0*.patch")), 1):
        built, image = build(patch.stem, logs, "build-patch", str(series), str(number))
        results.append(built)
        if built.outcome == "pass":
            results.append(smoke_test(plan, patch.stem, image, "", logs / patch.stem))
    return results


def jobs(plan: Matrix) -> list[Job]:
    configs = [config_job(plan, config) for config in load(LAB / "configs.toml")]
    return [Job("patches", lambda logs: each_patch(plan, logs)), *configs]
