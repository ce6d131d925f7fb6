# SPDX-License-Identifier: GPL-2.0
"""The tables for pti_user_global=auto: its targets, what it gains, and what a change costs."""

from . import setups, targets
from .data import Data, needs, with_stock
from .section import Section, count, share, stock_time, table
from .suites import STEP_MEGABYTES, habits
from .targets import Target

VM = "on+vm+userauto"
WORST_ALLOWED, LAYOUTS = 1.10, 3
TARGETS = [
    Target(VM, "getppid+64", 0.28),
    Target(VM, "getppid+256", 0.10),
    Target(VM, "redis", 0.72, LAYOUTS),
    Target(VM, "switch+32", 1.03, LAYOUTS),
    Target(VM, "redis1", 1.00, LAYOUTS),
    *(
        Target(setup, name, WORST_ALLOWED, LAYOUTS)
        for setup in (VM, "on+vm-cr4-exits+userauto")
        for name in habits()
    ),
]

MACHINES = {"With SMEP": "on+nopcid", "Without": "on+vm"}
WORKLOADS = ["postgres", "nginx", "gcc", "redis"]


def render_targets(data: Data) -> str:
    rows = [[t.workload, setups.model(t.setup).name, *targets.cells(data, t)] for t in TARGETS]
    return table([["Workload", "Machine", *targets.HEAD], *rows], text_columns=2)


def render_times(data: Data) -> str:
    rows = [["Workload"], *([name] for name in WORKLOADS)]
    for title, setup in MACHINES.items():
        rows[0] += [title, "auto"]
        for row in rows[1:]:
            auto = data.added_time(f"{setup}+userauto", row[0])
            row += [stock_time(data, setup, row[0]), share(auto)]
    return table(rows)


def render_steps(data: Data) -> str:
    parts = ("steps", "longest", "total")
    rows = [
        [change, f"{size:,}", *(count(data.figure(VM, f"{change}-{size}-{p}")) for p in parts)]
        for change in ("promote", "demote")
        for size in STEP_MEGABYTES
    ]
    return table([["Change", "MiB", "Steps", "Longest step", "All steps"], *rows])


def sections() -> list[Section]:
    names = with_stock([f"{setup}+userauto" for setup in MACHINES.values()])
    return [
        Section("auto-targets", {need for t in TARGETS for need in t.needs()}, render_targets),
        Section("auto-times", needs(names, WORKLOADS), render_times),
        Section("auto-steps", {(VM, "steps")}, render_steps),
    ]
