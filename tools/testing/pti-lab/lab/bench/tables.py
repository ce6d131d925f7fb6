# SPDX-License-Identifier: GPL-2.0
"""The tables that compare the series with stock."""

from . import setups
from .data import Data, needs, with_stock
from .model import PRICED, models
from .section import Section, count, share, stock_time, table, time_and_ratio
from .suites import PROCESSES, losses

REAL = ["gcc", "redis", "postgres", "nginx"]
KEY = ["getppid", "getppid+256", "flush1+256", "flush16+256", "switch+32", *REAL]
# One of each kind: with INVPCID, with PCID alone, with neither, and with Global kernel text
MACHINES = ["on", "on+sandybridge", "on+westmere", "on+vm"]
POLICIES = [f"on+{policy}" for policy in setups.POLICIES]
POLICY_WORKLOADS = [
    *("flush1", "flush4", "flush16", "flush64", "flush1+256", "flush16+256"),
    *("dontneed1", "dontneed10", "gcc", "redis"),
]

EVENT_COLUMNS = {
    "Instructions": ["instruction"],
    "CR3 reads": ["cr3-read"],
    "CR3 writes": ["cr3-flushing-write", "cr3-noflush-write"],
    "INVLPG": ["invlpg"],
    "INVPCID": ["invpcid-address", "invpcid-pcid", "invpcid-all", "invpcid-nonglobal"],
    "TLB misses": ["tlb-miss"],
    "LFENCE": ["lfence"],
    "VERW": ["verw"],
    "IBPB": ["ibpb"],
}
EVENT_SETUPS = ["stock+off", "stock+on", "on"]


def all_workloads(data: Data) -> list[str]:
    micro = [each for each in data.guests["stock+off", "micro"].events if each not in PROCESSES]
    return [*micro, *PROCESSES, "shell", *REAL]


def costs(data: Data) -> str:
    rows = [["Event", *models()]]
    for name in PRICED:
        prices = [model.costs[name] for model in models().values()]
        rows.append([name, *("~" * bool(cost.assumed) + count(cost.cycles) for cost in prices)])
    rows.append(["TLB entries", *(count(m.tlb.sets * m.tlb.ways) for m in models().values())])
    return table(rows)


def overhead(data: Data) -> str:
    rows = [["Workload", "pti=off"]]
    for setup in MACHINES:
        rows[0] += [setups.model(setup).name, "Series", "Ratio"]
    for workload in all_workloads(data):
        rows.append([workload, count(data.cycles("stock+off", workload))])
        for setup in MACHINES:
            rows[-1] += [stock_time(data, setup, workload), *time_and_ratio(data, setup, workload)]
    return table(rows)


def policies(data: Data) -> str:
    rows = [["Workload", "Stock"]]
    for title in ("auto", *setups.POLICIES):
        rows[0] += [title, "Ratio"]
    rows[0].append("pti=off")
    for workload in [*POLICY_WORKLOADS, *losses()]:
        rows.append([workload, stock_time(data, "on", workload)])
        for setup in ("on", *POLICIES):
            rows[-1] += time_and_ratio(data, setup, workload)
        rows[-1].append(share(data.added_time("off", workload)))
    return table(rows)


def events(data: Data) -> str:
    rows = [["Workload", "Setup", *EVENT_COLUMNS, "Cycles"]]
    for workload in KEY:
        for setup in EVENT_SETUPS:
            counts = data.events(setup, workload)
            sums = [sum(counts[event] for event in group) for group in EVENT_COLUMNS.values()]
            rows.append([workload, setup, *map(count, [*sums, data.cycles(setup, workload)])])
    return table(rows, text_columns=2)


def sections() -> list[Section]:
    all_policies = with_stock(["on", *POLICIES, "off"])
    return [
        Section("costs", set(), costs),
        Section("overhead", needs(with_stock(MACHINES), [*KEY, "shell"]), overhead),
        Section("policies", needs(all_policies, [*POLICY_WORKLOADS, *losses()]), policies),
        Section("events", needs(EVENT_SETUPS, KEY), events),
    ]
