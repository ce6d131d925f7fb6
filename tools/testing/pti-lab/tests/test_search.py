# SPDX-License-Identifier: GPL-2.0
"""The search for the worst case, and the program that runs its mixes."""

import contextlib
import io
import random
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from lab import LAB, LabError
from lab.bench import habits, recipes, search, setups, suites

from . import LOGS
from .test_bench import events

SKYLAKE = setups.model("on")


def made_up(loss):
    """Stock's overhead is 1,000 cycles, and the series' that times what `loss` says."""

    def run(setup, suite, logs):
        measured = suites.Measured()
        for command in suite.commands[1:]:
            recipe = command.split(maxsplit=2)[2]
            overhead = 0 if "off" in setup else 1 if "stock" in setup else loss(setup, recipe)
            measured.events[recipe] = events(instruction=1000 + 1000 * overhead)
        return measured

    return run


def searched(loss, machine=SKYLAKE, seeds=range(100), subjects=search.SUBJECTS):
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(suites, "run", made_up(loss)),
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        return search.run(subjects, [machine], seeds, Path(folder)), output.getvalue()


def size_of(name, recipe):
    return max(map(int, re.findall(rf"\b{name}(\d+)", recipe)), default=0)


class Search(unittest.TestCase):
    def test_a_loss_fails_it_and_is_printed_with_its_seed(self):
        status, text = searched(lambda setup, recipe: 2 if size_of("file", recipe) else 1)
        worst = re.search(r"^skylake (.*?) +(\d+) \+100.0% \+200.0% 2.000 .* NO$", text, re.M)
        self.assertEqual(status, 1)
        self.assertIn("file", worst[1])
        self.assertIn("SEED=0 MIXES=100 repeats", text)
        self.assertIn(int(worst[2]), range(100))

    def test_the_limit_is_the_machine_s(self):
        for setup, status in (("on", 1), ("on+sandybridge", 0), ("on+vm", 1)):
            self.assertEqual(searched(lambda *_: 1.2, setups.model(setup))[0], status, setup)

    def test_auto_has_its_own_mixes_and_limit(self):
        vm = setups.model("on+vm")
        for ratio, status in ((1.08, 0), (1.12, 1)):

            def loss(setup, recipe, ratio=ratio):
                return ratio if "userauto" in setup and "rounds" in recipe else 1

            self.assertEqual(searched(loss, vm)[0], status)
        with self.assertRaisesRegex(LabError, "MODEL=skylake has PCID"):
            searched(loss, subjects=search.SUBJECTS[1:])

    def test_a_habit_s_neighbour_can_be_changed_again(self):
        rng = random.Random(1)
        for seed in range(200):
            recipe = habits.neighbour(habits.from_seed(seed), rng)
            self.assertEqual(habits.joined(*habits.parsed(recipe)), recipe)

    def test_it_climbs_beyond_the_seeds(self):
        def loss(setup, recipe):
            return 1 + size_of("work", recipe) / 1000

        best_seed = max(loss("", recipes.from_seed(seed)) for seed in range(3))
        found = re.search(r"% (\d\.\d+) ", searched(loss, seeds=range(3))[1])
        self.assertGreater(float(found[1]), best_seed)

    def test_the_luck_of_one_layout_is_averaged(self):
        status, text = searched(lambda setup, recipe: 1 if "layout" in setup else 1.12)
        self.assertEqual(status, 0)
        self.assertIn("1.030 1.000-1.120", text)

    def test_a_doubtful_loss_gets_more_layouts(self):
        status, text = searched(lambda setup, recipe: 1 if "layout" in setup else 1.32)
        self.assertEqual(status, 0)
        self.assertIn("1.020 1.000-1.320", text)
        self.assertEqual(searched(lambda setup, recipe: 1.1 if "layout" in setup else 1)[0], 1)

    def test_a_seed_and_a_search_repeat(self):
        self.assertEqual(recipes.from_seed(7), recipes.from_seed(7))
        self.assertGreater(len({recipes.from_seed(seed) for seed in range(100)}), 90)
        self.assertEqual(*(searched(lambda setup, recipe: len(recipe)) for _ in "12"))

    def test_the_recipes_have_every_word_of_the_program(self):
        table = re.findall(r'^\t{ "(\w+)"', (LAB / "guest/mix/ops.c").read_text(), re.M)
        rng = random.Random(1)
        mixes = [recipes.neighbour(recipes.from_seed(seed), rng) for seed in range(200)]
        names = {recipes.name_of(word) for mix in mixes for word in mix.split()}
        self.assertCountEqual(names, [*table, *recipes.SETTINGS])


class Mixes(unittest.TestCase):
    def run_mixes(self, setup, mixes):
        return suites.run(setup, suites.mixes(mixes, repeat=False), LOGS / "mixes").events

    def test_each_word_does_what_it_says(self):
        plain = ["guard2 work0", "guard2 work100", "guard2 work0 thread2", "call200 work0 preempt1"]
        each = [f"{name}{min(2, most)} work0" for name, most in recipes.OPERATIONS.items()]
        counts = self.run_mixes("on+deferred", plain + each)
        alone, working, two_cpus, preempted = (counts[mix] for mix in plain)
        self.assertEqual(alone["invlpg"], 4)
        self.assertAlmostEqual(working["tlb-miss"] - alone["tlb-miss"], 100, delta=2)
        self.assertEqual(two_cpus["invlpg"], 8)
        # An entry and its exit read CR3 once and write it twice. Other writes are mm switches.
        self.assertGreater(preempted["cr3-noflush-write"] - 2 * preempted["cr3-read"], 0.5)
        for mix in each:
            flushes = not mix.startswith(("read", "switch", "call"))
            self.assertEqual(
                counts[mix]["invlpg"] + counts[mix]["cr3-flushing-write"] > 0, flushes, mix
            )

    def test_a_whole_run_has_all_its_changes(self):
        once, often = "call512 times32 work0 rounds4", "call512 times32 switch1 times512 rounds4"
        few, many = "call2 rounds3", "call2 times5 rounds3"
        counts = self.run_mixes("on+vm+userauto", [once, often, few, many])
        self.assertAlmostEqual(counts[many]["verw"] - counts[few]["verw"], 8, delta=1)
        self.assertLess(counts[once]["cr4-write"], 1)
        self.assertGreater(counts[often]["cr4-write"], 50)

    def test_a_bad_word_is_named(self):
        for mix, message in (
            ("frob1 work0", "frob1 is not an operation"),
            ("times2 call1", "times2 is not an operation"),
            ("call1 preempt1 rounds2", "cannot go with rounds2"),
            ("huge5 work0", "huge5 does not end with a number from 1 to 4"),
        ):
            self.assertRaisesRegex(LabError, message, self.run_mixes, "on", [mix])
