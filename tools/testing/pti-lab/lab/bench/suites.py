# SPDX-License-Identifier: GPL-2.0
"""Run a suite of workloads in a guest, and read ptictl's results.

A guest always runs a whole suite, so that no figure depends on which others were asked for.
"""

import dataclasses
import functools
import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from .. import LAB, LabError, datafile, guest
from ..machine import Machine
from ..results import guest_trouble
from . import setups
from .model import EVENTS, Events, Limits, Model

TIMEOUT = 900

# $RUN is empty unless the setup exempts the workload, and $WARM_UP unless it promotes it.
# A timer tick comes every 4 ms, so the median of such batches has none.
MICRO = "$RUN ptictl bench --json --runs 5 --batch-us 300 $WARM_UP"
ONCE = "ptictl bench --json --cpu 0 --runs 1 --warmup 0"


# One run of these depends on the scheduler's history, on which ASIDs it gets, or on the TLB
# sets that its kernel objects fall into.
SWITCH, PROCESSES = "switch+32", ("getppid+1024", "ring10+32", "fork", "exec")
REPEAT = f"for i in $(seq 12); do {MICRO} {{}}; done"

# The slabs that are half full after the boot lie in memory that is mapped with small pages, and
# each object there is a TLB miss of its own. With these processes in them, later ones are not.
FILL_SLABS = "for i in $(seq 40); do sleep 9999 | sleep 9999 & done >/dev/null 2>&1; usleep 100000"

# The queries of each client in the two runs of SELECT 1. The difference leaves connecting out.
SELECT1_SHORT, SELECT1_LONG = 10, 110
PGBENCH_CLIENTS = 16
MIX_MEGACYCLES = 12
STEP_MEGABYTES = (102, 1024)


@dataclass(frozen=True)
class Suite:
    commands: list[str]
    # The archives that it needs
    needs: tuple[str, ...] = ()
    limits: Limits = Limits.REAL
    cpus: int = 1
    memory: str = Machine.memory


def mixes(recipes: list[str], *, repeat: bool) -> Suite:
    """guest/mix/main.c says what a recipe is. To `repeat` evens out the slab caches' state.

    The TLB holds only as many PCIDs as the machine's, but has room for any number of pages. In
    one that is just full, the sets that a few kernel pages fall into decide the result, and a
    search finds nothing but that luck. A roomy TLB hides no loss of a flush policy: it has more
    entries to drop needlessly, and one that a full TLB would evict is like one never used.
    """
    commands = [f"mix repeat{MIX_MEGACYCLES * repeat} {recipe}" for recipe in recipes]
    return Suite([FILL_SLABS, *commands], limits=Limits.PCIDS, cpus=2)


def server(name: str, *loads: str) -> Suite:
    start = f"workload-{name} start"
    return Suite([start, *loads], ("programs" if name == "redis" else name,))


@functools.cache
def losses() -> dict[str, str]:
    return datafile.load(LAB / "bench/losses.toml")


@functools.cache
def habits() -> dict[str, str]:
    return datafile.load(LAB / "bench/habits.toml")


SUITES = {
    "micro": Suite([FILL_SLABS, MICRO, REPEAT.format(SWITCH)]),
    "process": Suite(
        [
            FILL_SLABS,
            REPEAT.format(" ".join(PROCESSES)),
            "ptictl bench --json --cpu 0 --runs 21 --name shell -- workload-shell",
        ],
        ("programs",),
    ),
    "losses": mixes([*losses().values()], repeat=True),
    "habits": mixes([*habits().values()], repeat=False),
    "gcc": Suite([f"{ONCE} --name gcc -- workload-gcc"], ("programs",)),
    "redis": server("redis", f"{ONCE} --name redis -- workload-redis load", "workload-redis check"),
    "redis1": server(
        "redis", f"{ONCE} --name redis1 -- workload-redis load 1", "workload-redis check"
    ),
    "nginx": server("nginx", f"{ONCE} --name nginx -- workload-nginx load", "workload-nginx check"),
    "postgres": server("postgres", f"{ONCE} --name postgres -- workload-postgres select 150"),
    "select1": server(
        "postgres",
        *(
            f"{ONCE} --name {name} -- workload-postgres select1 {count}"
            for name, count in (("warm", 1), ("short", SELECT1_SHORT), ("select1", SELECT1_LONG))
        ),
    ),
    "hist": Suite(
        [
            "echo 129 >/sys/kernel/debug/x86/tlb_single_page_flush_ceiling",
            f"ptictl hist --json -- sh -c '{MICRO} flush1 flush129 >/dev/null'",
        ]
    ),
    "gcc-hist": Suite(["ptictl hist --json -- workload-gcc"], ("programs",)),
    "churn": Suite(["churn"], limits=Limits.NONE),
    "interrupt": Suite(["$RUN time-interrupt"]),
    "steps": Suite([f"time-steps {size}" for size in STEP_MEGABYTES], memory="1280M"),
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
    if workload in (*PROCESSES, "shell"):
        return "process"
    if workload in losses() or " " in workload:
        return "losses"
    if workload in habits():
        return "habits"
    if workload.startswith(("promote-", "demote-")):
        return "steps"
    if workload in SUITES:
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
        elif "mix" in result:
            counts = dict(zip(EVENTS, result["counts"], strict=True))
            timings.setdefault(result["mix"].partition(" ")[2], []).append(counts)
        elif "figures" in result:
            measured.figures |= result["figures"]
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
    if "select1" in measured.events:
        short, long = measured.events["short"], measured.events["select1"]
        queries = PGBENCH_CLIENTS * (SELECT1_LONG - SELECT1_SHORT)
        measured.events["select1"] = {each: (long[each] - short[each]) / queries for each in long}
    return measured


def run(setup: str, suite: Suite, logs: Path) -> Measured:
    """A guest repeats exactly, so a tick that spoils a run only moves if the start does."""
    try:
        return run_commands(setup, suite, suite.commands, logs)
    except DisturbedError:
        delayed = [f"seq 300 >/dev/null; {command}" for command in suite.commands]
        return run_commands(setup, suite, delayed, logs)


def run_commands(setup: str, suite: Suite, commands: list[str], logs: Path) -> Measured:
    script = SCRIPT.format(commands="\n".join([setups.prelude(setup), *commands]))
    machine = setups.machine(setup, suite.limits)
    machine = dataclasses.replace(machine, smp=suite.cpus, memory=suite.memory)
    transcript = guest.boot(machine, script, logs, TIMEOUT, needs=suite.needs)
    if trouble := guest_trouble(transcript):
        raise LabError(trouble)
    if transcript.ending() != (0, 0):
        raise LabError(f"a workload failed: {transcript.output.partition('{')[0].strip()}")
    return parse(transcript.output, setups.model(setup))
