# SPDX-License-Identifier: GPL-2.0
"""ptictl's intervals and verdicts, on made-up samples and on those of record_noise."""

import ctypes
import json
import math
import random
import subprocess
import tempfile
from itertools import product
from pathlib import Path

from . import test_ptictl
from .test_ptictl import SOURCE, STORED, ptictl, result

VERDICTS = {"slower", "faster"}
SERIES = ("micro", "command")
# On a quiet machine, other work and the hypervisor take less than this share of the CPU time.
QUIET = 0.05


class Samples(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("values", ctypes.c_double * 1000))


class Change(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_double) for name in ("ratio", "low", "high"))


class Case(test_ptictl.Case):
    @classmethod
    def setUpClass(cls):
        library = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "stats.so"
        flags, sources = ("-shared", "-fPIC", "-D_GNU_SOURCE"), ("stats.c", "util.c")
        subprocess.run(["gcc", *flags, "-o", library, *sources, "-lm"], check=True, cwd=SOURCE)
        cls.stats = ctypes.CDLL(library)
        cls.stats.change_paired.restype = cls.stats.change_unpaired.restype = Change
        cls.stats.verdict.restype = ctypes.c_char_p

    def change(self, kind, a, b, rows=1):
        a, b = (ctypes.byref(Samples(len(values), tuple(values))) for values in (a, b))
        return getattr(self.stats, f"change_{kind}")(a, b, rows)

    def verdict(self, change):
        return self.stats.verdict(ctypes.byref(change)).decode()

    def versus(self, runs, sides, *options):
        """Compare results that were made in this order, each on the side that `sides` gives."""
        names = {"A": [], "B": []}
        for at, (run, side) in enumerate(zip(runs, sides, strict=True)):
            names[side].append(f"{at}.json")
            dated = run | {"date": f"2026-01-01T00:{at:02}:00Z"}
            (self.folder / f"{at}.json").write_text(json.dumps(dated))
        return ptictl("compare", *options, *names["A"], "--vs", *names["B"], cwd=self.folder)

    def table(self, runs, sides):
        """The method, and the verdict of each row."""
        document = json.loads(self.versus(runs, sides, "--json").stdout)
        return document["method"], [each["verdict"] for each in document["changes"]]


class Statistics(Case):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)

    def noisy(self, scale, count=15):
        """Two percent of noise, and now and then a long stall."""
        stalls = (1 + 3 * (self.random.random() < 0.03) for _ in range(count))
        return [scale * self.random.lognormvariate(0, 0.02) * stall for stall in stalls]

    def test_intervals_hold_the_truth_as_often_as_they_claim(self):
        for kind in ("paired", "unpaired"):
            for truth in (1, 1.1):
                changes = [self.change(kind, self.noisy(1), self.noisy(truth)) for _ in range(4000)]
                missed = sum(not each.low <= truth <= each.high for each in changes)
                self.assertIn(missed, range(8, 50), (kind, truth))

    def test_paired_ranks_against_the_exact_distribution(self):
        for count in range(1, 40):
            ways = [1]
            for rank in range(1, count + 1):
                ways = [x + y for x, y in zip(ways + [0] * rank, [0] * rank + ways, strict=True)]
            logs = [self.random.random() for _ in range(count)]
            means = [(x + y) / 2 for at, x in enumerate(logs) for y in logs[at:]]
            for rows in (1, 7):
                change = self.change("paired", [1] * count, [*map(math.exp, logs)], rows)
                self.assertEqual(math.isnan(change.low), count < self.stats.pairs_needed(rows))
                if not math.isnan(change.low):
                    below = sum(mean < math.log(change.low) - 1e-12 for mean in means)
                    self.assertLessEqual(2 * sum(ways[: below + 1]) / 2**count, 0.01 / rows)

    def test_pairing_sees_through_drift(self):
        a = [1.1**step for step in range(15)]
        b = [value * 1.02 for value in a]
        self.assertAlmostEqual(self.change("paired", a, b).low, 1.02)
        self.assertLess(self.change("unpaired", a, b).low, 1)

    def test_verdicts(self):
        for low, high, verdict in (
            (1.002, 3, "slower"),
            (0.5, 0.998, "faster"),
            (1.0005, 1.0005, "no difference"),
            (0.92, 1.09, "no difference"),
            (0.92, 1.94, "inconclusive"),
            (0.99, 1.11, "inconclusive"),
            (0.89, 1.01, "inconclusive"),
            (math.nan, math.nan, "too few samples"),
        ):
            self.assertEqual(self.verdict(Change(1, low, high)), verdict, (low, high))


def steady(time, busy=0):
    return result(x=[time] * 9) | {"busy": busy}


