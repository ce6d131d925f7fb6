# SPDX-License-Identifier: GPL-2.0
"""The benchmarks' guests repeat exactly, and meet the targets."""

import unittest
from unittest import mock

from lab import LabError
from lab.bench import guests, setups, suites, targets, user_auto

from .. import LOGS


def run(setup, commands):
    return suites.run(setup, suites.Suite(commands, ("programs",)), LOGS / "guest")


class Guests(unittest.TestCase):
    def test_the_servers_repeat_exactly(self):
        for name in ("redis", "postgres", "nginx"):
            with self.subTest(name):
                first, second = (suites.run("on", suites.SUITES[name], LOGS / name) for _ in "12")
                self.assertGreater(first.events[name]["cr3-noflush-write"], 40000)
                self.assertEqual(first, second)

    def test_layouts_move_a_process_between_large_pages(self):
        suite = suites.Suite([suites.FILL_SLABS, f"{suites.MICRO} getppid fault"])
        first, *others = setups.layouts("on+westmere", 9)
        # KASLR moves the count too, so every guest boots as the first does, without it.
        with mock.patch.object(setups, "machine", return_value=setups.machine(first)):
            runs = [suites.run(each, suite, LOGS / each) for each in others]
        misses = {round(sum(each["tlb-miss"] for each in one.events.values())) for one in runs}
        self.assertGreater(len(misses), 1)

    def test_gcc_compiles(self):
        commands = ["rm /src/kallsyms.c; echo '#include <stdio.h>' >/src/fixdep.c"]
        measured = run("off", commands + suites.SUITES["gcc"].commands)
        self.assertGreater(measured.events["gcc"]["instruction"], 1e7)

    def test_a_workload_that_fails_gives_no_figure(self):
        with self.assertRaisesRegex(LabError, "workload-gcc exited with status 1"):
            run("off", ["echo mistake >/src/a.c", *suites.SUITES["gcc"].commands])

    def test_the_targets_are_met(self):
        chosen = targets.DEFAULTS + targets.OPTIONS + user_auto.TARGETS
        chosen += [each for setup in targets.ALL for each in targets.loss_targets(setup)]
        needs = {("off", "micro")}.union(*(each.needs() for each in chosen))
        data = guests.measure({need: suites.SUITES[need[1]] for need in needs}, LOGS / "targets")
        for each in chosen:
            with self.subTest(each):
                self.assertLessEqual(each.reached(data), each.limit)

        # With PTI and the tracepoint off, each of the two flushes pays for the tracepoint's two
        # NOPs and a jump. In a partial one the compiler also spills the loop's address.
        for workload, extra in (("flush64", 3), ("flush1+256", 5)):
            stock, series = (data.events(each, workload) for each in ("stock+off", "off"))
            self.assertLessEqual(round(series["instruction"] - stock["instruction"]), 2 * extra)

    def test_redis_without_verw_beats_pti_off(self):
        needs = [("stock+off", "redis"), ("on+noverw", "redis")]
        data = guests.measure({need: suites.SUITES["redis"] for need in needs}, LOGS / "no-verw")
        stock, series = (data.cycles(*need) for need in needs)
        self.assertLessEqual(series, 0.95 * stock)
