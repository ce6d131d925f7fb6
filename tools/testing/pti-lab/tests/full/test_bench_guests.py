# SPDX-License-Identifier: GPL-2.0
"""The benchmarks' guests repeat exactly, and meet the targets."""

import unittest

from lab import LabError
from lab.bench import suites, targets
from lab.bench.data import Data, with_stock

from .. import LOGS
from ..test_bench import COSTS


def run(setup, commands, programs=True):
    suite = suites.Suite(commands, programs)
    return suites.run(setup, suite, COSTS, LOGS / "guest")


class Guests(unittest.TestCase):
    def test_redis_repeats_exactly(self):
        first, second = (run("on", suites.SUITES["redis"].commands) for _ in range(2))
        self.assertGreater(first.events["redis"]["cr3-noflush-write"], 40000)
        self.assertEqual(first, second)

    def test_gcc_compiles(self):
        commands = ["rm /src/kallsyms.c; echo '#include <stdio.h>' >/src/fixdep.c"]
        measured = run("off", commands + suites.SUITES["gcc"].commands)
        self.assertGreater(measured.events["gcc"]["instruction"], 1e7)

    def test_a_workload_that_fails_gives_no_figure(self):
        with self.assertRaisesRegex(LabError, "workload-gcc exited with status 1"):
            run("off", ["echo mistake >/src/a.c", *suites.SUITES["gcc"].commands])

    def test_the_targets_are_met(self):
        workloads = sorted({"flush64", *(workload for _, workload, _ in targets.TARGETS)})
        commands = [f"{suites.MICRO} {' '.join(workloads)}", *[f"{suites.MICRO} switch+32"] * 17]
        names = {"off", *with_stock([setup for setup, _, _ in targets.TARGETS])}
        data = Data({(setup, "micro"): run(setup, commands, False) for setup in names}, COSTS)
        for setup, workload, limit in targets.TARGETS:
            self.assertLessEqual(data.against_stock(setup, workload), limit, (setup, workload))

        # With PTI and the tracepoint off, each of the two flushes pays for the tracepoint's two
        # NOPs and a jump. In a partial one the compiler also spills the loop's address.
        for workload, extra in (("flush64", 3), ("flush1+256", 5)):
            stock, series = (data.events(each, workload) for each in ("stock+off", "off"))
            self.assertLessEqual(round(series["instruction"] - stock["instruction"]), 2 * extra)