class Runs(Case):
    def test_steady_samples_do_not_show_that_runs_agree(self):
        for time, verdict in ((102, "no difference"), (105, "slower"), (95, "faster")):
            self.assertEqual(self.table([steady(100), steady(time)], "AB")[1], [verdict])

    def test_other_work_can_explain_only_a_longer_time(self):
        for time, verdict in ((166, "inconclusive"), (250, "slower"), (90, "faster")):
            runs = [steady(100), steady(time, busy=0.5)]
            self.assertEqual(self.table(runs, "AB")[1], [verdict])
        self.assertIn("Other work took 50% of the CPU time", self.versus(runs, "AB").stdout)

    def test_without_a_record_of_the_load_all_files_must_be_steady(self):
        calm, shaky = [100] * 9, [100] * 7 + [130] * 2
        for a, time, verdict, machine in (
            (calm, 120, "slower", "quiet"),
            (shaky, 200, "inconclusive", "busy"),
            (shaky, 50, "inconclusive", "busy"),
            (shaky, 500, "slower", "busy"),
        ):
            runs = [result(x=a), result(x=[time] * 9)]
            self.assertEqual(self.table(runs, "AB")[1], [verdict])
            self.assertIn(f"suggest a {machine} machine", self.versus(runs, "AB").stdout)

    def test_only_sides_that_took_turns_resolve_a_small_change(self):
        for sides, expected in (
            ("AB" * 6, ("ranks", ["slower"])),
            ("ABBA" * 3, ("ranks", ["slower"])),
            ("AB" * 5, ("allowance", ["no difference"])),
            ("A" * 6 + "B" * 6, ("allowance", ["no difference"])),
            ("AAABBB" * 2, ("allowance", ["no difference"])),
        ):
            with self.subTest(sides):
                runs = [steady(1000 + 20 * (side == "B") + at) for at, side in enumerate(sides)]
                self.assertEqual(self.table(runs, sides), expected)
                self.assertEqual("99%" in self.versus(runs, sides).stdout, "ranks" in expected)

    def test_ranks_allow_for_a_side_that_was_always_busier(self):
        runs = [run for at in range(6) for run in (steady(100 + at), steady(150 + at, busy=0.5))]
        self.assertEqual(self.table(runs, "AB" * 6), ("ranks", ["inconclusive"]))

    def test_one_odd_run_counts_among_three_and_not_among_four(self):
        for count, verdict in ((3, "inconclusive"), (4, "slower")):
            runs = [steady(150), *[steady(100)] * (count - 1), steady(120)]
            self.assertEqual(self.table(runs, "A" * count + "B")[1], [verdict])

    def test_a_run_counts_once(self):
        self.versus([steady(100), steady(120)], "AB")
        done = ptictl("compare", "0.json", "./0.json", "--vs", "1.json", cwd=self.folder)
        self.refused(done, 1, "0.json and ./0.json are the same run")

    def test_what_differs_within_a_side_is_listed(self):
        runs = [steady(100) | {"machine": {"mode": mode}} for mode in ("off", "on", "off")]
        self.assertIn("mode\n  0.json: off\n  1.json: on\n", self.versus(runs, "AAB").stdout)


def recorded(load, series):
    """The runs of one series in a file of record_noise, as results."""
    runs = json.loads((STORED / f"noise-{load}.json").read_text())[series]
    timings = ({f"x{at}": row for at, row in enumerate(run.pop("samples"))} for run in runs)
    return [result(**each) | run for each, run in zip(timings, runs, strict=True)]


def without_load(runs):
    return [{key: run[key] for key in run if key != "busy"} for run in runs]


class Recorded(Case):
    """ptictl.rst gives the counts that these tests print, and says what each load was."""

    def count(self, name, tables):
        found = sum(not VERDICTS.isdisjoint(table) for table in tables)
        print(f"{name}: a verdict in {found} of {len(tables)}")
        return found

    def seldom(self, name, tables):
        with self.subTest(name):
            self.assertGreaterEqual(len(tables), 20)
            self.assertLessEqual(20 * self.count(name, tables), len(tables))

    def in_a_row(self, runs, sides, step=1):
        starts = range(0, len(runs) - len(sides) + 1, step)
        return [self.table(runs[at : at + len(sides)], sides)[1] for at in starts]

    def policies(self, load):
        pairs = ([each["samples_ns"] for each in run["timings"]] for run in recorded(load, "flush"))
        return [[self.verdict(self.change("paired", *pair))] for pair in pairs]

    def test_identical_runs_seldom_get_a_verdict(self):
        for load, series in product(("busy", "steady", "idle"), SERIES):
            self.seldom(f"{load} {series}", self.in_a_row(recorded(load, series), "AB"))
        for series, sides in product(SERIES, ("AAABBB", "AB" * 7)):
            self.seldom(f"busy {series} {sides}", self.in_a_row(recorded("busy", series), sides))

    def test_so_do_those_that_do_not_record_the_load(self):
        for load, series in product(("busy", "steady", "early"), SERIES):
            tables = self.in_a_row(without_load(recorded(load, series)), "AB")
            self.seldom(f"{load} {series} without its load", tables)

    def test_identical_policies_seldom_get_a_verdict(self):
        self.seldom("busy flush", self.policies("busy"))

    def found(self, name, tables):
        """The share that are "slower" in the last row, the only one with more work."""
        for table in tables:
            self.assertNotIn("faster", table)
            self.assertNotIn("slower", table[:-1])
            self.assertNotEqual(table[-1], "no difference")
        return self.count(f"20% more, {name}", tables) / len(tables)

    def test_one_pair_shows_a_fifth_more_work_on_a_quiet_machine(self):
        for series in SERIES:
            sides = recorded("idle", series), recorded("idle", f"{series}-more")
            quiet = [(a, b) for a, b in product(*sides) if max(a["busy"], b["busy"]) < QUIET]
            tables = [self.table(pair, "AB")[1] for pair in quiet]
            self.assertGreaterEqual(self.found(f"quiet {series}", tables), 0.9)
            tables = [self.table(pair, "AB")[1] for pair in zip(*sides, strict=True)]
            self.found(f"idle {series}", tables)

    def test_ranks_show_it_under_load_too(self):
        for load, series in product(("idle", "steady"), SERIES):
            turns = zip(recorded(load, series), recorded(load, f"{series}-more"), strict=True)
            runs = [run for turn in turns for run in turn]
            tables = self.in_a_row(runs, "AB" * 7, step=2)
            self.assertEqual(self.found(f"{load} {series} by ranks", tables), 1)

    def test_policies_mostly_show_it(self):
        for load in ("idle", "steady"):
            self.assertGreater(self.found(f"{load} flush", self.policies(load)), 0.75)
