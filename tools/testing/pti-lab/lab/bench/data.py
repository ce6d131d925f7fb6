# SPDX-License-Identifier: GPL-2.0
"""All that the guests measured, and the figures that follow from it."""

import dataclasses
import statistics
from dataclasses import dataclass

from .. import LabError
from . import setups
from .model import Events
from .suites import Measured, habits, losses, suite_of

# A guest: its setup and its suite
Need = tuple[str, str]

# UnixBench's index is the geometric mean of twelve tests. These stand in for them, in its order.
INDEX = (
    *("compute", "compute", "exec", "copy1024", "copy256", "copy4096"),
    *("pipe", "switch+32", "fork", "shell", "shell", "unixbench"),
)


def needs(names: list[str], workloads: list[str]) -> set[Need]:
    parts = [*workloads, *(INDEX if "index" in workloads else ())]
    return {(setup, suite_of(workload)) for setup in names for workload in parts}


def with_stock(names: list[str]) -> list[str]:
    """These setups, and those that their overhead is reckoned against."""
    return [*names, *(setups.stock(pti, setup) for setup in names for pti in ("off", "on"))]


@dataclass(frozen=True)
class Data:
    guests: dict[Need, Measured]
    # A cost that is not as the machines have it, and by what factor
    scaled: tuple[str, ...] = ()
    factor: float = 1

    def repriced(self, cost: str, factor: float) -> "Data":
        """The counts stay as they were."""
        return dataclasses.replace(self, scaled=(cost,), factor=factor)

    def events(self, setup: str, workload: str) -> Events:
        events = self.guests[setup, suite_of(workload)].events
        name = (losses() | habits()).get(workload, workload)
        if name not in events:
            raise LabError(f"{setup} has no result for {workload}")
        return events[name]

    def cycles(self, setup: str, workload: str) -> float:
        model = setups.model(setup).scaled(self.scaled, self.factor)
        return model.cycles(self.events(setup, workload))

    def figure(self, setup: str, workload: str, event: str = "") -> float:
        if event:
            return self.events(setup, workload)[event]
        if workload == "index":
            return statistics.geometric_mean(self.cycles(setup, each) for each in INDEX)
        figures = self.guests[setup, suite_of(workload)].figures
        return figures[workload] if workload in figures else self.cycles(setup, workload)

    def overhead(self, setup: str, workload: str) -> float:
        """Cycles beyond stock's with pti=off, on the same machine."""
        return self.figure(setup, workload) - self.figure(setups.stock("off", setup), workload)

    def added_time(self, setup: str, workload: str) -> float:
        """The overhead as a share of the time with pti=off, which is what a user feels."""
        return self.overhead(setup, workload) / self.figure(setups.stock("off", setup), workload)

    def against_stock(self, setup: str, workload: str) -> float | None:
        """Overhead as a fraction of stock's, or None where stock has none to speak of."""
        stock = setups.stock("on", setup)
        if self.overhead(stock, workload) < 1:
            return None
        return self.overhead(setup, workload) / self.overhead(stock, workload)
