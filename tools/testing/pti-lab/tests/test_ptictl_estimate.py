# SPDX-License-Identifier: GPL-2.0
"""What "ptictl estimate" counts and says. full/test_estimates.py holds its ranges to the truth."""

import contextlib
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

from lab import BUILD
from lab.bench import setups

from . import test_ptictl_guest as guests
from .made_up import build_with

NOBODY = guests.NOBODY
# Each byte takes a read() and a write().
CALLS = "dd if=/dev/zero of=/dev/null bs=1"
FAULTS = "sh -c 'while :; do /bin/true; done'"
SHORT = "--seconds 0.3"


def while_running(load, command):
    """`command` finds the PID of `load` in $pid."""
    return f"""setsid {load} >/dev/null 2>&1 & pid=$!; usleep 10000
        {command}; status=$?; kill -KILL -$pid; exit $status"""


def estimate(load, options="--json", program="ptictl"):
    return while_running(load, f"{program} estimate --pid $pid {SHORT} {options}")


class Estimating(guests.Guest):
    def holds(self, bounds, value):
        self.assertLessEqual(bounds["low"], value)
        self.assertLessEqual(value, bounds["high"])

    def steps(self, name):
        return {each["id"]: each for each in self.json(name)["steps"]}

    def assumed(self, name):
        return {each["id"]: each["text"] for each in self.json(name)["assumed"]}

    def calls_each_second(self):
        return 2 * 10000 / self.timings("timed")["command"]["median_ns"] * 1e9


