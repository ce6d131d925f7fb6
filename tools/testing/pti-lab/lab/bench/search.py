# SPDX-License-Identifier: GPL-2.0
"""Look for the mix of memory operations on which the series does worst against stock.

Each seed gives one mix. The worst are then changed a word at a time, to make them worse. The
worst of many is partly luck, so the last few run again, several times in each of several layouts.
"""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .. import LabError
from . import guests, habits, recipes, setups, suites, targets, user_auto
from .data import Data, Need, with_stock
from .model import Model
from .section import table
from .targets import Target

MIXES, MOST_MIXES = 100, 10000
# Each of so many times, so many of the worst get so many neighbours each.
CLIMBS, PARENTS, NEIGHBOURS = 2, 6, 5
FINALISTS, LAYOUTS, MOST_LAYOUTS = 5, 4, 16
# The most that one guest runs, so that it ends within its time limit
BATCH = 100


@dataclass(frozen=True)
class Subject:
    """A way to boot the series, and the mixes that can find its losses"""

    name: str
    title: str
    limits: Callable[[list[Model]], dict[str, float]]
    from_seed: Callable[[int], str]
    neighbour: Callable[[str, random.Random], str]


def default_limits(machines: list[Model]) -> dict[str, float]:
    return {setups.on(each.name): targets.worst_allowed(each) for each in machines}


def auto_limits(machines: list[Model]) -> dict[str, float]:
    names = [each.name for each in machines if not each.has("pcid")]
    return {f"{setups.on(name)}+userauto": user_auto.WORST_ALLOWED for name in names}


SUBJECTS = [
    Subject("defaults", "The defaults", default_limits, recipes.from_seed, recipes.neighbour),
    Subject("auto", "pti_user_global=auto", auto_limits, habits.from_seed, habits.neighbour),
]


class Search:
    def __init__(self, subject: Subject, machines: list[Model], out: Path) -> None:
        self.subject, self.limits = subject, subject.limits(machines)
        # On each machine: the mixes that have run, and the seed that each goes back to
        self.seeds: dict[str, dict[str, int]] = {setup: {} for setup in self.limits}
        self.data, self.out = Data({}), out

    def measure(self, step: str, work: dict[str, list[str]], *, repeat: bool) -> None:
        """Run these mixes on these setups and on their stock, and add them to the data."""
        needs: dict[Need, suites.Suite] = {
            (each, f"{step}-{at // BATCH}"): suites.mixes(mixes[at : at + BATCH], repeat=repeat)
            for setup, mixes in work.items()
            for each in with_stock([setup])
            for at in range(0, len(mixes), BATCH)
        }
        for (setup, _), measured in guests.measure(needs, self.out).guests.items():
            self.data.guests.setdefault((setup, "losses"), suites.Measured())
            self.data.guests[setup, "losses"].events |= measured.events

    def try_out(self, step: str, found: dict[str, dict[str, int]]) -> None:
        new = {s: [mix for mix in found[s] if mix not in self.seeds[s]] for s in found}
        self.measure(step, new, repeat=False)
        for setup, seeds in found.items():
            self.seeds[setup] = seeds | self.seeds[setup]

    def worst(self, setup: str, count: int) -> list[str]:
        """Only the worst mix of each kind, so that one loss cannot crowd out the others"""

        def reached(mix: str) -> float:
            return Target(setup, mix, self.limits[setup]).reached(self.data)

        kinds = {recipes.kind_of(mix): mix for mix in sorted(self.seeds[setup], key=reached)}
        return sorted(kinds.values(), key=reached, reverse=True)[:count]

    def neighbours(self, setup: str, step: str) -> dict[str, int]:
        found = {}
        for mix in self.worst(setup, PARENTS):
            rng = random.Random(f"{step} {mix}")
            for _ in range(NEIGHBOURS):
                found[self.subject.neighbour(mix, rng)] = self.seeds[setup][mix]
        return found

    def run(self, seeds: range) -> dict[str, list[Target]]:
        """The finalists of each machine, the worst first"""
        first = {setup: {self.subject.from_seed(s): s for s in seeds} for setup in self.limits}
        self.try_out("seeds", first)
        for step in (f"climb{number}" for number in range(CLIMBS)):
            self.try_out(step, {setup: self.neighbours(setup, step) for setup in self.limits})

        finalists = self.confirm(
            "again",
            [
                Target(setup, mix, limit, LAYOUTS)
                for setup, limit in self.limits.items()
                for mix in self.worst(setup, FINALISTS)
            ],
        )
        # Those that are over the limit, but not in every layout
        doubtful = [t for t in finalists if min(t.ratios(self.data)) <= t.limit < self.reached(t)]
        finalists = [each for each in finalists if each not in doubtful]
        finalists += self.confirm("doubt", [replace(t, layouts=MOST_LAYOUTS) for t in doubtful])
        finalists.sort(key=self.reached, reverse=True)
        return {s: [each for each in finalists if each.setup == s] for s in self.limits}

    def confirm(self, step: str, chosen: list[Target]) -> list[Target]:
        work: dict[str, list[str]] = {}
        for each in chosen:
            for setup in each.setups():
                work.setdefault(setup, []).append(each.workload)
        self.measure(step, work, repeat=True)
        return chosen

    def reached(self, target: Target) -> float:
        return target.reached(self.data)

    def report(self, finalists: dict[str, list[Target]]) -> str:
        data = self.data
        rows = [
            [
                *(setups.model(setup).name, each.workload),
                *(str(self.seeds[setup][each.workload]), *targets.cells(data, each)),
            ]
            for setup, group in finalists.items()
            for each in group
        ]
        repriced = [
            [setups.model(setup).name, *targets.under_other_costs(data, group)]
            for setup, group in finalists.items()
        ]
        return "\n".join(
            [
                table([["Machine", "Mix", "Seed", *targets.HEAD], *rows], text_columns=2),
                "The worst of those, with each assumed cost halved and doubled:\n",
                table([["Machine", "Missed with", "Range"], *repriced], text_columns=2),
            ]
        )


def run(subjects: list[Subject], machines: list[Model], seeds: range, out: Path) -> int:
    searches = [Search(each, machines, out / each.name) for each in subjects]
    searches = [each for each in searches if each.limits]
    if not searches:
        raise LabError(f"MODEL={machines[0].name} has PCID, so it refuses pti_user_global=auto")

    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    print(f"SEED={seeds.start} MIXES={len(seeds)} repeats this search. Cycles are modelled.")
    failed = False
    for search in searches:
        finalists = search.run(seeds)
        print(f"\n{search.subject.title}:\n\n{search.report(finalists)}", end="")
        failed |= any(search.reached(each) > each.limit for each, *_ in finalists.values())
    return int(failed)
