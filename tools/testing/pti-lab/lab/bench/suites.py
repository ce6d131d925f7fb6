# SPDX-License-Identifier: GPL-2.0
"""Run a suite of workloads in a guest, and read ptictl's results.

A guest always runs a whole suite, so that no figure depends on which others were asked for.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from .. import LabError, guest
from ..results import guest_trouble
from . import setups
from .model import Events, Model

TIMEOUT = 900

# $RUN is empty unless the setup exempts the workload.
# A timer tick comes every 4 ms, so the median of such batches has none.
MICRO = "$RUN ptictl bench --json --runs 5 --batch-us 300"
ONCE = "ptictl bench --json --cpu 0 --runs 1 --warmup 0"


@dataclass(frozen=True)
class Suite:
    commands: list[str]
    # It needs gcc, redis and the workload scripts.
    programs: bool = False
    # The TLB has a real one's size.
    evicts: bool = True


SUITES = {
    "micro": Suite(
        [
            MICRO,
            # One run of these depends on the scheduler's history, on which ASIDs it gets,
            # or on the TLB sets that its kernel objects fall into.
            f"for i in $(seq 17); do {MICRO} getppid+1024 switch+32 ring10+32 fork exec; done",
            "ptictl bench --json --cpu 0 --runs 41 --name shell -- workload-shell",
        ],
        programs=True,
    ),
    "gcc": Suite([f"{ONCE} --name gcc -- workload-gcc"], programs=True),
    "redis": Suite(
        [
            "workload-redis start",
            f"{ONCE} --name redis -- workload-redis load",
            "workload-redis check",
        ],
        programs=True,
    ),
    "hist": Suite(
        [
            "echo 129 >/sys/kernel/debug/x86/tlb_single_page_flush_ceiling",
            f"ptictl hist --json -- sh -c '{MICRO} flush1 flush129 >/dev/null'",
        ]
    ),
    "gcc-hist": Suite(["ptictl hist --json -- workload-gcc"], programs=True),
    "churn": Suite(["churn"], evicts=False),
    "interrupt": Suite(["$RUN time-interrupt"]),
}

# The results leave by the serial port only at the end, for its timing depends on the host.
SCRIPT = """\
trap 'cat /tmp/results' EXIT
set -e
{{
{commands}
}} >/tmp/results
"""


@dataclass
class Measured:
    """What one guest found: event counts for an operation, and figures that are not timings."""

    events: dict[str, Events] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)


class DisturbedError(LabError):
    """A workload has no run that can be used."""


def suite_of(workload: str) -> str:
    if workload.startswith("per-page-"):
        return "hist"
    if workload.startswith("churn-"):
        return "churn"
    if workload in ("gcc", "redis", "interrupt"):
        return workload
    return "gcc-hist" if workload == "one-page-share" else "micro"


def documents(text: str) -> list[Any]:
    found = []
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        found.append(document)
        text = text[end:]
    return found


def read_timings(result: Any, model: Model, into: dict[str, list[Events]]) -> None:
    for timing in result["timings"]:
        if "skipped" in timing:
            continue
        runs = into.setdefault(timing["name"], [])
        # The clock and the counts are two ways to one number, unless the guest was idle, or an
        # interrupt came between the readings of the two. Leave such a run out.
        cycles, ns = model.cycles(timing["events"]), timing["median_ns"]
        if "command" in result or abs(cycles - ns) <= 0.01 * ns:
            runs.append(timing["events"])


def read_histogram(result: Any, into: Measured) -> None:
    if result["lost"]:
        raise LabError(f"ptictl hist lost {result['lost']} events")
    # Where a size has several rows, the one with the most samples is the policy's own.
    for row in sorted(result["rows"], key=lambda row: int(row["samples"])):
        if row["pages"]:
            into.figures[f"per-page-{row['pages']}"] = row["mean_cycles"] / row["pages"]
    single = sum(row["samples"] for row in result["rows"] if row["pages"] == 1)
    into.figures["one-page-share"] = 100 * single / sum(row["samples"] for row in result["rows"])


def trimmed_mean(runs: list[Events], model: Model) -> Events:
    """Leave out a sixth at each end: a run that a kernel thread fell into would swamp the rest."""
    cut = len(runs) // 6
    kept = sorted(runs, key=model.cycles)[cut : len(runs) - cut]
    return {event: fmean(run[event] for run in kept) for event in kept[0]}


def parse(output: str, model: Model) -> Measured:
    measured = Measured()
    timings: dict[str, list[Events]] = {}
    try:
        results = documents(output)
    except json.JSONDecodeError as error:
        raise LabError(f"the guest printed more than results: {error}") from error
    for result in results:
        if "churn" in result:
            measured.figures[f"churn-{result['churn']}"] = result["lost"]
        elif "interrupt" in result:
            measured.figures["interrupt"] = result["interrupt"]
        elif not result["machine"]["test_cpu"]:
            raise LabError("the benchmarks need the test CPU; leave QEMU= out")
        elif result["kind"] == "hist":
            read_histogram(result, measured)
        else:
            read_timings(result, model, timings)
    for name, runs in timings.items():
        if not runs:
            raise DisturbedError(f"{name}: the counts and the clock differ by over 1% in every run")
        measured.events[name] = trimmed_mean(runs, model)
    return measured


def run(setup: str, suite: Suite, model: Model, logs: Path) -> Measured:
    """A guest repeats exactly, so a tick that spoils a run only moves if the start does."""
    try:
        return run_commands(setup, suite, suite.commands, model, logs)
    except DisturbedError:
        delayed = [f"seq 300 >/dev/null; {command}" for command in suite.commands]
        return run_commands(setup, suite, delayed, model, logs)


def run_commands(
    setup: str, suite: Suite, commands: list[str], model: Model, logs: Path
) -> Measured:
    script = SCRIPT.format(commands="\n".join([setups.prelude(setup), *commands]))
    machine = setups.machine(setup, model, evicts=suite.evicts)
    needs = ["programs"] if suite.programs else []
    transcript = guest.boot(machine, script, logs, TIMEOUT, needs=needs)
    if trouble := guest_trouble(transcript):
        raise LabError(trouble)
    if transcript.ending() != (0, 0):
        raise LabError(f"a workload failed: {transcript.output.partition('{')[0].strip()}")
    return parse(transcript.output, model)