class WithoutPcid(Estimating):
    machine = setups.machine("on+vm+isolated")
    commands = {
        "timed": f"ptictl bench --json --runs 3 -- {CALLS} count=10000",
        "timed-exempt": f"""dmesg -n 4
            ptictl bench --json --runs 3 -- ptictl exempt -- {CALLS} count=10000""",
        "calls": estimate(CALLS),
        "grandchild": estimate(f"sh -c \"sh -c '{CALLS}; :'; :\""),
        "machine": while_running(CALLS, f"ptictl estimate --json {SHORT}"),
        "bystander": while_running(CALLS, f"sleep 1 & ptictl estimate --json --pid $! {SHORT}"),
        "children": estimate(FAULTS),
        "ignored": estimate("forget-children"),
        "old-child": while_running(
            f"sh -c '{CALLS} count=150000; sleep 9'",
            "usleep 500000; ptictl estimate --json --pid $pid --seconds 1",
        ),
        "counters": estimate(FAULTS, program="/share/ptictl"),
        "exempt": estimate(f"ptictl exempt -- {CALLS}"),
        "beside-exempt": f"ptictl exempt -- sleep 0.5 & {estimate(FAULTS)}",
        "text": estimate(CALLS, ""),
        "idle": "ptictl estimate",
        "user": f"{NOBODY} '{estimate(CALLS)}'",
        "ends": f"{CALLS} count=150000 2>/dev/null & ptictl estimate --json --pid $! --seconds 99",
        "ends-early": "sleep 0.1 & ptictl estimate --pid $!",
        "missing": "ptictl estimate --pid 31999",
        "kernel-thread": "ptictl estimate --pid 2",
        "not-allowed": f"{NOBODY} 'ptictl estimate --pid 1'",
        "hidden": f"mount -o remount,hidepid=2 /proc; {NOBODY} 'ptictl estimate --pid 1'",
        "memory": """ptictl estimate --pid 1 --seconds 40 >/dev/null &
            for i in 2 36; do sleep $i; grep VmData /proc/$!/status; done; wait""",
    }

    @classmethod
    def setUpClass(cls):
        cls.shared = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        build_with("pmu.c", ("syscall",), cls.shared, "-static")
        super().setUpClass()

    def test_calls_are_counted_below_the_process_or_everywhere(self):
        for name in ("calls", "grandchild", "machine"):
            with self.subTest(name):
                result = self.json(name)
                rate = result["per_second"]["system_calls"]
                # It shares the one CPU with ptictl, and its time is counted in ticks of 10 ms.
                share = result["cpu_seconds"] / result["seconds"]
                self.assertAlmostEqual(share, 1, delta=0.15)
                self.holds(rate, share * self.calls_each_second())
                self.assertGreater(rate["low"], self.calls_each_second() / 3)
                self.assertEqual(list(self.assumed(name)), ["sample", "misses"])

    def test_another_process_is_left_out(self):
        self.assertEqual((self.json("bystander")["cost"], self.steps("bystander")), (None, {}))

    def test_children_count_once_however_short(self):
        result = self.json("children")
        self.assertAlmostEqual(result["cpu_seconds"], result["seconds"], delta=0.1)
        for event in ("faults", "flushes"):
            self.assertGreater(result["per_second"][event]["low"], 1000, event)

    def test_a_child_that_ends_does_not_bring_its_past(self):
        self.assertLess(self.json("old-child")["cpu_seconds"], 0.25)

    def test_children_that_the_kernel_forgets_are_seen_and_named(self):
        self.assertGreater(self.json("ignored")["cpu_seconds"], 0.15)
        self.assertIn("ignores SIGCHLD", self.assumed("ignored")["children"])

    def test_the_causes_add_up(self):
        result = self.json("calls")
        for end in ("low", "high"):
            total = sum(cause[end] for cause in result["causes"].values())
            self.assertAlmostEqual(min(total, 1), result["cost"][end], places=4)

    def test_each_step_says_what_it_takes(self):
        found = [
            (each["parameter"], each["who"], each["needs_series"], bool(each["gives_up"]))
            for each in self.json("calls")["steps"]
        ]
        self.assertEqual(
            found,
            [
                ("PCID from the host", "host", False, True),
                ("pti_user_global=auto", "guest", True, True),
                ("pti_exempt=on", "guest", True, True),
            ],
        )

    def test_the_range_holds_for_a_tight_loop_of_calls(self):
        ns = [self.timings(name)["command"]["median_ns"] for name in ("timed", "timed-exempt")]
        self.holds(self.steps("calls")["exempt"]["saves"], 1 - ns[1] / ns[0])

    def test_an_exempt_process_pays_little(self):
        self.assertLess(self.json("exempt")["cost"]["high"], self.json("calls")["cost"]["low"])
        self.assertEqual(self.steps("exempt"), {})
        self.assertNotIn("exempt", self.assumed("beside-exempt"))

    def test_hardware_counters_bound_the_misses(self):
        counted, guessed = (self.json(name) for name in ("counters", "children"))
        self.assertNotIn("misses", self.assumed("counters"))
        self.assertIsNone(guessed["per_second"]["tlb_misses"])
        self.assertGreater(counted["per_second"]["tlb_misses"]["low"], 0)
        misses = [each["causes"]["tlb_misses"] for each in (counted, guessed)]
        self.assertLess(misses[0]["high"], misses[1]["low"])

    def test_a_user_gets_a_wider_range_and_the_reason(self):
        self.assertIn("only root may use", self.assumed("user")["calls"])
        self.holds(self.json("user")["per_second"]["system_calls"], self.calls_each_second())
        self.assertLess(self.json("user")["cost"]["low"], self.json("calls")["cost"]["low"])
        for step in ("pcid", "exempt"):
            self.assertGreaterEqual(self.steps("user")[step]["saves"]["low"], 0)

    def test_the_text(self):
        text = self.done["text"].out
        self.assertRegex(text, r"^Process \d+ \(dd\) used .*\n\nPTI costs \d+% to \d+% of")
        self.assertRegex(text, r"\nPCID from the host: \d+% to \d+%\n  On the host, with any")
        self.assertIn("not against hardware", " ".join(text.split()))
        self.assertLessEqual(max(map(len, text.splitlines())), 79)
        self.assertRegex(self.done["idle"].out, "^The whole machine .*\nThat is too little")

    def test_a_process_that_ends(self):
        self.assertIs(self.json("ends")["ended"], True)
        self.assertLess(self.json("ends")["seconds"], 2)
        self.assertIn("has ended, so the estimate is for the first", self.done["ends"].err)
        self.refused("ends-early", 1, "ended before it had done enough")

    def test_a_process_that_cannot_be_watched(self):
        self.refused("missing", 1, "there is no process 31999")
        self.refused("kernel-thread", 1, "is a kernel thread")
        self.refused("not-allowed", 4, "may not watch process 1 (init)")
        self.refused("hidden", 4, "/proc hides process 1")

    def test_memory_does_not_grow(self):
        early, late = self.done["memory"].out.splitlines()
        self.assertEqual(early, late)


class Progress(unittest.TestCase):
    def test_only_a_terminal_gets_it(self):
        argv = [BUILD / "ptictl", "estimate", "--seconds", "1.5", "--pid", str(os.getpid())]
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
        os.close(terminal)
        shown = b""
        # A terminal that nobody has open ends with an error.
        with contextlib.suppress(OSError):
            while more := os.read(screen, 999):
                shown += more
        self.assertRegex(shown, b"(?s)^second 1 of 2\r.* +\r$")
        self.assertEqual(subprocess.run(argv, capture_output=True, check=True).stderr, b"")
