# SPDX-License-Identifier: GPL-2.0
"""Which changes are found in source text, and how each is accounted for."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from lab import LAB, LabError, matrix, mechanical, mutation
from lab.results import Result
from lab.workshop import BuildError

PLAN = matrix.load()
C = """\
/* if (a < b) in a comment */
static bool first(int a, int b)
{
	int c = a;

	if (a < b && f(c))
		return false;
	c |= g("x == y",
		b);
	return c;
}
"""
ASSEMBLY = """\
.macro M reg:req
	/* a comment */
	btq	$1, \\reg
	jc	1f
	.if 0
.endm
"""
CODE = """\
[[code]]
file = "arch/x86/mm/pti/range.h"
functions = "refuse"
jobs = ["boot.traps"]
"""
SURVIVOR = """\
[[survivors]]
kind = "time"
why = "It only counts."
changes = "refuse: drop pti_count(why, 1);"
"""


class Changes(unittest.TestCase):
    def changed(self, text, **options):
        """For each change, its function and the lines that are new"""
        old = text.splitlines()
        return [
            (function, *(line.strip() for line in new.splitlines() if line not in old))
            for function, change in mutation.changes(text, **options)
            if (new := change.apply(text)) != text
        ]

    def test_c(self):
        lines = ["if (!(a < b && f(c)))", "if (a <= b && f(c))", "if (a < b || f(c))"]
        lines += [";", "return true;", ";"]
        self.assertEqual(self.changed(C, assembly=False), [("first", line) for line in lines])

    def test_assembly(self):
        expected = [("M", ""), ("M", ""), ("M", "jnc\t1f")]
        self.assertEqual(self.changed(ASSEMBLY, assembly=True), expected)


class Accounts(unittest.TestCase):
    def first(self, text, results=(), build=(Path("image"),)):
        """Try the first change, with a build and a job that end as given."""
        shop = mock.Mock(plan=PLAN, **{"build.side_effect": build, "run.return_value": results})
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "list.toml").write_text(text)
            trial = mechanical.Trial(Path(folder, "list.toml"), shop)
        (result,) = trial.jobs()[0].work(Path())
        return f"{result.outcome}:{trial.counts().partition(':')[2]}".split()

    def test_fates(self):
        killed = [Result("test", "fail", "stale")]
        for arguments, expected in (
            ((CODE, killed), "pass: 1 are killed"),
            ((CODE,), "fail: 1 survive: unexplained"),
            ((CODE + SURVIVOR,), "skip: 1 survive: time"),
            ((CODE + SURVIVOR, killed), "fail: 1 are killed"),
            ((CODE, [], [None]), "pass: 1 compile to the same kernel"),
            ((CODE.replace('"]', '", "debug.exempt"]'), killed, [None, LAB]), "pass: 1 are killed"),
            ((CODE, [], BuildError()), "pass: 1 stop the build"),
            ((CODE, [Result("guest", "fail", "QEMU failed")]), "fail:"),
        ):
            with self.subTest(expected):
                self.assertEqual(self.first(*arguments), expected.split())

    def test_mistakes_are_named(self):
        for text, message in (
            (CODE.replace("refuse", "typo"), "nothing to change in typo"),
            (CODE.replace("boot.traps", "typo"), "has no job typo"),
            (CODE + SURVIVOR.replace("(why", "(how"), "there is no change"),
            (CODE + SURVIVOR.replace("time", "luck"), "kind=luck"),
        ):
            with self.subTest(message):
                self.assertRaisesRegex(LabError, message, self.first, text)

    def test_the_real_list_fits_the_code_and_uses_make_test(self):
        candidates, _ = mechanical.load(LAB / "mechanical.toml", PLAN)
        self.assertEqual(len({each.name for each in candidates}), len(candidates))
        self.assertLessEqual({cell for each in candidates for cell in each.cells}, set(PLAN.cells))
