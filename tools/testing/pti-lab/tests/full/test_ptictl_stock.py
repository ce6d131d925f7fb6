# SPDX-License-Identifier: GPL-2.0
"""The administrator's commands on a stock kernel, and what it costs a workload to be watched."""

from lab.bench import setups

from .. import test_ptictl_estimate as quick
from ..test_ptictl_estimate import CALLS, NOBODY, estimate


class Stock(quick.Estimating):
    machine = setups.machine("stock+on+vm")
    commands = {
        "timed": f"ptictl bench --json --runs 3 -- {CALLS} count=10000",
        "estimate": estimate(CALLS),
        "check": f"{NOBODY} 'ptictl check'",
        "audit": "ptictl check --audit",
        "compare": "ptictl compare --exempt -- true",
        "untraced": f"umount /sys/kernel/tracing; {estimate(CALLS)}",
    }

    def test_estimate_offers_the_series(self):
        steps = {name: step["needs_series"] for name, step in self.steps("estimate").items()}
        expected = {"pcid": False, "user-global": True, "flush-auto": True, "exempt": True}
        self.assertEqual(steps, expected)

    def test_without_tracepoints_the_range_is_wider(self):
        self.assertIn("tracefs is not mounted", self.assumed("untraced")["calls"])
        self.holds(self.json("untraced")["per_second"]["system_calls"], self.calls_each_second())
        self.assertLess(self.json("untraced")["cost"]["low"], self.json("estimate")["cost"]["low"])

    def test_check(self):
        self.assertEqual(self.done["check"].status, 0)
        self.assertEqual(self.done["audit"].status, 3)
        self.assertIn("this kernel has no Lean PTI", self.done["audit"].out)

    def test_compare_says_what_it_lacks(self):
        self.refused("compare", 3, "this kernel has no pti_exempt=")


class Watching(quick.Estimating):
    """Without PTI and VERW a call is cheapest, so tracing is the largest share of it."""

    machine = setups.machine("stock+off+westmere")
    # For half of the default 5 s, so that what ptictl does only once counts double. The sleep
    # outlasts the hook that the kernel keeps in each switch for a second after the last watch.
    commands = {
        f"{load} {how}": f"sleep 2; slowdown {load} '{watcher} >/dev/null'"
        for load in ("calls", "switches")
        for how, watcher in (
            ("bystander", "sleep 1"),
            ("process", "ptictl estimate --pid $pid --seconds 2.5"),
            ("machine", "ptictl estimate --seconds 2.5"),
        )
    }

    def test_it_costs_at_most_three_percent(self):
        for name in self.commands:
            with self.subTest(name):
                print(f"{name}: {self.json(name):+.2%}")
                self.assertLessEqual(self.json(name), 0.03)

    def test_a_bystander_costs_next_to_nothing(self):
        for load in ("calls", "switches"):
            self.assertAlmostEqual(self.json(f"{load} bystander"), 0, delta=0.003)
