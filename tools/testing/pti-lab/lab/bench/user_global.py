# SPDX-License-Identifier: GPL-2.0
"""The table of what Global user pages gain and cost."""

from .data import Data, needs, with_stock
from .section import Section, stock_time, table, time_and_ratio

# The first has SMEP and INVPCID.
MACHINES = {"skylake, nopcid": "on+nopcid", "vm": "on+vm", "vm-cr4-exits": "on+vm-cr4-exits"}
WORKLOADS = [
    *("getppid", "getppid+16", "getppid+64", "getppid+256", "pipe", "fault", "flush1+256"),
    *("flush16+256", "flush64", "switch+32", "ring10+32", "fork", "exec", "shell", "gcc", "redis"),
]


def render(data: Data) -> str:
    rows = [["Workload"]]
    for title in MACHINES:
        rows[0] += [title, "Global", "Ratio"]
    for workload in WORKLOADS:
        rows.append([workload])
        for base in MACHINES.values():
            with_option = time_and_ratio(data, f"{base}+userglobal", workload)
            rows[-1] += [stock_time(data, base, workload), *with_option]
    return table(rows)


def section() -> Section:
    names = with_stock([f"{base}+userglobal" for base in MACHINES.values()])
    return Section("user-global", needs(names, WORKLOADS), render)
