# SPDX-License-Identifier: GPL-2.0
"""What the series is meant to reach, and whether it does."""

from .data import Data, needs, with_stock
from .section import Section, ratio, table
from .tables import KEY, all_workloads

# Setup, workload, and the most that its overhead may be of stock's
TARGETS = [
    ("on", "flush1+256", 0.87),
    ("on", "flush16+256", 0.62),
    ("on+noinvpcid", "flush1+256", 0.20),
    ("on+nopcid+userglobal", "getppid+64", 0.28),
    ("on+nopcid+userglobal", "getppid+256", 0.10),
    ("on+nopcid+userglobal", "switch+32", 1.20),
    ("on+trampoline", "getppid", 1.05),
    ("on+hidden", "getppid", 1.05),
    ("on+exempt", "getppid", 0.10),
    ("on+isolated", "getppid", 1.02),
]
ANY_OTHER = 1.02
ANY_OTHER_SETUPS = ["on", "on+isolated"]

CHURN_SETUPS = ["stock+off", "stock+on", "on"]
CHURN = {"idle": "Nothing", "vmalloc": "vmalloc and vfree", "protection": "Changes of protection"}


def row(data: Data, setup: str, workload: str, limit: float, note: str = "") -> list[str]:
    reached = data.against_stock(setup, workload)
    met = reached is not None and reached <= limit
    return [workload + note, setup, ratio(limit), ratio(reached), "yes" if met else "NO"]


def worst_of_the_rest(data: Data, setup: str) -> list[str]:
    others = [each for each in all_workloads(data) if (setup, each) not in [t[:2] for t in TARGETS]]
    worst = max(others, key=lambda each: data.against_stock(setup, each) or 0)
    return row(data, setup, worst, ANY_OTHER, ", the worst of the rest")


def targets(data: Data) -> str:
    rows = [row(data, *target) for target in TARGETS]
    rows += [worst_of_the_rest(data, setup) for setup in ANY_OTHER_SETUPS]
    return table([["Workload", "Setup", "At most", "Ratio", "Met"], *rows], text_columns=2)


def churn(data: Data) -> str:
    rows = [
        [title, *(f"{data.figure(setup, f'churn-{kind}'):,.0f}" for setup in CHURN_SETUPS)]
        for kind, title in CHURN.items()
    ]
    return table([["The fifth process does", *CHURN_SETUPS], *rows])


def sections() -> list[Section]:
    guests = needs(with_stock(ANY_OTHER_SETUPS), KEY)
    for setup, workload, _ in TARGETS:
        guests |= needs(with_stock([setup]), [workload])
    return [
        Section("targets", guests, targets),
        Section("churn", needs(CHURN_SETUPS, ["churn-idle"]), churn),
    ]
