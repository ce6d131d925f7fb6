# SPDX-License-Identifier: GPL-2.0
"""What the series is meant to reach, and whether it does."""

from dataclasses import dataclass
from statistics import fmean

from . import setups
from .data import Data, Need, needs, with_stock
from .model import Model, models
from .section import Section, ratio, share, table
from .suites import losses
from .tables import KEY, MACHINES, REAL, all_workloads


@dataclass(frozen=True)
class Target:
    setup: str
    workload: str
    # The most that the overhead may be of stock's
    limit: float
    # How many to average over, where one layout's noise would exceed the margin
    layouts: int = 1

    def setups(self) -> list[str]:
        return setups.layouts(self.setup, self.layouts)

    def stock(self) -> list[str]:
        return [setups.stock("on", setup) for setup in self.setups()]

    def ratios(self, data: Data) -> list[float]:
        return [data.against_stock(setup, self.workload) or 0 for setup in self.setups()]

    def reached(self, data: Data) -> float:
        series, stock = (
            fmean(data.overhead(setup, self.workload) for setup in names)
            for names in (self.setups(), self.stock())
        )
        return series / stock if stock >= 1 else 0

    def needs(self) -> set[Need]:
        return needs(with_stock(self.setups()), [self.workload])


def worst_allowed(model: Model) -> float:
    """For any workload. With PCID alone, to queue a page is a bet that can be lost."""
    return 1.5 if model.has("pcid") and not model.has("invpcid") else 1.05


ALL = [setups.on(name) for name in models()]
WITH_PCID = [setup for setup in ALL if setups.model(setup).has("pcid")]
WITHOUT_PCID = [setup for setup in ALL if setup not in WITH_PCID]
# Sandy Bridge's TLB has so few ways that the layout decides whether a set overflows.
LAYOUTS = dict.fromkeys(ALL, 3) | {"on+sandybridge": 8}
LOSS_LAYOUTS = 5
DEFAULTS = [
    *(Target(setup, "switch+32", 1, LAYOUTS[setup]) for setup in ALL),
    *(Target(setup, "flush16+256", 0.5, LAYOUTS[setup]) for setup in WITHOUT_PCID),
    Target("on", "flush1+256", 0.87),
    Target("on", "flush16+256", 0.62),
    Target("on+sandybridge", "flush1+256", 0.2),
    *(Target(setup, workload, 1) for setup in WITH_PCID for workload in REAL),
]
OPTIONS = [
    Target("on+nopcid+userglobal", "getppid+64", 0.28),
    Target("on+nopcid+userglobal", "getppid+256", 0.10),
    Target("on+nopcid+userglobal", "switch+32", 1.20),
    Target("on+trampoline", "getppid", 1.05),
    Target("on+hidden", "getppid", 0.99),
    Target("on+hidden", "fault", 1.01),
    Target("on+hidden", "interrupt", 1.01),
    *(
        Target(f"on+{machine}+hidden", workload, most, LOSS_LAYOUTS)
        for machine in ("nopcid", "westmere")
        for workload, most in (("getppid", 1.05), ("fault", 1.08), ("interrupt", 1.08))
    ),
    Target("on+exempt", "getppid", 0.10),
    Target("on+isolated", "getppid", 1.02),
    Target("on+paused", "getppid", 0.05),
]
ANY_OTHER = 1.02
ANY_OTHER_SETUPS = ["on", "on+isolated"]

CHURN_SETUPS = ["stock+off", "stock+on", "on"]
CHURN = {"idle": "Nothing", "vmalloc": "vmalloc and vfree", "protection": "Changes of protection"}


def loss_targets(setup: str) -> list[Target]:
    limit = worst_allowed(setups.model(setup))
    return [Target(setup, name, limit, LOSS_LAYOUTS) for name in losses()]


def worst(data: Data, group: list[Target]) -> Target:
    return max(group, key=lambda target: target.reached(data))


def worst_of_the_rest(data: Data, setup: str) -> Target:
    named = [each.workload for each in DEFAULTS + OPTIONS if each.setup == setup]
    others = [Target(setup, each, ANY_OTHER) for each in all_workloads(data) if each not in named]
    return worst(data, others)


def cells(data: Data, target: Target) -> list[str]:
    """The times that stock and the series add, the ratio, its spread, and the verdict"""
    ratios, reached = target.ratios(data), target.reached(data)
    times = [
        share(fmean(data.added_time(setup, target.workload) for setup in names))
        for names in (target.stock(), target.setups())
    ]
    spread = f"{min(ratios):.3f}-{max(ratios):.3f}" if len(ratios) > 1 else ""
    verdict = "yes" if reached <= target.limit else "NO"
    return [*times, f"{reached:.3f}", spread, ratio(target.limit), verdict]


HEAD = ["Stock", "Series", "Ratio", "Spread", "At most", "Met"]


def targets(data: Data) -> str:
    chosen = [*(worst(data, loss_targets(setup)) for setup in ALL), *DEFAULTS, *OPTIONS]
    chosen += [worst_of_the_rest(data, setup) for setup in ANY_OTHER_SETUPS]
    rows = [[each.workload, each.setup, *cells(data, each)] for each in chosen]
    return table([["Workload", "Setup", *HEAD], *rows], text_columns=2)


def named_losses(data: Data) -> str:
    rows = [["Workload"], *([name] for name in losses())]
    for setup in MACHINES:
        rows[0] += [setups.model(setup).name, "Series", "Ratio"]
        for row, target in zip(rows[1:], loss_targets(setup), strict=True):
            row += cells(data, target)[:3]
    return table(rows)


def under_other_costs(data: Data, group: list[Target]) -> list[str]:
    """The range of the group's worst ratio as each assumed cost is halved and doubled, and the
    changes that take it over the limit"""
    ratios = {
        f"{cost} {word}": max(each.reached(data.repriced(cost, factor)) for each in group)
        for cost in setups.model(group[0].setup).assumed()
        for word, factor in (("halved", 0.5), ("doubled", 2))
    }
    over = [change for change, reached in ratios.items() if reached > group[0].limit]
    if max(each.reached(data) for each in group) > group[0].limit:
        over = ["the costs as they are"]
    return [", ".join(over) or "none", f"{min(ratios.values()):.3f}-{max(ratios.values()):.3f}"]


def sensitivity(data: Data) -> str:
    groups = [("any named loss", loss_targets(setup)) for setup in ALL]
    groups += [(each.workload, [each]) for each in DEFAULTS]
    rows = [
        [title, group[0].setup, *under_other_costs(data, group), ratio(group[0].limit)]
        for title, group in groups
    ]
    return table([["Workload", "Setup", "Missed with", "Range", "At most"], *rows], text_columns=3)


def churn(data: Data) -> str:
    rows = [
        [title, *(f"{data.figure(setup, f'churn-{kind}'):,.0f}" for setup in CHURN_SETUPS)]
        for kind, title in CHURN.items()
    ]
    return table([["The fifth process does", *CHURN_SETUPS], *rows])


def sections() -> list[Section]:
    lost = {need for setup in ALL for need in loss_targets(setup)[0].needs()}
    defaults = lost.union(*(each.needs() for each in DEFAULTS))
    others = needs(with_stock(ANY_OTHER_SETUPS), [*KEY, "shell"])
    return [
        Section("losses", lost, named_losses),
        Section("targets", defaults.union(others, *(each.needs() for each in OPTIONS)), targets),
        Section("sensitivity", defaults, sensitivity),
        Section("churn", needs(CHURN_SETUPS, ["churn-idle"]), churn),
    ]
