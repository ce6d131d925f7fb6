# SPDX-License-Identifier: GPL-2.0
"""The tables of what pti_exempt=on gains an exempt process, and costs the others."""

from . import setups
from .data import Data, needs, with_stock
from .section import Section, count, ratio, table
from .tables import EVENT_COLUMNS

CPUS = {"PCID": "on", "No PCID": "on+nopcid"}
KINDS = {"Isolated": "+isolated", "Exempt": "+exempt"}
WORKLOADS = [
    *("getppid", "getppid+256", "fault", "interrupt"),
    *("flush1+256", "flush16+256", "switch+32", "ring10+32", "fork"),
]
REDIS = {"Isolated": "+isolated", "Server exempt": "+exemptserver", "Clients too": "+exempt"}


def micro(data: Data) -> str:
    rows = [["CPU", "Workload", "Stock", "Option off"]]
    for title in KINDS:
        rows[0] += [title, "Ratio"]
    rows[0].append("CR3 writes")
    for cpu, base in CPUS.items():
        for workload in WORKLOADS:
            stock = data.overhead(setups.stock("on", base), workload)
            rows.append([cpu, workload, count(stock), ratio(data.against_stock(base, workload))])
            for setup in (base + word for word in KINDS.values()):
                overhead = data.overhead(setup, workload)
                rows[-1] += [count(overhead), ratio(data.against_stock(setup, workload))]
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
    rows = [["CPU", "redis", "Cycles", "Overhead", "Ratio"]]
    for cpu, base in CPUS.items():
        for title, setup in redis_setups(base).items():
            cycles = map(count, [data.cycles(setup, "redis"), data.overhead(setup, "redis")])
            rows.append([cpu, title, *cycles, ratio(data.against_stock(setup, "redis"))])
    return table(rows, text_columns=2)


def sections() -> list[Section]:
    kinds = [base + word for base in CPUS.values() for word in ("", *KINDS.values())]
    servers = [setup for base in CPUS.values() for setup in redis_setups(base).values()]
    return [
        Section("exempt", needs(with_stock(kinds), WORKLOADS), micro),
        Section("exempt-redis", needs(servers, ["redis"]), redis),
    ]
