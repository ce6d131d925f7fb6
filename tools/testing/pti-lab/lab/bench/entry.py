# SPDX-License-Identifier: GPL-2.0
"""The table of what each kind of entry costs."""

from .data import Data, needs, with_stock
from .section import Section, stock_time, table, time_and_ratio

CPUS = {"skylake": "on", "skylake, nopcid": "on+nopcid", "westmere": "on+westmere"}
ENTRIES = {"Direct": "", "Trampoline": "+trampoline", "Hidden": "+hidden"}
WORKLOADS = ["getppid", "getppid+256", "gtod-sysenter", "gtod-int80", "fault", "interrupt"]


def render(data: Data) -> str:
    rows = [["Machine", "Workload", "Stock"]]
    for title in ENTRIES:
        rows[0] += [title, "Ratio"]
    for cpu, base in CPUS.items():
        for workload in WORKLOADS:
            rows.append([cpu, workload, stock_time(data, base, workload)])
            for setup in (base + word for word in ENTRIES.values()):
                rows[-1] += time_and_ratio(data, setup, workload)
    return table(rows, text_columns=2)


def section() -> Section:
    names = [base + word for base in CPUS.values() for word in ENTRIES.values()]
    return Section("entry", needs(with_stock(names), WORKLOADS), render)
