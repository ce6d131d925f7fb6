# SPDX-License-Identifier: GPL-2.0
"""The test matrix: which guests run what, and which results are expected."""

import dataclasses
import itertools
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import BUILD, LabError, datafile, guest
from .guest import Machine, Transcript
from .results import Result, check, guest_trouble, parse_kselftest

AXES = [field.name for field in dataclasses.fields(Machine)]
RUN_KEYS = [*AXES, "tests", "command", "prints", "timeout", "stress", "restarts", "taint"]

# What follows this line is the command's, even if it looks like the runner's.
END_OF_TESTS = "The selftests have ended."

# The tests must leave the policy as they found it. Stock has no such file.
SCRIPT = """\
policy() {{ cat /sys/kernel/debug/x86/pti/flush_policy 2>/dev/null; }}
before=$(policy)
{tests}
[ "$(policy)" = "$before" ] || {{ echo "the flush policy was not restored"; exit 1; }}
set -e
{command}
"""


@dataclass(frozen=True)
class Cell:
    """One guest of the matrix."""

    run: str
    machine: Machine
    tests: tuple[str, ...] = ()
    command: str = ""
    prints: tuple[str, ...] = ()
    timeout: int = 600
    stress: bool = False
    restarts: bool = False
    taint: int = 0

    @property
    def name(self) -> str:
        plain = Machine(cpu="haswell")
        parts = [self.run, self.machine.cpu]
        for axis in AXES:
            value = getattr(self.machine, axis)
            if axis != "cpu" and value != getattr(plain, axis):
                parts.append(f"{axis}={value}" if axis in ("pti", "smp", "threads") else value)
        return re.sub(r"[^\w=.+-]+", "_", ".".join(parts))

    def script(self) -> str:
        runner = f"/kselftest/run_kselftest.sh -o {self.timeout}"
        runs = [f"{runner} {'-t' if ':' in test else '-c'} {test} || exit" for test in self.tests]
        if runs:
            runs.append(f"echo {END_OF_TESTS}")
        return SCRIPT.format(tests="\n".join(runs), command=self.command)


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


@dataclass(frozen=True)
class Matrix:
    cells: list[Cell]
    full_cells: list[Cell]
    expectations: list[Expectation]
    modes: list[str] = dataclasses.field(default_factory=list)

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
        self, cell: Cell, logs: Path, *, echo: bool = False, image: Path | None = None
    ) -> list[Result]:
        transcript = guest.boot(
            *(cell.machine, cell.script(), logs, cell.timeout),
            echo=echo,
            image=image,
            extra=BUILD / "stress.cpio" if cell.stress else None,
            restarts=cell.restarts,
        )
        for line in re.findall(r"^report: (.*)", transcript.output, re.MULTILINE):
            print(f"{cell.name}: {line}")
        return self.judge(cell, transcript)

    def judge(self, cell: Cell, transcript: Transcript) -> list[Result]:
        trouble = guest_trouble(transcript, cell.taint)
        want, got = guest.cpus()[cell.machine.cpu].flags, transcript.cpu_flags()
        if not trouble and got != want:
            trouble = f"CPU={cell.machine.cpu} should be '{want}', but the guest saw '{got}'"
        ending = transcript.ending()
        if not trouble and ending and ending[0]:
            last_line = transcript.output.strip().rpartition("\n")[2]
            trouble = f"exit status {ending[0]}: {last_line}"

        results = [check("guest", not trouble, trouble or "")]
        if cell.tests:
            results += parse_kselftest(transcript.output.partition(END_OF_TESTS)[0])
        lines = (transcript.console + "\n" + transcript.output).split("\n")
        results += [check(f"prints '{line}'", line in lines, "it does not") for line in cell.prints]
        return [self.apply_expectations(result, cell.machine) for result in results]


def command_lines(table: datafile.Table, modes: list[str]) -> list[str]:
    """A run's `append`, multiplied as `each_mode` and `any_order` say."""
    lines = datafile.as_list(table.get("append", ""))
    if table.get("each_mode"):
        lines = [f"{line} {mode}".strip() for line in lines for mode in modes]
    if table.get("any_order"):
        lines = [" ".join(each) for line in lines for each in itertools.permutations(line.split())]
    return lines


def load_cells(table: datafile.Table, where: str, modes: list[str]) -> list[Cell]:
    datafile.check_keys(table, where, ["name"], [*RUN_KEYS, "full", "each_mode", "any_order"])
    axes = {axis: datafile.as_list(table[axis]) for axis in AXES if axis in table}
    axes["append"] = command_lines(table, modes)
    try:
        machines = [
            Machine(**dict(zip(axes, values, strict=True)))
            for values in itertools.product(*axes.values())
        ]
    except LabError as error:
        raise LabError(f"{where}: {error}") from error
    if not machines or not (table.get("tests") or table.get("prints")):
        raise LabError(f"{where}: this run checks nothing")
    return [
        Cell(
            run=table["name"],
            machine=machine,
            tests=tuple(datafile.as_list(table.get("tests", []))),
            command=table.get("command", ""),
            prints=tuple(datafile.as_list(table.get("prints", []))),
            timeout=table.get("timeout", Cell.timeout),
            stress=table.get("stress", False),
            restarts=table.get("restarts", False),
            taint=table.get("taint", 0),
        )
        for machine in machines
    ]


def load_expectation(table: datafile.Table, where: str) -> Expectation:
    datafile.check_keys(table, where, ["tests", "outcome", "cause"], [*AXES, "without"])
    return Expectation(
        tests=datafile.as_list(table["tests"]),
        outcome=datafile.one_of(f"{where}: outcome", table["outcome"], ("skip", "fail", "any")),
        cause=table["cause"],
        when={axis: datafile.as_list(table[axis]) for axis in AXES if axis in table},
        without=tuple(datafile.as_list(table.get("without", []))),
    )


def load(path: Path) -> Matrix:
    tables = datafile.load(path)
    datafile.check_keys(tables, path.name, ["run"], ["expect", "modes"])
    matrix = Matrix([], [], [], tables.get("modes", []))
    for number, table in enumerate(tables["run"], 1):
        cells = load_cells(table, f"{path.name}: run {number}", matrix.modes)
        (matrix.full_cells if table.get("full") else matrix.cells).extend(cells)
    for number, table in enumerate(tables.get("expect", []), 1):
        matrix.expectations.append(load_expectation(table, f"{path.name}: expect {number}"))
    names = [cell.name for cell in matrix.cells + matrix.full_cells]
    for name in names:
        if names.count(name) > 1:
            raise LabError(f"{path.name}: two guests are both {name}")
    return matrix
