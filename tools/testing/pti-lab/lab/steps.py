# SPDX-License-Identifier: GPL-2.0
"""What a guest runs, one step after another, and how each step's output is judged."""

import re
import shlex
from dataclasses import dataclass

from . import LAB, LabError, datafile
from .results import Result, case_results, check, parse_kselftest, program_results

NEEDS = ("test-cpu", "stress", "perf", "restarts", "dimm", "panic", "no-return")
KSFT_SKIP = 4
SELFTEST = re.compile(r"x86(/pti)?(:\w+)?")
SHELL_SYNTAX = re.compile(r"[|&;<>$`\n]")


@dataclass(frozen=True)
class Step:
    """A command with what it must print, or without one the kselftests of that name."""

    name: str
    command: tuple[str, ...] = ()
    prints: tuple[str, ...] = ()
    status: int = 0
    taint: int = 0
    needs: tuple[str, ...] = ()

    def line(self, timeout: int) -> str:
        """One selftest runs by itself, for the runner takes longer than most of them."""
        selftests = ("/kselftest/run_kselftest.sh", "-o", str(timeout), "-c", self.name)
        selftest = (f"/kselftest/{self.name.replace(':', '/')}",)
        command = self.command or (selftest if ":" in self.name else selftests)
        return shlex.join(["step", self.name, *command])

    def part_of(self, output: str) -> re.Match[str] | None:
        """Its text, and if it has ended its status. After a restart it has begun again."""
        begin = rf"## begin {re.escape(self.name)} at (?P<start>\S+)\n"
        end = r"^## end (?P<status>\d+) at (?P<end>\S+)\n"
        return re.search(rf"{begin}(?P<text>.*?)(?:{end}|\Z)", output, re.MULTILINE | re.DOTALL)

    def judge(self, output: str, console: str, *, running: bool) -> list[Result]:
        """While the guest is `running`, what has not happened yet is no failure."""
        part = self.part_of(output)
        text = part["text"] if part else ""
        ended = bool(part and (part["status"] or ("no-return" in self.needs and not running)))
        is_folder = not self.command and ":" not in self.name
        if not part or not ended:
            lines = text.rpartition("\n")[0]
            if is_folder:
                so_far = parse_kselftest(lines, whole=False)
            else:
                so_far = [] if self.command else case_results(self.name, lines.split("\n"))
            return so_far if running else [*so_far, Result(self.name, "fail", "it did not end")]

        status = int(part["status"] or 0)
        ending = check(self.name, status == self.status, complaint(status, text))
        if self.command:
            return [ending, *check_lines(f"{self.name} prints", self.prints, f"{text}\n{console}")]
        if is_folder:
            results = parse_kselftest(text)
            # Newer runners exit with 1 if a test failed, and that failure may be a listed one.
            explained = status == 1 and any(each.outcome == "fail" for each in results)
            return results + ([ending] if status and not explained else [])
        if status == KSFT_SKIP:
            ending = Result(self.name, "skip", text.strip().rpartition("\n")[2])
        return program_results(ending, text.split("\n"))


def complaint(status: int, text: str) -> str:
    """Quote the first line that reports a failure, or else the last."""
    lines = text.strip().split("\n")
    failures = (line for line in lines if "FAIL" in line)
    return f"exit status {status}: {next(failures, lines[-1])}"


def check_lines(title: str, wanted: tuple[str, ...], text: str) -> list[Result]:
    lines = text.split("\n")
    return [check(f"{title} '{line}'", line in lines, "it does not") for line in wanted]


def script(steps: tuple[Step, ...], timeout: int) -> str:
    return (LAB / "guest/steps.sh").read_text() + "".join(f"{s.line(timeout)}\n" for s in steps)


def times(steps: tuple[Step, ...], output: str) -> str:
    """A line for each step that has ended, with its seconds by the guest's clock."""
    parts = ((step.name, step.part_of(output)) for step in steps)
    return "".join(
        f"{name}\t{float(part['end']) - float(part['start']):.1f}\n"
        for name, part in parts
        if part and part["end"]
    )


def load_check(name: str, table: datafile.Table, where: str) -> Step:
    datafile.check_keys(table, where, ["command"], ["prints", "status", "taint", "needs"])
    if found := SHELL_SYNTAX.search(table["command"]):
        raise LabError(f"{where}: {found[0]!r} is for a shell; put the command in guest/scripts/")
    try:
        command = tuple(shlex.split(table["command"]))
    except ValueError as error:
        raise LabError(f"{where}: cannot split the command: {error}") from error
    if not command:
        raise LabError(f"{where}: the command is empty")
    needs = datafile.as_list(table.get("needs", []))
    return Step(
        name=name,
        command=command,
        prints=tuple(datafile.as_list(table.get("prints", []))),
        status=datafile.number(table, "status", where),
        taint=datafile.number(table, "taint", where),
        needs=tuple(datafile.one_of(f"{where}: needs", need, NEEDS) for need in needs),
    )


class Catalogue:
    """The names that a run may list: kselftests, checks, and groups of those."""

    def __init__(self, tables: datafile.Table, where: str) -> None:
        self.named = {
            name: [load_check(name, table, f"{where}: check {name}")]
            for name, table in tables.get("check", {}).items()
        }
        for name, members in tables.get("group", {}).items():
            if name in self.named:
                raise LabError(f"{where}: {name} is both a check and a group")
            self.named[name] = list(self.steps(members, f"{where}: group {name}"))

    def steps(self, names: list[str] | str, where: str) -> tuple[Step, ...]:
        """A step that several groups have runs once."""
        steps: list[Step] = []
        for name in datafile.as_list(names):
            if name not in self.named and not SELFTEST.fullmatch(name):
                raise LabError(f"{where}: '{name}' is no check, group or kselftest")
            steps += self.named.get(name, [Step(name)])
        return tuple(dict.fromkeys(steps))
