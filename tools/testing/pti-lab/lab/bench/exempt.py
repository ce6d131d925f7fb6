# SPDX-License-Identifier: GPL-2.0
"""The tables of what pti_exempt=on gains and costs, and of what a pause leaves."""

from . import setups
from .data import Data, needs, with_stock
from .section import Section, count, stock_time, table, time_and_ratio
from .tables import EVENT_COLUMNS

CPUS = {"skylake": "on", "westmere": "on+westmere"}
KINDS = {"Option off": "", "Isolated": "+isolated", "Exempt": "+exempt"}
WORKLOADS = [
    *("getppid", "getppid+256", "fault", "interrupt"),
    *("flush1+256", "flush16+256", "switch+32", "ring10+32", "fork"),
]
REDIS = {"Isolated": "+isolated", "Server exempt": "+exemptserver", "Clients too": "+exempt"}
REDIS |= {"Both without VERW": "+noverw"}
PAUSED = ["getppid", "getppid+256", "fault", "interrupt", "switch+32", "fork", "redis", "gcc"]


def micro(data: Data) -> str:
    rows = [["Machine", "Workload", "Stock"]]
    for title in KINDS:
        rows[0] += [title, "Ratio"]
    rows[0].append("CR3 writes")
    for cpu, base in CPUS.items():
        for workload in WORKLOADS:
            rows.append([cpu, workload, stock_time(data, base, workload)])
            for setup in (base + word for word in KINDS.values()):
                rows[-1] += time_and_ratio(data, setup, workload)
            rows[-1].append(cr3_writes(data, base + KINDS["Exempt"], workload))
    return table(rows, text_columns=2)


def cr3_writes(data: Data, setup: str, workload: str) -> str:
    if workload == "interrupt":
        return "n/a"
    events = data.events(setup, workload)
    return count(sum(events[event] for event in EVENT_COLUMNS["CR3 writes"]))


def redis_setups(base: str) -> dict[str, str]:
    stock = {f"Stock, pti={pti}": setups.stock(pti, base) for pti in ("off", "on")}
    return stock | {title: base + word for title, word in REDIS.items()}


def redis(data: Data) -> str:
    rows = [["Machine", "redis", "Cycles", "Time", "Ratio"]]
    for cpu, base in CPUS.items():
        for title, setup in redis_setups(base).items():
            cycles = count(data.cycles(setup, "redis"))
            rows.append([cpu, title, cycles, *time_and_ratio(data, setup, "redis")])
    return table(rows, text_columns=2)


def pause(data: Data) -> str:
    rows = [["Machine", "Workload", "Stock", "Paused", "Ratio"]]
    for cpu, base in CPUS.items():
        for workload in PAUSED:
            times = time_and_ratio(data, f"{base}+paused", workload)
            rows.append([cpu, workload, stock_time(data, base, workload), *times])
    return table(rows, text_columns=2)


def sections() -> list[Section]:
    kinds = [base + word for base in CPUS.values() for word in KINDS.values()]
    servers = [setup for base in CPUS.values() for setup in redis_setups(base).values()]
    paused = [f"{base}+paused" for base in CPUS.values()]
    return [
        Section("exempt", needs(with_stock(kinds), WORKLOADS), micro),
        Section("exempt-redis", needs(servers, ["redis"]), redis),
        Section("pause", needs(with_stock(paused), PAUSED), pause),
    ]
