# SPDX-License-Identifier: GPL-2.0
"""Turn a guest's transcript into test results. Whatever is not shown to pass fails."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .guest import Transcript

Outcome = Literal["pass", "fail", "skip"]

KERNEL_TROUBLE = re.compile(
    r"^(?:\[[ \d.]+\] )?("
    r"WARNING: .*|BUG: .*|kernel BUG .*|Oops.*|PANIC: .*|Kernel panic.*|watchdog: .*"
    r"|(?:rcu: )?INFO: .*(?:stall|blocked for).*|unchecked MSR access.*)",
    re.MULTILINE,
)
PLAN = re.compile(r"1\.\.(\d+)\b.*")
RESULT = re.compile(r"(ok|not ok) \d+ ?(.*?)(?: ?# (\S+) ?(.*))?")
PROGRAM = re.compile(r"selftests: (\S+): (\S+)")
# The lines that the selftests' harness prints for any program or case
ROUTINE = re.compile(r"TAP version |1\.\.\d|timeout set |selftests: |# +(Starting|RUN|OK|FAIL) ")
LAST_WORDS = 3


@dataclass(frozen=True)
class Result:
    name: str
    outcome: Outcome
    detail: str = ""


def check(name: str, passed: bool, detail: str) -> Result:
    return Result(name, "pass") if passed else Result(name, "fail", detail)


def guest_trouble(transcript: Transcript, taint: int = 0) -> str | None:
    """Say what went wrong with the guest itself, whatever its command did."""
    if found := KERNEL_TROUBLE.search(transcript.console):
        return found[1].strip()
    if transcript.running:
        return None
    if transcript.triple_fault:
        return "the CPU had a triple fault"
    if transcript.qemu_error:
        return f"QEMU failed: {transcript.qemu_error}"
    if transcript.timed_out:
        return "the guest ran out of time"
    ending = transcript.ending()
    if not ending:
        return "the guest stopped before its command ended"
    if ending[1] & ~taint:
        return f"the kernel is tainted ({ending[1]})"
    return None


def to_result(name: str, line: re.Match[str], last_words: str = "") -> Result:
    verdict, _, directive, reason = line.groups("")
    if verdict == "not ok":
        return Result(name, "fail", f"{directive} {reason}".strip() or last_words)
    if directive in ("SKIP", "XFAIL"):
        return Result(name, "skip", reason)
    return Result(name, "pass")


def case_results(program: str, output: list[str]) -> list[Result]:
    """A failure says what its case printed last, as the summary may be all that is kept."""
    results = []
    said: list[str] = []
    for line in output:
        if found := RESULT.fullmatch(line):
            name = f"{program}:{found[2] or 'unnamed'}"
            results.append(to_result(name, found, " | ".join(said[-LAST_WORDS:])))
            said = []
        elif not ROUTINE.match(line):
            said.append(line.removeprefix("# "))
    return results


def program_results(program: Result, output: list[str]) -> list[Result]:
    """One result for each case of a program that speaks TAP, else one for the program."""
    plans = [int(found[1]) for line in output if (found := PLAN.fullmatch(line))]
    cases = case_results(program.name, output)
    if not cases:
        # The older x86 selftests exit with 0 when they skip everything.
        tags = {line.partition("]")[0] for line in output if line.startswith("[")}
        if program.outcome == "pass" and any(plans):
            return [Result(program.name, "fail", "no case reported")]
        if program.outcome == "pass" and (plans or ("[SKIP" in tags and "[OK" not in tags)):
            return [Result(program.name, "skip", "it checked nothing")]
        return [program]
    if plans and plans[0] != len(cases):
        cases.append(Result(program.name, "fail", f"{len(cases)} of {plans[0]} cases reported"))
    elif program.outcome == "fail" and all(case.outcome != "fail" for case in cases):
        cases.append(program)
    return cases


def parse_kselftest(text: str, *, whole: bool = True) -> list[Result]:
    """Parse what run_kselftest.sh printed, or has so far. Its exit status says nothing."""
    results: list[Result] = []
    output: list[str] = []
    planned = finished = 0
    for line in text.split("\n"):
        if line.startswith("# "):
            output.append(line[2:])
        elif plan := PLAN.fullmatch(line):
            planned += int(plan[1])
        elif (found := RESULT.fullmatch(line)) and (program := PROGRAM.fullmatch(found[2])):
            results += program_results(to_result(":".join(program.groups()), found), output)
            output = []
            finished += 1
    if unfinished := next(filter(None, map(PROGRAM.fullmatch, output)), None):
        results += case_results(":".join(unfinished.groups()), output)
    if whole and (not planned or finished != planned):
        results.append(Result("kselftest", "fail", f"{finished} of {planned} programs reported"))
    return results


def summary(results: Iterable[Result]) -> str:
    count = Counter(result.outcome for result in results)
    return f"{count['pass']} passed, {count['fail']} failed, {count['skip']} skipped"
